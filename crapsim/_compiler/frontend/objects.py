"""Compiles attributes, instances and special methods, by the rules of Python's data model.

An instance that the function makes is an `Instance`, whose attributes may depend on play. Any other
object may be read but not changed. A user's methods and properties are interpreted.

For example, if `Stake` is a dataclass with the field `amount`, then ``Stake(net).amount`` runs its
`__init__` on a new `Instance`. The result is the node for `net`, and no object is left in the
program.
"""

import functools
import inspect
import operator
from collections.abc import Callable
from types import (
    ClassMethodDescriptorType,
    FunctionType,
    MemberDescriptorType,
    MethodDescriptorType,
    WrapperDescriptorType,
)
from typing import Any, NamedTuple, cast

from crapsim._compiler.frontend import dicts
from crapsim._compiler.frontend.context import Context
from crapsim._compiler.frontend.folding import each_constant, fold, in_python
from crapsim._compiler.frontend.kinds import (
    CACHED,
    ERRORS,
    Kind,
    class_of,
    described,
    is_followed,
    is_record,
    kind_of,
    kind_of_class,
    member,
)
from crapsim._compiler.frontend.merge import plain
from crapsim._compiler.frontend.numbers import number
from crapsim._compiler.frontend.seq import make_tuple
from crapsim._compiler.frontend.values import (
    MISSING,
    Dict,
    Instance,
    List,
    Model,
    Native,
    NotCompilable,
    Partial,
    Raised,
    Seq,
    Unmodelled,
    Value,
    is_constant,
    own,
)
from crapsim._compiler.ir.node import Node

_METHODS = (FunctionType, MethodDescriptorType, WrapperDescriptorType, CACHED)
_REFLECTED = {"eq": "eq", "ne": "ne", "lt": "gt", "gt": "lt", "le": "ge", "ge": "le"}
# Kinds whose attributes are not found as an instance's are, so that Python is asked.
_OWN_RULES = Kind.CLASS | Kind.MODULE | Kind.FUNCTION


class AnyRecord(NamedTuple):
    """A dummy named tuple class, used to get at the methods that all named tuples share."""

    field: int


def _ask_python(context: Context, owner: Value, name: str) -> Value:
    """Read an attribute by calling the real `getattr` while compiling."""
    if not is_constant(owner):
        if kind_of(owner) not in Kind.NUMBER | Kind.RANGE | Kind.SLICE:
            raise NotCompilable(f"it reads the attribute {name} of a {described(owner)}")
        return fold(context, getattr, [owner, name])
    has_code = kind_of(owner) in Kind.OBJECT | Kind.TUPLE | Kind.TOKEN | Kind.INT_ENUM | _OWN_RULES
    return in_python(context, lambda: getattr(owner, name, MISSING), has_code)


def _is_slot(descriptor: object) -> bool:
    return type(descriptor) is MemberDescriptorType and descriptor.__objclass__ not in ERRORS


def _bound(context: Context, found: Any, owner: Value, name: str) -> Value:
    """Apply Python's descriptor protocol to `found`, a member of the class of `owner`.

    A function becomes a bound method, a property is called, and a plain value is returned as it is.
    """
    cls, maker = class_of(owner), type(found)
    getter = found.fget if maker is property else member(maker, "__get__")
    if getter is MISSING:
        return found
    if maker in _METHODS:
        return Partial(found, (owner,))
    if maker in (staticmethod, classmethod):
        return found.__func__ if maker is staticmethod else Partial(found.__func__, (cls,))
    if maker is ClassMethodDescriptorType:
        return found.__get__(None, cls)
    if is_followed(getter):
        return context.call(getter, *((owner,) if maker is property else (found, owner, cls)))
    if name == "__class__":
        return cls
    # A named tuple's field.
    if isinstance(owner, Seq) and maker is type(member(AnyRecord, "field")):
        return context.given(owner.items[found.__get__(tuple(range(len(owner.items))))])
    if isinstance(owner, Instance) and maker is functools.cached_property and _has_dict(cls):
        dicts.put(context, owner.attributes, name, value := context.call(found.func, owner))
        return value
    if isinstance(owner, Instance) and (_is_slot(found) or found is BaseException.args):
        return dicts.look_up(context, owner.attributes, found.__name__)
    return _ask_python(context, owner, name)


def _has_dict(cls: type) -> bool:
    return member(cls, "__dict__") is not MISSING


def _of_instance(context: Context, owner: Value, name: str) -> Value:
    """Look up an attribute in Python's order: data descriptors, the instance, and its class."""
    found = member(class_of(owner), name)
    if inspect.isdatadescriptor(found) and member(type(found), "__get__") is not MISSING:
        return _bound(context, found, owner, name)
    stored = MISSING
    if isinstance(owner, Instance):
        stored = dicts.look_up(context, owner.attributes, name)
    elif is_constant(owner) and _has_dict(type(owner)):
        stored = object.__getattribute__(owner, "__dict__").get(name, MISSING)
    return context.or_else(stored, lambda: _bound(context, found, owner, name))


def _attribute(context: Context, owner: Value, name: str) -> Value:
    """Return any object's attribute, or `MISSING` if it has none, falling back on `__getattr__`."""
    kind = kind_of(owner)
    if isinstance(owner, Model):
        return owner.attribute(name)
    if kind is Kind.MONEY and not name.startswith("_") and name not in ("value", "of"):
        return _attribute(context, plain(number(context, owner)), name)
    # An object of an unknown class may still hold plain data, as an `argparse.Namespace` does.
    if kind is Kind.UNKNOWN and member(type(owner), name) is MISSING:
        is_plain = member(type(owner), "__getattribute__") is object.__getattribute__
        if is_plain and name in getattr(owner, "__dict__", ()):
            return getattr(owner, name)
    if kind in Kind.UNKNOWN | Kind.MONEY or isinstance(owner, Raised):
        raise NotCompilable(f"it reads the attribute {name} of a {described(owner)}")
    if kind in _OWN_RULES:
        return _ask_python(context, owner, name)
    cls = class_of(owner)
    if type(member(cls, "__getattribute__")) is not WrapperDescriptorType:
        raise NotCompilable(f"{cls.__name__} defines __getattribute__")
    if (last_resort := member(cls, "__getattr__")) is MISSING:
        return _of_instance(context, owner, name)
    with context.uncaught():
        found = _of_instance(context, owner, name)
    if not is_followed(last_resort):
        return context.or_else(found, lambda: _ask_python(context, owner, name))
    return context.or_else(found, lambda: context.call(last_resort, owner, name))


def get_attribute(
    context: Context, owner: Value, name: Value, default: Value = MISSING, /
) -> Value:
    def one(text: str) -> Value:
        if default is MISSING:
            return context.required(_attribute(context, owner, text), AttributeError)
        with context.uncaught():
            return context.or_else(_attribute(context, owner, text), lambda: default)

    return each_constant(context, name, one)


def has_attribute(context: Context, owner: Value, name: Value, /) -> Value:
    with context.uncaught():
        found = each_constant(context, name, lambda text: _attribute(context, owner, text))
    return plain(~context.missing(found))


def store_attribute(context: Context, owner: Value, name: Value, value: Value, /) -> None:
    """Compile `object.__setattr__`, which calls a property's setter or stores the value."""
    instance = own(Instance, owner)

    def one(text: str) -> None:
        found = member(instance.cls, text)
        setter = found.fset if type(found) is property else member(type(found), "__set__")
        if is_followed(setter):
            descriptor = () if type(found) is property else (found,)
            context.call(setter, *descriptor, owner, value)
        elif _is_slot(found):
            dicts.put(context, instance.attributes, found.__name__, value)
        elif setter is None or not (inspect.isdatadescriptor(found) or _has_dict(instance.cls)):
            context.fail(AttributeError)
        elif inspect.isdatadescriptor(found):
            raise NotCompilable(f"it sets the attribute {text}")
        else:
            dicts.put(context, instance.attributes, text, value)

    each_constant(context, name, one)


def set_attribute(context: Context, owner: Value, name: Value, value: Value, /) -> None:
    """Compile `setattr`, through the class's own `__setattr__` if it has one."""
    if isinstance(owner, Model):
        each_constant(context, name, lambda text: owner.set_attribute(text, value))
    elif type(setter := member(own(Instance, owner).cls, "__setattr__")) is WrapperDescriptorType:
        store_attribute(context, owner, name, value)
    else:
        context.call(setter, owner, name, value)


def construct(context: Context, cls: type, /, *args: Value, **keywords: Value) -> Value:
    """Compile the making of an instance of a user's class, or of an exception."""
    kind, new, init = kind_of_class(cls), member(cls, "__new__"), member(cls, "__init__")
    if issubclass(cls, BaseException) and kind is not Kind.ERROR:
        context.abandon()  # the exception is about to be raised
    if kind not in Kind.OBJECT | Kind.ERROR | Kind.TUPLE or member(cls, "__del__") is not MISSING:
        raise NotCompilable(f"it calls {cls.__name__}")
    if is_record(cls) and init is object.__init__:
        return context.call(cls.__new__, cls, *args, **keywords)
    is_error = kind is Kind.ERROR and not isinstance(new, staticmethod)
    if not (is_error or new is object.__new__) or inspect.isabstract(cls):
        raise NotCompilable(f"it calls {cls.__name__}, which has a __new__ of its own")
    made = Instance(cls, Dict(context.guard, dict))
    if is_error:
        initialise(context, None, made, *args)
    context.abandon_if(~identical_to(context, context.call(init, made, *args, **keywords), None))
    return made


def initialise(context: Context, function: object, made: Value, /, *args: Value) -> None:
    """Compile the built-in `__init__` of `object` or of an exception, which stores its `args`."""
    attributes = own(Instance, made).attributes
    if function is not object.__init__:
        dicts.put(context, attributes, "args", make_tuple(context, args))
    elif args:
        context.abandon()


class Super(Model):
    """The compiler's version of `super()`, which finds the base classes' methods and properties."""

    cls = super

    def __init__(self, context: Context, cls: type, owner: Value, /) -> None:
        if kind_of(owner) is Kind.CLASS or cls not in class_of(owner).__mro__:
            raise NotCompilable("it uses super() outside a plain method")
        order = class_of(owner).__mro__
        self._context, self._owner, self._bases = context, owner, order[order.index(cls) + 1 :]

    def parts(self) -> tuple[Value]:
        return (self._owner,)

    def attribute(self, name: str) -> Value:
        found = next((vars(base)[name] for base in self._bases if name in vars(base)), MISSING)
        plainly = type(found) in (*_METHODS, staticmethod, classmethod)
        if not (plainly or (type(found) is property and is_followed(found.fget))):
            raise NotCompilable(f"it uses super().{name}")
        return _bound(self._context, found, self._owner, name)


def special(
    context: Context, function: Callable[..., Value], owner: Value, /, *args: Value
) -> Value:
    """Compile `len`, `bool`, `iter`, `in` or indexing on a user's object, by its special method."""
    name = function.__name__
    if len(args) != {"getitem": 1, "delitem": 1, "contains": 1, "setitem": 2}.get(name, 0):
        raise Unmodelled
    if name == "bool" and member(class_of(owner), "__bool__") is MISSING:
        sized = member(class_of(owner), "__len__") is not MISSING
        return plain(context.truth(context.call(len, owner))) if sized else True
    if not is_followed(method := member(class_of(owner), f"__{name}__")):
        raise Unmodelled
    result = context.call(method, owner, *args)

    def checked(value: Value) -> Value:
        if kind_of(value) is not {"bool": Kind.BOOL, "len": Kind.INT, "iter": Kind.ITERATOR}[name]:
            raise NotCompilable(f"its __{name}__ returns a {described(value)}")
        if name == "len":
            context.abandon_if(number(context, value) < 0)
        return value

    if name == "contains":
        return plain(context.truth(result))
    if name in ("setitem", "delitem"):
        return None
    return result if name == "getitem" else context.each(result, checked)


def by_operator(context: Context, function: Callable[..., Value], a: Value, b: Value, /) -> Value:
    """Compile an operator on a user's object: try the left operand's method, then the right's."""
    name, cls = function.__name__, class_of(a)
    # Python asks the right operand first if it is of a subclass.
    related = class_of(b) is not cls and issubclass(class_of(b), cls)
    if related or Instance not in (type(a), type(b)):
        raise Unmodelled
    tries = [(a, name, b)]
    if class_of(b) is not cls or name in _REFLECTED:
        tries.append((b, _REFLECTED.get(name, f"r{name}"), a))

    def attempt(owner: Value, method: str, other: Value) -> Value:
        found = member(class_of(owner), f"__{method}__")
        if found is object.__ne__:
            equal = attempt(owner, "eq", other)
            return context.each(
                equal, lambda x: x if x is NotImplemented else plain(~context.truth(x))
            )
        if is_followed(found):
            return context.call(found, owner, other)
        is_default = found is MISSING or found is member(object, f"__{method}__")
        if is_default or kind_of(owner) in Kind.NONE | Kind.PLAIN_NUMBER:
            return NotImplemented
        raise NotCompilable(f"it applies {name} to a {described(a)} and a {described(b)}")

    def result(i: int) -> Value:
        if i == len(tries):
            return (a is b) == (name == "eq") if name in ("eq", "ne") else context.fail(TypeError)
        return context.each(
            attempt(*tries[i]), lambda x: result(i + 1) if x is NotImplemented else x
        )

    return result(0)


def _may_be_copy(value: Value) -> bool:
    """Say whether the compiler may hold a copy of an object, which makes `is` unreliable."""
    kind = kind_of(value)
    if isinstance(value, List):
        return value.is_outside
    if kind in Kind.OBJECT | Kind.SET:
        return issubclass(class_of(value), tuple | frozenset)
    if kind in Kind.FUNCTION | Kind.ERROR:
        return isinstance(value, Partial | Native | Raised)
    told_apart = Kind.NONE | Kind.LIST | Kind.DICT | Kind.DEFAULTDICT | Kind.INT_ENUM | Kind.TOKEN
    told_apart |= Kind.CLASS | Kind.MODULE | Kind.MODEL | Kind.ARRAY | Kind.UNKNOWN
    return kind not in told_apart


def identical_to(context: Context, left: Value, right: Value) -> Node:
    """Return the condition under which ``left is right``. Refuse where that cannot be known."""

    def one(a: Value, b: Value) -> Value:
        if kind_of(a) is not kind_of(b):
            return False
        if kind_of(a) is Kind.BOOL:
            return context.call(operator.eq, a, b)
        if not (_may_be_copy(a) or _may_be_copy(b)) or (a is b and kind_of(a) is Kind.TUPLE):
            return a is b
        if type(a) is type(b) and type(a) in (int, str) and a != b:
            return False
        raise NotCompilable("it compares values with `is`", "use ==")

    return context.node(context.each_of((left, right), one))


def identical(context: Context, function: object, a: Value, b: Value, /) -> Value:
    same = identical_to(context, a, b)
    return plain(same if function is operator.is_ else ~same)


def is_instance(context: Context, value: Value, classes: Value, /) -> Value:
    def plain_classes(each: object) -> bool:
        parts = each if type(each) is tuple else getattr(each, "__args__", None)
        return all(map(plain_classes, parts)) if parts else kind_of(each) is Kind.CLASS

    if is_constant(value) and is_constant(classes):
        return in_python(context, lambda: isinstance(value, cast(type, classes)), has_code=True)
    if not is_constant(classes) or not plain_classes(classes):
        raise Unmodelled("it tests for an unusual class")
    return in_python(context, lambda: issubclass(class_of(value), cast(type, classes)))
