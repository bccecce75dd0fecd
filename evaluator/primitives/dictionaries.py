"""Dictionaries and keyword arguments."""

from collections.abc import Callable
from typing import Any, cast

from ..abstract import (
    ANY,
    Abstract,
    AbstractDictionary,
    AbstractKeyword,
    AbstractList,
    AbstractScalar,
    AbstractSequence,
    AbstractTuple,
)
from ..abstract.abstraction import from_value
from ..abstract.operands import expect
from ..errors import PrimitiveError
from ..values import BOOL, Keyword, kind_name, read
from .definition import Kernel, PrimitiveDef, WhiteListed, primitive


def _entries(dictionary: Any) -> dict[Any, Any]:
    if isinstance(dictionary, Abstract):
        known = expect(dictionary, AbstractDictionary)
        return dict(zip(known.keys, known.elements, strict=True))
    if isinstance(dictionary, dict):
        return cast(dict[Any, Any], dictionary)
    raise PrimitiveError(f"expected a dictionary, not {kind_name(read(dictionary))}")


def _key(key: Any) -> Any:
    return key.constant if isinstance(key, Abstract) else read(key)


def _abstract(entries: dict[Any, Abstract]) -> Abstract:
    return AbstractDictionary(tuple(entries.values()), tuple(entries))


def _make(keys: Any, values: Any) -> dict[Any, Any]:
    if len(keys := _key(keys)) != len(values):
        raise PrimitiveError(f"there are {len(keys)} keys but {len(values)} values")
    return dict(zip(keys, values, strict=True))


def _infer_make(keys: Abstract, values: Abstract) -> Abstract:
    return _abstract(_make(keys, expect(values, AbstractSequence).elements))


def _get(dictionary: Any, key: Any) -> Any:
    entries = _entries(dictionary)
    if (key := _key(key)) not in entries:
        raise PrimitiveError(f"the key {key!r} is not among {list(entries)}")
    return entries[key]


def _set(dictionary: Any, key: Any, value: Any) -> dict[Any, Any]:
    return {**_entries(dictionary), _key(key): value}


def _keys(dictionary: Any) -> tuple[Any, ...]:
    return tuple(_entries(dictionary))


def _values(dictionary: Any) -> tuple[Any, ...]:
    return tuple(_entries(dictionary).values())


def _items(dictionary: Any) -> list[Any]:
    return list(_entries(dictionary).items())


def _infer_items(dictionary: Abstract) -> Abstract:
    pairs = ((from_value(key), value) for key, value in _items(dictionary))
    return AbstractList(tuple(map(AbstractTuple, pairs)))


def _membership(
    name: str, wanted: bool, white_listed: WhiteListed = False
) -> PrimitiveDef:
    def test(key: Any, dictionary: Any) -> bool:
        return (_key(key) in _entries(dictionary)) == wanted

    def infer(key: Abstract, dictionary: Abstract) -> Abstract:
        known = key.value is not ANY
        return AbstractScalar(BOOL, test(key, dictionary) if known else ANY)

    return PrimitiveDef(name, test, infer=infer, raw=True, white_listed=white_listed)


def _define(
    name: str,
    kernel: Kernel,
    wrap: Callable[[Any], Abstract],
    white_listed: WhiteListed = False,
) -> PrimitiveDef:
    """Its kernel also takes abstract values; `wrap` makes the result one of them."""
    return PrimitiveDef(
        name,
        kernel,
        infer=lambda *xs: wrap(kernel(*xs)),
        raw=True,
        white_listed=white_listed,
    )


make_dict = PrimitiveDef(
    "make_dict", _make, infer=_infer_make, raw=True, white_listed=True
)
dict_getitem = PrimitiveDef(
    "dict_getitem", _get, infer=_get, raw=True, white_listed=True
)
dict_items = PrimitiveDef(
    "dict_items", _items, infer=_infer_items, raw=True, white_listed=True
)
dict_setitem = _define("dict_setitem", _set, _abstract, white_listed=True)
dict_getkeys = _define("dict_getkeys", _keys, from_value, white_listed=True)
dict_getvalues = _define("dict_getvalues", _values, AbstractTuple, white_listed=True)
in_dict = _membership("in_dict", True, white_listed=True)
not_in_dict = _membership("not_in_dict", False, white_listed=True)


def _infer_keyword(key: Abstract, value: Abstract) -> Abstract:
    return AbstractKeyword((value,), str(key.constant))


@primitive("make_keyword_arg", infer=_infer_keyword, raw=True, white_listed=True)
def make_keyword_arg(key: str, value: Any) -> Keyword:
    return Keyword(read(key), value)


def _check_keyword(wanted: str, given: str) -> None:
    if wanted != given:
        raise PrimitiveError(f"expected the keyword {wanted}, not {given}")


def _infer_extract(key: Abstract, keyword: Abstract) -> Abstract:
    keyword = expect(keyword, AbstractKeyword, "the argument")
    _check_keyword(key.constant, keyword.key)
    return keyword.elements[0]


@primitive("extract_keyword_arg", infer=_infer_extract, raw=True, white_listed=True)
def extract_keyword_arg(key: str, keyword: Any) -> Any:
    if not isinstance(keyword, Keyword):
        raise PrimitiveError(f"expected a keyword, not {kind_name(read(keyword))}")
    _check_keyword(key, keyword.key)
    return keyword.value
