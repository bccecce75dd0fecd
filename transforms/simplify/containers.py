"""Folds the operations on dictionaries, keywords, lists and sparse tensors.

The early stages of a compilation are full of them: each `**kwargs` makes several.
"""

from dataclasses import dataclass
from enum import Enum, auto
from itertools import islice
from typing import Any, cast

from xdsl.ir import Operation, SSAValue
from xdsl.pattern_rewriter import PatternRewriter, RewritePattern

from ...dialect import (
    ApplyOp,
    MakeTupleOp,
    PrimitiveAttr,
    TupleAttr,
    is_rounded,
)
from ...dialect.constants import is_exact
from ...dialect.nodes import constant_of
from ...dialect.types import sequence_type
from ...evaluator.errors import OPERAND_ERRORS, NotConstantError
from ...evaluator.primitives import dictionaries, sequences, sparse, structure
from ...evaluator.primitives.definition import PrimitiveDef
from ...evaluator.primitives.identities import identity
from ...evaluator.primitives.matching import definition_of, value_of
from ...evaluator.values import Sparse
from ..builder import Builder
from .facts import Facts
from .mutation import may_be_changed

_MAX_LENGTH = 128
"""Each fold copies the container, which on longer ones would add up to their square."""


class _Role(Enum):
    CONTAINER = auto()
    """It must be built in sight."""
    KEY = auto()
    """It must be a constant."""
    ELEMENT = auto()
    """It may be anything, since it is only stored."""


CONTAINER, KEY, ELEMENT = _Role

_MAKERS: dict[PrimitiveDef, tuple[_Role, ...]] = {
    dictionaries.make_dict: (KEY, CONTAINER),
    dictionaries.make_keyword_arg: (KEY, ELEMENT),
    sparse.make_row_tensor: (ELEMENT,) * 3,
    sparse.make_sparse_tensor: (ELEMENT,) * 3,
    sparse.make_coo_tensor: (ELEMENT,) * 3,
    sparse.make_csr_tensor: (ELEMENT,) * 4,
}
_OPERATIONS: dict[PrimitiveDef, tuple[_Role, ...]] = {
    identity: (ELEMENT,),
    structure.tuple_getitem: (CONTAINER, KEY),
    sequences.tuple_setitem: (CONTAINER, KEY, ELEMENT),
    sequences.list_append: (CONTAINER, ELEMENT),
    sequences.list_insert: (CONTAINER, KEY, ELEMENT),
    sequences.sequence_add: (CONTAINER, CONTAINER),
    sequences.sequence_slice: (CONTAINER, KEY, KEY, KEY),
    sequences.tuple_reversed: (CONTAINER,),
    sequences.list_to_tuple: (CONTAINER,),
    sequences.tuple_to_list: (CONTAINER,),
    dictionaries.dict_getitem: (CONTAINER, KEY),
    dictionaries.dict_setitem: (CONTAINER, KEY, ELEMENT),
    dictionaries.dict_getkeys: (CONTAINER,),
    dictionaries.dict_getvalues: (CONTAINER,),
    dictionaries.dict_items: (CONTAINER,),
    dictionaries.in_dict: (KEY, CONTAINER),
    dictionaries.not_in_dict: (KEY, CONTAINER),
    dictionaries.extract_keyword_arg: (KEY, CONTAINER),
    sparse.row_tensor_get_indices: (CONTAINER,),
    sparse.row_tensor_get_values: (CONTAINER,),
    sparse.row_tensor_get_dense_shape: (CONTAINER,),
    sparse.sparse_tensor_get_indices: (CONTAINER,),
    sparse.sparse_tensor_get_values: (CONTAINER,),
    sparse.sparse_tensor_get_dense_shape: (CONTAINER,),
    sparse.coo_tensor_get_indices: (CONTAINER,),
    sparse.coo_tensor_get_values: (CONTAINER,),
    sparse.coo_tensor_get_dense_shape: (CONTAINER,),
    sparse.csr_tensor_get_indptr: (CONTAINER,),
    sparse.csr_tensor_get_indices: (CONTAINER,),
    sparse.csr_tensor_get_values: (CONTAINER,),
    sparse.csr_tensor_get_dense_shape: (CONTAINER,),
}


@dataclass
class FoldContainer(RewritePattern):
    """Runs the primitive's own kernel on a Python container of SSA values.

        %d = make_dict(("a", "b"), make_tuple(%x, %y))
        %v = dict_getitem(%d, "b")                        ->    %v = %y

    The kernel is given `{"a": %x, "b": %y}` and `"b"`.
    """

    facts: Facts

    def match_and_rewrite(self, op: Operation, rewriter: PatternRewriter, /) -> None:
        if not isinstance(op, ApplyOp) or definition_of(op) not in _OPERATIONS:
            return
        if self.facts.has_effect(op):
            return
        try:
            result = self._run(op, _OPERATIONS)
        except (NotConstantError, *OPERAND_ERRORS):
            return
        rewriter.replace(op, [], [_build(Builder.before(op, rewriter), result, op)])

    def _run(self, op: object, table: dict[PrimitiveDef, tuple[_Role, ...]]) -> Any:
        definition = definition_of(op) if isinstance(op, ApplyOp) else None
        if definition is None or definition.kernel is None or definition not in table:
            raise NotConstantError
        operands = zip(cast(ApplyOp, op).operands, table[definition], strict=True)
        return definition.kernel(*(self._open(*operand) for operand in operands))

    def _open(self, value: SSAValue, role: _Role) -> Any:
        if role is not CONTAINER:
            return value_of(value) if role is KEY else value
        if isinstance(constant := constant_of(value), TupleAttr):
            if not is_exact(constant) or is_rounded(value):
                raise NotConstantError
            return constant.data
        if isinstance(op := value.owner, MakeTupleOp):
            if len(op.operands) > _MAX_LENGTH:
                raise NotConstantError
            contents = list(op.operands) if op.is_list else tuple(op.operands)
        else:
            contents = self._run(op, _MAKERS)
        if isinstance(contents, list | dict) and self._may_change(value):
            raise NotConstantError
        if isinstance(contents, Sparse) and any(map(may_be_changed, contents.parts)):
            raise NotConstantError  # It holds what the Ref held when it was made.
        return cast(Any, contents)

    def _may_change(self, container: SSAValue) -> bool:
        """Whether anything gets it that could store into it, or hand it on."""
        uses = list(islice(container.uses, _MAX_LENGTH + 1))
        if len(uses) > _MAX_LENGTH:
            return True
        if not self.facts.calls.has_any_effect:
            return False
        for use in uses:
            definition = definition_of(use.operation)
            roles = _OPERATIONS.get(definition, ()) if definition else ()
            if roles[use.index : use.index + 1] != (CONTAINER,):
                return True
        return False


def _build(b: Builder, value: object, replaced: ApplyOp) -> SSAValue:
    """The nodes that make a Python container of SSA values and constants."""
    if isinstance(value, dict):
        entries = cast(dict[object, object], value)
        keys = b.constant(tuple(entries))
        values = _build(b, tuple(entries.values()), replaced)
        return b.apply(
            dictionaries.make_dict, keys, values, result_type=replaced.result.type
        )
    if not isinstance(value, tuple | list):
        return b.operand(value)
    elements = [_build(b, item, replaced) for item in cast(list[object], value)]
    if isinstance(value, tuple):
        return b.make_tuple(elements)
    type = sequence_type((element.type for element in elements), True)
    return b.node(PrimitiveAttr("make_list"), elements, type)
