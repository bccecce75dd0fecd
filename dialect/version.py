"""Which MindSpore a module follows, where 1.x and 2.x compute differently.

The module records it once, as `anf.version`. Whoever runs or infers a primitive takes
it through `in_version` or `primitive_of`, and then asks `primitive.version`.
"""

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation
from xdsl.utils.exceptions import DiagnosticException

from .applications import STRUCTURAL_OPS, ApplyOp
from .module import defined_graphs, module_of
from .primitive import PrimitiveAttr, Version

_VERSION = "anf.version"
_STRUCTURAL = frozenset(name for op in STRUCTURAL_OPS for name in op.NAMES)


def set_version(module: ModuleOp, version: Version) -> None:
    module.attributes[_VERSION] = StringAttr(version.value)


def version_of(op: Operation) -> Version | None:
    """What the module records that `op` is, or lies in."""
    module = module_of(op)
    record = None if module is None else module.attributes.get(_VERSION)
    if record is None:
        return None
    if not isinstance(record, StringAttr) or record.data not in tuple(Version):
        raise DiagnosticException(f'{_VERSION} is {record}, not "1.x" or "2.x"')
    return Version(record.data)


def in_version(primitive: PrimitiveAttr, version: Version | None) -> PrimitiveAttr:
    """`primitive` with the meaning that it has in a module of `version`."""
    if version in (None, primitive.version) or primitive.is_operator:
        return primitive
    return primitive.with_options(version=version)


def primitive_of(op: ApplyOp) -> PrimitiveAttr:
    """The primitive that `op` applies, with the meaning that its module gives it."""
    return in_version(op.primitive, version_of(op))


def spelled_versions(module: ModuleOp) -> set[Version]:
    """The versions that its primitives would follow if it had no record."""
    return {primitive.version for primitive in computing_primitives(module)}


def computing_primitives(module: ModuleOp) -> list[PrimitiveAttr]:
    """Those that compute something, applied or passed as values, each object once."""
    held = {
        id(value): value
        for graph in defined_graphs(module).values()
        for op in graph.ops()
        for value in op.properties.values()
    }
    primitives = (value for value in held.values() if type(value) is PrimitiveAttr)
    return [found for found in primitives if found.prim_name not in _STRUCTURAL]
