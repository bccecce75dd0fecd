"""Users' text as it may be shown: with nothing that a terminal would obey."""

import re

_HIDDEN = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f"  # control characters, but for the tab
    "\u2028-\u202e\u2066-\u2069"  # line separators and changes of direction
    "\ud800-\udfff\ufffe\uffff]"  # what is not a character
)


def visible(text: str) -> str:
    r"""`text` on one line, with each control character spelled out, as in `\x1b`."""
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)
