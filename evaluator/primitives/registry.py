"""The registry of primitives: the built-in families, and users' own."""

from collections.abc import Generator, Iterable, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from ...dialect.primitive import PrimitiveAttr, PrimType
from .declared import by_name
from .definition import PrimitiveDef

_USUAL = (
    *("structure", "binary", "activations", "convolution", "linear_algebra"),
    *("reshaping", "pooling", "normalisation", "unary", "reductions"),
)
"""Searched first, one by one, so that a plain network does not import every family."""

_registered: dict[str, PrimitiveDef] = {}


def lookup(name: str) -> PrimitiveDef | None:
    """What is known of the primitive with this name, if anything."""
    return _registered.get(name) or _built_in(name)


def is_white_listed(name: str) -> bool:
    """Whether the validator accepts a built-in of this name."""
    listed = False if (definition := lookup(name)) is None else definition.white_listed
    return listed if isinstance(listed, bool) else name in listed


def is_legal(primitive: PrimitiveAttr) -> bool:
    """Whether MindSpore's validator lets a finished program use it."""
    name = primitive.prim_name
    definition = lookup(name)
    is_wrapper = primitive.kind in ("DoSignaturePrimitive", "UnpackGraphPrimitive")
    if primitive.prim_type is None:
        return not (is_wrapper or (definition is not None and definition.unexpanded))
    if primitive.prim_type > PrimType.BUILT_IN or primitive.has_attr("is_load"):
        return True
    if definition is None or definition.unexpanded:
        return False
    # MindSpore makes its operators in Python, so none is left with this `prim_type`.
    is_operator = definition.name[0].isupper() and name not in _registered
    return is_operator or is_white_listed(name)


def register(definition: PrimitiveDef) -> PrimitiveDef:
    """Adds a primitive, in place of any other of its name. Also a decorator.

    It keeps the effect of a built-in that it hides.
    """
    for name in _names(definition):
        _registered[name] = _with_effect_of(_built_in(name), definition)
    return definition


@contextmanager
def registered(*definitions: PrimitiveDef) -> Generator[None]:
    """Adds primitives for the length of a `with` block."""
    before = dict(_registered)
    try:
        for definition in definitions:
            register(definition)
        yield
    finally:
        _registered.clear()
        _registered.update(before)


def _names(definition: PrimitiveDef) -> tuple[str, ...]:
    return (definition.name, *definition.aliases)


def _with_effect_of(hidden: PrimitiveDef | None, own: PrimitiveDef) -> PrimitiveDef:
    """A kernel here does not change what MindSpore does when it runs the primitive."""
    if hidden is None or (own.effect >= hidden.effect and own.random >= hidden.random):
        return own
    return replace(own, effect=True, random=own.random or hidden.random)


@cache
def _built_in(name: str) -> PrimitiveDef | None:
    for family in _USUAL:
        if (definition := _family(f"{__package__}.{family}").get(name)) is not None:
            return definition
    declared = built_ins(f"{__package__}.declared")
    return built_ins().get(name) or declared.get(name) or by_name(name)


@cache
def built_ins(package: str = str(__package__)) -> Mapping[str, PrimitiveDef]:
    """The definitions at the top level of a package's modules, under all names."""
    modules = iter_modules(import_module(package).__path__)
    families = (_family(f"{package}.{module.name}") for module in modules)
    return _by_names(found for family in families for found in family.values())


@cache
def _family(module: str) -> Mapping[str, PrimitiveDef]:
    values = vars(import_module(module)).values()
    return _by_names(value for value in values if isinstance(value, PrimitiveDef))


def _by_names(definitions: Iterable[PrimitiveDef]) -> dict[str, PrimitiveDef]:
    table: dict[str, PrimitiveDef] = {}
    for definition in definitions:
        for name in _names(definition):
            if table.setdefault(name, definition) is not definition:
                raise ValueError(f"the primitive {name} is defined twice")
    return table
