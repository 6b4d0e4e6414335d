"""Sorts values into the kinds, such as INT or LIST, by which the compiler picks how to treat them.

A value has the same kind whether it is known now or only during play. A subclass is never taken for
its base, since it may override anything.

For example, both 5 and an integer node are `Kind.INT`. A member of an `IntEnum` is `Kind.INT_ENUM`,
and an instance of a user's subclass of `list` is `Kind.OBJECT`.
"""

import abc
import collections
import decimal
import enum
import fractions
import functools
import operator
import os
import types
import typing
from typing import Any, TypeGuard

import numpy as np

from crapsim._base.tracking import Amount
from crapsim._base.usercode import is_installed, is_users_class
from crapsim._compiler.frontend import values as v
from crapsim._compiler.frontend.values import MISSING, NotCompilable, Value
from crapsim._compiler.ir.node import Node


class Kind(enum.Flag):
    """The categories of Python value that the compiler tells apart. `|` makes a set of them."""

    NONE = enum.auto()
    BOOL = enum.auto()
    INT = enum.auto()
    FLOAT = enum.auto()
    MONEY = enum.auto()  # the player's cash, net or bankroll
    NUMPY = enum.auto()  # NumPy's booleans, whole numbers and doubles
    INT_ENUM = enum.auto()
    TEXT = enum.auto()
    TUPLE = enum.auto()  # a named one too, unless it has special methods
    LIST = enum.auto()
    DICT = enum.auto()
    DEFAULTDICT = enum.auto()
    SET = enum.auto()  # or a frozenset
    RANGE = enum.auto()
    SLICE = enum.auto()
    VIEW = enum.auto()
    COUNTER = enum.auto()  # one that the function made
    ITERATOR = enum.auto()  # one that the function made
    ARRAY = enum.auto()
    TOKEN = enum.auto()  # equal only to itself: a member of a plain enum, or an `object()`
    CLASS = enum.auto()
    FUNCTION = enum.auto()
    MODULE = enum.auto()
    MODEL = enum.auto()  # an object that the compiler implements, such as the player
    ERROR = enum.auto()
    OBJECT = enum.auto()  # an instance of a user's class, or of one of crapsim's
    LIBRARY = enum.auto()  # a constant, such as a Fraction, that is used only in folded calls
    UNKNOWN = enum.auto()

    PLAIN_NUMBER = BOOL | INT | FLOAT
    NUMBER = PLAIN_NUMBER | MONEY | NUMPY | INT_ENUM
    SEQUENCE = TUPLE | LIST
    COLLECTION = SEQUENCE | DICT | SET | RANGE | VIEW | COUNTER
    ANY = UNKNOWN | UNKNOWN - 1  # type: ignore[operator]

    __hash__ = object.__hash__  # Enum's own is slow


CACHED = type(functools.cache(abs))  # the class of a function that has a cache
VIEWS = {name: type(getattr({}, name)()) for name in ("keys", "values", "items")}
ERRORS = (
    *(BaseException, Exception, ArithmeticError, AssertionError, AttributeError, IndexError),
    *(KeyError, LookupError, NotImplementedError, OverflowError, RuntimeError, StopIteration),
    *(TypeError, ValueError, ZeroDivisionError),
)
_TYPES: dict[Kind, tuple[type, ...]] = {
    Kind.NONE: (type(None),),
    Kind.BOOL: (bool,),
    Kind.INT: (int,),
    Kind.FLOAT: (float,),
    Kind.MONEY: (Amount,),
    Kind.NUMPY: (np.bool_, np.float64, *(np.dtype(code).type for code in "bhilqBHILQ")),
    Kind.TEXT: (str, v.Text),
    Kind.TUPLE: (tuple,),
    Kind.LIST: (list, v.List),
    Kind.DICT: (dict,),
    Kind.DEFAULTDICT: (collections.defaultdict,),
    Kind.SET: (set, frozenset),
    Kind.RANGE: (range,),
    Kind.SLICE: (slice,),
    Kind.VIEW: (*VIEWS.values(), v.View),
    Kind.COUNTER: (v.Counted,),
    Kind.ITERATOR: (v.Items,),
    Kind.ERROR: (v.Raised,),
    Kind.ARRAY: (np.ndarray,),
    Kind.TOKEN: (object, types.EllipsisType),
    Kind.CLASS: (type, abc.ABCMeta, enum.EnumType),
    Kind.FUNCTION: (
        *(types.FunctionType, types.MethodType, types.BuiltinFunctionType, CACHED),
        *(types.MethodDescriptorType, types.WrapperDescriptorType, types.MethodWrapperType),
        *(functools.partial, operator.itemgetter, operator.attrgetter, np.ufunc, type(np.sum)),
        *(v.Closure, v.Partial, v.Native),
    ),
    Kind.MODULE: (types.ModuleType,),
    Kind.LIBRARY: (
        *(bytes, complex, fractions.Fraction, decimal.Decimal, np.float16, np.float32, np.str_),
        *(collections.deque, collections.Counter, collections.OrderedDict, type(os.environ)),
        *(type(getattr(collections.OrderedDict(), name)()) for name in VIEWS),
        *(types.MappingProxyType, types.SimpleNamespace, types.GenericAlias, types.UnionType),
    ),
}
_KINDS = {cls: kind for kind, classes in _TYPES.items() for cls in classes}
_OF_NODE = {"bool": bool, "int": int, "float": float}
# The built-in classes from which a user's class may inherit.
_BASES = {
    *(object, int, float, str, tuple, list, dict, set, frozenset, abc.ABC, typing.Generic, *ERRORS),
    *(enum.Enum, enum.ReprEnum, enum.IntEnum, enum.StrEnum, enum.Flag, enum.IntFlag),
}
# Special names that do not change how an object compares, counts, indexes or calculates.
_HARMLESS = {
    *("__new__", "__init__", "__repr__", "__str__", "__format__", "__getnewargs__"),
    *("__replace__", "__annotate__", "__annotate_func__", "__annotations_cache__"),
    *("__doc__", "__dict__", "__weakref__", "__class_getitem__"),
}


def is_followed(function: Value) -> TypeGuard[types.FunctionType]:
    """Say whether the compiler interprets a function's bytecode.

    It does so for the user's functions and crapsim's, but not for those of installed libraries.
    """
    if type(function) is not types.FunctionType:
        return False
    ours = str(function.__globals__.get("__name__")).startswith("crapsim.")
    return ours or not is_installed(function.__code__.co_filename)


def member(cls: type, name: str) -> Any:
    """Look a name up in a class and its bases, without calling `__get__`.

    Return `MISSING` if absent.
    """
    for base in cls.__mro__:
        if name in base.__dict__:
            return base.__dict__[name]
    return MISSING


def is_record(cls: type) -> bool:
    """Say whether a class is a named tuple that does not override iteration."""
    return hasattr(cls, "_make") and member(cls, "__iter__") is tuple.__iter__


def kind_of_class(cls: type) -> Kind:
    """Return the `Kind` that the instances of a class belong to."""
    if cls in _KINDS:
        return _KINDS[cls]
    if cls.__module__ == "typing" and not issubclass(cls, type):  # as in an annotation
        return Kind.LIBRARY
    # Apart from the allowed bases, the whole class must be the user's or crapsim's.
    own = [base for base in cls.__mro__ if base not in _BASES]
    if _KINDS.get(type(cls)) is not Kind.CLASS or not all(
        base.__module__.startswith("crapsim.") or is_users_class(base) for base in own
    ):
        return Kind.UNKNOWN
    if issubclass(cls, BaseException):
        return Kind.ERROR
    # A class with special methods behaves like no built-in type.
    for base in own:
        for name, value in base.__dict__.items():
            may_act = callable(value) or value is None or hasattr(value, "__get__")
            if name[:2] == "__" and name not in _HARMLESS and may_act:
                return Kind.OBJECT
    if issubclass(cls, enum.Enum) and not issubclass(cls, enum.Flag):
        mixed_in = member(cls, "_member_type_")
        return {object: Kind.TOKEN, int: Kind.INT_ENUM}.get(mixed_in, Kind.OBJECT)
    return Kind.TUPLE if is_record(cls) else Kind.OBJECT


def class_of(value: Value) -> type:
    """Return what `type(value)` would be in play, even if the value itself is not yet known."""
    if type(value) is Node:
        return _OF_NODE[value.type]
    if not issubclass(cls := type(value), v.Symbolic):
        return cls
    if type(value) is v.View:
        return VIEWS[value.method]
    if found := getattr(value, "cls", None):
        return typing.cast(type, found)
    raise NotCompilable("it looks into an iterator or a method", "only call it, or loop over it")


def kind_of(value: Value) -> Kind:
    if (kind := _KINDS.get(type(value))) is None:
        if issubclass(type(value), v.Model):
            return Kind.MODEL
        return kind_of_class(class_of(value))
    return Kind.UNKNOWN if type(value) is np.ndarray and value.dtype.kind not in "biufU" else kind


def described(value: Value) -> str:
    """Name a value's type for an error message."""
    kind = kind_of(value)
    unnamed = kind in Kind.MONEY | Kind.ITERATOR | Kind.FUNCTION
    return str(kind.name).lower() if unnamed else class_of(value).__name__
