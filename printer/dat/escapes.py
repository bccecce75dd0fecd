"""Keeps users' text from breaking a format that has no escapes of its own.

Text that a real dump could hold, and that reads back, is left as it is.
"""

import re
from urllib.parse import quote

from ...formats.dat import KEY, NAME, NestingError, opaque_end

_NAME = re.compile(NAME)
_KEY = re.compile(KEY)
_STRUCTURE = re.compile(
    r" #scope:|^[ \t]*+(?:%[0-9]++ [:=] |\$\(|\w++::[Rr]eturn|funcgraph fg_|# \[No\.)",
    re.MULTILINE,
)
_ORDER_END = re.compile(r"^(?:# \[No\.|funcgraph fg_|#====|# num of |switch_)", re.M)


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")


def one_line(text: str) -> str:
    return text.replace("\n", " ")


def scope_name(scope: str) -> str:
    return one_line(scope).replace("#scope:", "scope:")


def identifier(name: str) -> str:
    """A primitive's or a meta graph's name."""
    return name if _NAME.fullmatch(name) else _quoted(name) or "_"


def attribute_key(key: str) -> str:
    return key if _KEY.fullmatch(key) else _quoted(key) or "_"


def string(text: str) -> str:
    """A string's content. It keeps its line ends unless a line would be misread."""
    if "\n" in text and _STRUCTURE.search(text):
        return text.replace("\n", "\\n")
    return text


def _is_closed(text: str) -> bool:
    try:
        return opaque_end(text) == len(text)
    except NestingError:
        return False


def word(text: str) -> str:
    """Unquoted text inside a type or a value, such as a dictionary's key."""
    fits = _is_closed(text) and " = " not in text and "\n" not in text
    return text if fits else _quoted(text)


def opaque_type(text: str) -> str:
    return text if text and word(text) == text else f"Opaque[{_quoted(text)}]"


def opaque_value(text: str) -> str:
    fits = text[:1] not in ("", "%", '"') and _is_closed(text)
    return string(text) if fits else f"Opaque[{_quoted(text)}]"


def fits_order_list(text: str) -> bool:
    """Whether no line of `text` would end the list."""
    return _ORDER_END.search(text) is None
