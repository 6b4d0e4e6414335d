"""Stands in for CuPy. It runs a kernel's LLVM assembly on the CPU, one thread after another."""

import ctypes
import re
from types import SimpleNamespace

import numpy as np

from crapsim._compiler.codegen.cpu import host, load

SOURCES = {}  # by the PTX that was made from each
LAUNCHES = []
FETCHED = []  # the size of each copy to the host


def _needs_no_kernel(condition):
    assert condition, "CuPy would compile a kernel for this, which needs more than a driver"


class Array:
    """Memory on the device. It does only what CuPy does with no compiler."""

    def __init__(self, data):
        _needs_no_kernel(data.flags.c_contiguous)
        self._data, self.shape, self.size = data, data.shape, data.size

    def __array__(self, *_, **__):
        raise TypeError("an array on the device was used on the host")

    def __len__(self):
        return len(self._data)

    def __int__(self):
        return int(self._data)

    def __getitem__(self, index):
        parts = index if isinstance(index, tuple) else (index,)
        _needs_no_kernel(all(isinstance(part, int | slice) for part in parts))
        return Array(self._data[(*parts, ...)])

    def __setitem__(self, index, value):
        target, source = self[index]._data, value._data
        alike = ("shape", "strides", "dtype")
        _needs_no_kernel(all(getattr(target, name) == getattr(source, name) for name in alike))
        target[...] = source

    def reshape(self, *shape):
        return Array(self._data.reshape(*shape))


def zeros(size, kind):
    return Array(np.zeros(size, kind))


def asarray(array):
    return Array(array.copy())


def asnumpy(array):
    FETCHED.append(array.size)
    return array._data.copy()


def _for_the_cpu(assembly):
    """Make each thread a block of its own, and add a function that runs them all."""
    text = re.sub(r"declare \w+ @llvm\.nvvm.*|call void @llvm\.nvvm\.barrier0.*", "", assembly)
    text = re.sub(
        r"call i32 @llvm\.nvvm\.read\.ptx\.sreg\.(\w+)\.x\(\)", r"load i32, ptr @\1", text
    )
    text = text.replace("addrspacecast ptr addrspace(3)", "bitcast ptr")
    text = text.replace("addrspace(3) ", "").replace("ptx_kernel ", "")
    parameters = re.search(r"@kernel\((.*?)\)", text)[1]
    return f"""{text}
@tid = global i32 0
@ntid = global i32 1
@ctaid = global i32 0
@nctaid = global i32 0
define void @every_thread(i32 %all, {parameters}) {{
entry:
  store i32 %all, ptr @nctaid
  br label %each
each:
  %now = phi i32 [%all, %entry], [%next, %each]
  %next = sub i32 %now, 1
  store i32 %next, ptr @ctaid
  call void @kernel({parameters})
  %more = icmp ne i32 %next, 0
  br i1 %more, label %each, label %done
done:
  ret void
}}"""


def _word(argument):
    if isinstance(argument, Array):
        return argument._data.ctypes.data
    assert type(argument) is np.int64
    return int(argument)


class Module:
    def load(self, ptx):
        self._assembly = SOURCES[ptx.decode()]

    def get_function(self, name):
        assert f"@{name}(" in self._assembly
        self._loaded = load(_for_the_cpu(self._assembly), "every_thread", host())

        def launch(grid, block, arguments):
            kinds = [ctypes.c_int64] * len(arguments)
            function = ctypes.CFUNCTYPE(None, ctypes.c_int32, *kinds)(self._loaded.address)
            LAUNCHES.append(self)
            function(grid[0] * block[0], *map(_word, arguments))

        return launch


cuda = SimpleNamespace(
    Module=Module,
    Device=lambda number: SimpleNamespace(
        attributes={"MultiProcessorCount": 1}, compute_capability="90", use=lambda: None
    ),
)
