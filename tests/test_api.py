"""The public modules export what the manual documents, and no more."""

import re
from importlib import import_module

import pytest
from xdsl.ir import Attribute

from support.corpus import ROOT

MANUAL = "".join(page.read_text("utf-8") for page in ROOT.glob("docs/**/*.md"))
TABLE = (ROOT / "docs/api.md").read_text("utf-8").split("\n\n")[2]
MODULES = [
    name
    for row in TABLE.splitlines()[2:]
    for name in re.findall(r"`([\w.]+)`", row.split("|")[1])
]


def is_documented(name, value):
    """A type or an attribute may be shown by its spelling, as `!anf.ref`."""
    spellings = [name]
    if isinstance(value, type) and issubclass(value, Attribute):
        spellings += [value.name, f"`{value.name.removeprefix('anf.')}`"]
    return any(re.search(rf"(?<!\w){re.escape(s)}(?!\w)", MANUAL) for s in spellings)


@pytest.mark.parametrize("name", MODULES)
def test_every_exported_name_is_in_the_manual(name):
    module = import_module(f"xdsl_anf.{name}")
    exported = {key: getattr(module, key) for key in module.__all__}
    assert exported
    assert [key for key in exported if not is_documented(key, exported[key])] == []
