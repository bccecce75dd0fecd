"""The lines that say where a graph or a node came from."""

from functools import lru_cache

from ...dialect import SourceLine
from .escapes import one_line

_INDENT = " " * 6


def _comment(entry: SourceLine | str) -> str:
    if isinstance(entry, str):
        text = one_line(entry).strip().lstrip("# \t")
        # A note must not be taken for a line that starts or ends something.
        return f"#  {text}" if text.startswith(("[No.", "num of ")) else f"# {text}"
    code = "" if entry.text is None else entry.text.partition("\n")[0] + "/"
    return f"# In file {one_line(entry.file)}({entry.line})/{code}"


def graph_comments(trail: tuple[SourceLine | str, ...]) -> str:
    """The lines between `# [No.K]` and `funcgraph`: an empty one if there are none."""
    return "\n".join(map(_comment, trail)) + "\n"


@lru_cache(maxsize=1 << 12)
def _node_trail(trail: tuple[SourceLine | str, ...]) -> str:
    return "\n".join(_INDENT + _comment(entry) for entry in trail)


def node_comments(trail: tuple[SourceLine | str, ...], name: str) -> str:
    """The lines after a statement. The name ends its last source line, if it can."""
    name = one_line(name).strip()
    if name.startswith("----"):
        name = f"_{name}"
    if not trail:
        return f"#{name}\n"
    joins = isinstance(trail[-1], SourceLine) and "/#" not in name and name[-1:] != "/"
    return _node_trail(trail) + (f"#{name}\n" if joins else f"\n#{name}\n")
