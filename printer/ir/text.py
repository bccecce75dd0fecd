"""The format escapes nothing, so text that would break a line is changed to fit."""

import re

from ...dialect.limits import MAX_NESTING
from ...dialect.text import encode
from ...formats.ir import words
from ...formats.ir.brackets import is_one_part

_UNWRITABLE = r"\0\ud800-\udfff"
_LINE_BREAK = re.compile(rf"[\n{_UNWRITABLE}]")
_IN_NAME = re.compile(rf"[\x00-\x1f{_UNWRITABLE}]|, %para|: <|\(%para|\[@|\A\s|\s\Z")
_DELIMITER = re.compile(r"""[()\[\]{},"]""")
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
_UNSAFE_STRING = re.compile(rf"[{_UNWRITABLE}]|\r\n|\n {{6}}[:#]")
_LIKE_STATEMENT = re.compile(r"\n\s{0,100}+(?:[#}%:]|(?:\w{1,100}::)?[Rr]eturn)")


def one_line(text: str) -> str:
    return _LINE_BREAK.sub(" ", text)


def parameter_name(name: str) -> str:
    """A parameter's name is declared, so it may hold almost anything."""
    return _IN_NAME.sub("_", name)


def ref_key(key: str) -> str:
    """A key stands inside a type, so its brackets count toward the type's nesting."""
    is_deep = sum(map(key.count, _CLOSERS)) > MAX_NESTING // 2
    return _DELIMITER.sub("_", key) if is_deep else key


def node_name(name: str) -> str:
    """A name whose end is found by its brackets alone."""
    if name.isidentifier():
        return name
    name = parameter_name(name)
    if not _is_nested(name) or not is_one_part(name) or ") = " in name or '"' in name:
        return _DELIMITER.sub("_", name)
    return name


def _is_nested(name: str) -> bool:
    """Whether each bracket is closed by one of its own kind."""
    closers: list[str] = []
    for mark in _DELIMITER.findall(name):
        if mark in _CLOSERS:
            closers.append(_CLOSERS[mark])
        elif mark in ")]}" and (not closers or closers.pop() != mark):
            return False
    return not closers


def graph_name(name: str) -> str:
    return node_name(re.sub(r"[():]", "_", name)) or "_"


def quoted(head: str, text: str) -> str:
    """`head["text"]`, with nothing in it that could be taken for a call's hint."""
    return f'{head}["{encode(text).replace("@", "%40")}"]'


def escaped(text: str) -> str:
    return f'{words.ESCAPED}{encode(text)}"]'


def string(text: str) -> str:
    if _UNSAFE_STRING.search(text) or ('"' in text and _LIKE_STATEMENT.search(text)):
        return escaped(text)
    return f'"{text}"'


def whole(text: str) -> str:
    """The text of a value of unknown form, as a part that is found again."""
    if (
        _UNSAFE_STRING.search(text)
        or _LIKE_STATEMENT.search(text)
        or text.startswith(("%", "$(", "@", "call @", '"'))
        or text[:1].isspace()
        or not is_one_part(text)
    ):
        return quoted("Opaque", text)
    return text
