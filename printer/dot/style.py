"""How each thing in a picture looks, and how a label is written."""

from ...dialect.labels import shorten
from ..visible import visible

WIDTH = 44
"""How many characters a line of a label may have."""

HEADER = """digraph anf {
  graph [fontname="Helvetica", fontsize=11, compound=true, newrank=true, ranksep=0.25];
  node [fontname="Helvetica", fontsize=10, shape=box, style="rounded,filled",
        fillcolor="white", color="#44546a", margin="0.09,0.04", height=0.3];
  edge [fontname="Helvetica", fontsize=9, color="#44546a", fontcolor="#44546a",
        arrowsize=0.7];
"""

CLUSTER = 'style="rounded,filled"; fillcolor="#f4f7fb"; color="#9fb3cc"; labeljust=l;'

LAYER = 'style="rounded,filled"; fillcolor="#9fb3cc22"; color="#c4d0e0"; labeljust=l;'

STYLES = {
    "node": "",
    "parameter": 'fillcolor="#fff4d6"',
    "caller": 'fillcolor="#dceafd", color="#1f63c6"',
    "return": 'fillcolor="#e0f3e0"',
    "dead": 'style="rounded,filled,dashed", fillcolor="#e6e6e6", color="#999999",'
    ' fontcolor="#777777"',
    "marked": 'color="#cc2222", penwidth=1.6',
    "failing": 'fillcolor="#ffd9d9", color="#cc2222", penwidth=2.5',
    "graph": 'shape=folder, style=filled, fillcolor="#f4f7fb", color="#9fb3cc"',
    "layer": 'shape=box3d, style=filled, fillcolor="#e8e2f7", color="#6a55a8"',
    "tag": 'shape=plaintext, style="", fontsize=9, height=0.15, width=0.3',
    # Edges:
    "data": "",
    "order": "style=dotted",
    "faded": 'color="#aaaaaa", fontcolor="#999999"',
    "call": 'color="#1f63c6", penwidth=2',
    "function": 'color="#1f63c6", arrowhead=empty',
    "stack": 'color="#cc2222", penwidth=1.6, style=dashed',
    "capture": 'color="#c8650a", fontcolor="#c8650a", style=dashed',
}

LEGEND = {
    "call": "thick blue: call",
    "function": "thin blue: graph as a value",
    "capture": "dashed orange: capture",
    "order": "dotted: order of effects",
    "dead": "grey: dead",
    "failing": "red: the failure and the calls that led to it",
    "layer": "purple: a folded layer",
    "tag": "bare name: a node drawn further away",
}


def quoted(*lines: str, width: int = WIDTH) -> str:
    """A label that Graphviz shows as it is, though it knows escapes and entities."""
    escaped = (
        shorten(visible(line), width)
        .replace("\\", "\\\\")
        .replace('"', '\\"')
        .replace("&", "&amp;")
        for line in lines
    )
    return '"' + "\\n".join(escaped) + '"'
