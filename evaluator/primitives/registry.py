"""The registry of primitives: the built-in families, and users' own."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import cast

from .conventions import by_convention
from .definition import PrimitiveDef
from .white_list import WHITE_LIST

_registered: dict[str, PrimitiveDef] = {}


def lookup(name: str) -> PrimitiveDef | None:
    """What is known of the primitive with this name, if anything."""
    return _registered.get(name) or _built_in(name)


def is_white_listed(name: str) -> bool:
    """Whether the validator accepts a built-in of this name."""
    definition = _registered.get(name)
    return name in WHITE_LIST if definition is None else definition.white_listed


def register(definition: PrimitiveDef) -> PrimitiveDef:
    """Adds a primitive, in place of any other of its name. Also a decorator."""
    _registered.update(dict.fromkeys(_names(definition), definition))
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


@cache
def _built_in(name: str) -> PrimitiveDef | None:
    return _families().get(name) or by_convention(name)


@cache
def _families() -> dict[str, PrimitiveDef]:
    table: dict[str, PrimitiveDef] = {}
    for definition in _definitions():
        for name in _names(definition):
            if table.setdefault(name, definition) is not definition:
                raise ValueError(f"the primitive {name} is defined twice")
    return table


def _definitions() -> Iterator[PrimitiveDef]:
    """Those at the top level of each module in `primitives`, alone or in a list."""
    for found in iter_modules([str(Path(__file__).parent)]):
        module = import_module(f"{__package__}.{found.name}")
        for value in vars(module).values():
            many = isinstance(value, list | tuple)
            for item in cast(list[object], value) if many else (value,):
                if isinstance(item, PrimitiveDef):
                    yield item
