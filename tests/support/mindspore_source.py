"""What the installed MindSpore says of each primitive, read from its Python source.

Its `Signature` objects do not show which operands are written, so the source is parsed.
"""

import ast
import re
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path

OPERATOR_HEADER = "include/mindspore/ops/include/primitive/auto_generate/gen_ops_def.h"


@dataclass(frozen=True)
class Declaration:
    options: tuple[str, ...]
    """The parameters of `__init__`."""
    inputs: tuple[str, ...] | None
    """The parameters of `__call__`, where the class spells them out."""
    writes: tuple[int, ...]
    effects: frozenset[str]
    """Each `side_effect_*` attribute that it may set, without the prefix."""


def _root():
    return Path(find_spec("mindspore").origin).parent


@cache
def prim_funcs():
    """The names of the primitives that have an operator definition in C++."""
    header = (_root() / OPERATOR_HEADER).read_text()
    return frozenset(re.findall(r"OpDef g(\w+);", header))


@cache
def declarations():
    """Each public subclass of `Primitive`, by name."""
    files = sorted((_root() / "ops" / "operations").rglob("*.py"))
    files.append(_root() / "ops" / "deprecated.py")
    files.append(_root() / "ops" / "auto_generate" / "gen_ops_prim.py")
    classes = {
        node.name: node
        for file in files
        for node in ast.parse(file.read_bytes()).body
        if isinstance(node, ast.ClassDef)
    }
    found = {}
    for name, node in classes.items():
        lineage = [node]
        while bases := [ast.unparse(base) for base in lineage[-1].bases]:
            if bases[0] not in classes:
                break
            lineage.append(classes[bases[0]])
        if bases and bases[0].startswith("Primitive") and not name.startswith("_"):
            found[name] = _declaration(lineage)
    return found


def _declaration(lineage):
    members = {}
    for node in reversed(lineage):
        for item in node.body:
            if isinstance(item, ast.FunctionDef):
                members[item.name] = item
            elif isinstance(item, ast.Assign):
                members[ast.unparse(item.targets[0])] = item.value
    init, call = members.get("__init__"), members.get("__call__")
    signature = getattr(members.get("__mindspore_signature__"), "elts", ())
    effects = re.findall(r"side_effect_(\w+)", ast.unparse(init) if init else "")
    return Declaration(
        _parameters(init) if init else (),
        _parameters(call) if call and not call.args.vararg else None,
        tuple(i for i, x in enumerate(signature) if "RW_WRITE" in ast.unparse(x)),
        frozenset(effects) - {"propagate"},
    )


def _parameters(function):
    return tuple(argument.arg for argument in function.args.args[1:])
