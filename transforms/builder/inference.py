"""What a value's type says of it, and the type of a node that is about to be built."""

from collections.abc import Sequence
from functools import lru_cache, reduce

from xdsl.ir import Attribute, SSAValue

from ...dialect import UNKNOWN, PrimitiveAttr, TensorAttr
from ...dialect.nodes import constant_of
from ...evaluator.abstract import Abstract, AbstractScalar, AbstractTensor, Shape
from ...evaluator.abstract.abstraction import from_type
from ...evaluator.abstract.lattice import join
from ...evaluator.inference.evaluators import evaluate, to_abstract
from ...evaluator.primitives.definition import PrimitiveDef
from ...evaluator.primitives.registry import lookup
from ...evaluator.values import DType

_CACHED = 1 << 14
_LARGEST_KEPT = 1 << 10
"""Rules see only the type of a tensor of more bytes, so the cache keeps no weight."""

_ABSTRACTS: dict[tuple[int, int], tuple[Abstract, Attribute, Attribute | None]] = {}
"""By the identity of a type and a constant, since hashing them costs as much as a node.

Each entry holds on to both, so that their identities stay taken.
"""


def dtype_of(value: SSAValue) -> DType | None:
    """The NumPy dtype of a tensor, a Ref or a scalar. None if it is none of these."""
    known = _abstract(value.type)
    return known.dtype if isinstance(known, AbstractTensor | AbstractScalar) else None


def shape_of(value: SSAValue) -> Shape | None:
    """The shape of a tensor or Ref of known rank, with -1 for an unknown size."""
    known = _abstract(value.type)
    return known.shape if isinstance(known, AbstractTensor) else None


def static_shape_of(value: SSAValue) -> Shape | None:
    """The shape, if every size is known."""
    shape = shape_of(value)
    return None if shape is None or -1 in shape else shape


@lru_cache(maxsize=_CACHED)
def tensor_of(dtype: DType, shape: Shape | None = ()) -> Attribute:
    """The type of a tensor, from what `dtype_of` and `shape_of` give."""
    return AbstractTensor(dtype, shape).type


def infer_type(
    primitive: PrimitiveAttr, operands: Sequence[SSAValue | Attribute]
) -> Attribute:
    """What the primitive's rule gives for these values or types.

    That is `UNKNOWN` if too little is known. A type error is a `PrimitiveError`.
    """
    known = tuple(map(_abstract, operands))
    return _infer(lookup(primitive.prim_name), _PrimitiveKey(primitive), known)


def common_type(types: Sequence[Attribute]) -> Attribute:
    """The type of a value that has one of `types`."""
    if all(type is types[0] for type in types):
        return types[0]
    if UNKNOWN in types:
        return UNKNOWN
    return reduce(lambda a, b: join(a, b, strict=False), map(from_type, types)).type


def _abstract(operand: SSAValue | Attribute) -> Abstract:
    if isinstance(operand, SSAValue):
        type, constant = operand.type, constant_of(operand)
    else:
        type, constant = operand, None
    if isinstance(constant, TensorAttr) and len(constant.data or b"") > _LARGEST_KEPT:
        operand, constant = type, None
    key = id(type), id(constant)
    if (entry := _ABSTRACTS.get(key)) is None:
        if len(_ABSTRACTS) >= _CACHED:
            _ABSTRACTS.clear()
        entry = _ABSTRACTS[key] = to_abstract(operand), type, constant
    return entry[0]


class _PrimitiveKey:
    """A primitive as a key that is quick to hash and, mostly, to compare."""

    __slots__ = ("primitive",)

    def __init__(self, primitive: PrimitiveAttr) -> None:
        self.primitive = primitive

    def __hash__(self) -> int:
        return hash(self.primitive.prim_name)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _PrimitiveKey) and (
            self.primitive is other.primitive or self.primitive == other.primitive
        )


@lru_cache(maxsize=_CACHED)
def _infer(
    definition: PrimitiveDef | None, key: _PrimitiveKey, operands: tuple[Abstract, ...]
) -> Attribute:
    """`definition` is a part of the key only: users may register another."""
    result = evaluate(key.primitive, operands, fold=False).abstract
    if type(result) is AbstractTensor and result.bounds is None:
        return tensor_of(result.dtype, result.shape)
    return result.type
