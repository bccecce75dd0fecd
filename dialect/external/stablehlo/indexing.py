"""`gather` and `scatter`, which have only the generic syntax."""

from typing import NamedTuple

from xdsl.dialects.builtin import BoolAttr
from xdsl.ir import SSAValue
from xdsl.irdl import (
    IRDLOperation,
    SameVariadicOperandSize,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    region_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.traits import Pure, RecursiveMemoryEffect

from ..syntax import Axes, IntegerList, integers
from .attributes import GatherAttr, ScatterAttr
from .constraints import rank_of, require, require_axes, require_count, require_function


class Indexing(NamedTuple):
    """How indices pick windows of an operand. `gather` and `scatter` differ in names.

    The *windows* are one tensor: a `gather`'s result, or a `scatter`'s updates.
    """

    window_axes: Axes
    """The axes of the windows that run inside one window. The others pick it."""
    collapsed_axes: Axes
    """The operand's axes along which a window has size 1, and no axis."""
    operand_batch_axes: Axes
    """The operand's axes that go in step with `index_batch_axes`."""
    index_batch_axes: Axes
    indexed_axes: Axes
    """The operand's axis for each component of an index."""
    component_axis: int
    """The axis of the indices that holds the components. It may be past the last."""

    @staticmethod
    def of(numbers: GatherAttr | ScatterAttr) -> "Indexing":
        window, collapsed, batch, index_batch, indexed, _ = map(
            numbers.axes, numbers.FIELDS
        )
        axis = numbers.index_vector_dim
        return Indexing(window, collapsed, batch, index_batch, indexed, axis)

    def verify(self, operand: SSAValue, indices: SSAValue, windows: SSAValue) -> None:
        dropped = (*self.collapsed_axes, *self.operand_batch_axes)
        require_axes("the window dims", self.window_axes, windows)
        require_axes("the collapsed and batching dims", dropped, operand)
        indexed = (*self.indexed_axes, *self.operand_batch_axes)
        require_axes("the indexed and batching dims", indexed, operand)
        require_axes("the indices' batching dims", self.index_batch_axes, indices)
        require_count(len(self.operand_batch_axes), batching_dims=self.index_batch_axes)
        require_count(rank_of(operand) - len(dropped), window_dims=self.window_axes)
        rank = rank_of(indices)
        require(
            0 <= self.component_axis <= rank
            and self.component_axis not in self.index_batch_axes,
            f"index_vector_dim cannot be {self.component_axis}",
        )
        batch_rank = rank - 1 if self.component_axis < rank else rank
        wanted = batch_rank + len(self.window_axes)
        require(rank_of(windows) == wanted, f"{windows.type} must have rank {wanted}")


@irdl_op_definition
class GatherOp(IRDLOperation):
    name = "stablehlo.gather"
    operand = operand_def()
    start_indices = operand_def()
    dimension_numbers = prop_def(GatherAttr)
    slice_sizes = prop_def(IntegerList)
    indices_are_sorted = opt_prop_def(BoolAttr)
    result = result_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        indexing = Indexing.of(self.dimension_numbers)
        indexing.verify(self.operand, self.start_indices, self.result)
        require_count(rank_of(self.operand), slice_sizes=integers(self.slice_sizes))


@irdl_op_definition
class DynamicGatherOp(IRDLOperation):
    name = "stablehlo.dynamic_gather"
    operand = operand_def()
    start_indices = operand_def()
    slice_sizes = operand_def()
    dimension_numbers = prop_def(GatherAttr)
    indices_are_sorted = opt_prop_def(BoolAttr)
    result = result_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        indexing = Indexing.of(self.dimension_numbers)
        indexing.verify(self.operand, self.start_indices, self.result)


@irdl_op_definition
class ScatterOp(IRDLOperation):
    name = "stablehlo.scatter"
    inputs = var_operand_def()
    scatter_indices = operand_def()
    updates = var_operand_def()
    scatter_dimension_numbers = prop_def(ScatterAttr)
    indices_are_sorted = opt_prop_def(BoolAttr)
    unique_indices = opt_prop_def(BoolAttr)
    update_computation = region_def("single_block")
    outputs = var_result_def()
    irdl_options = (SameVariadicOperandSize(),)
    traits = traits_def(RecursiveMemoryEffect())

    def verify_(self) -> None:
        count = len(self.inputs)
        require(count, "it needs an input")
        require_count(count, results=self.results)
        require_function("its region", self.update_computation, 2 * count, count)
        indexing = Indexing.of(self.scatter_dimension_numbers)
        indexing.verify(self.inputs[0], self.scatter_indices, self.updates[0])


OPS = [GatherOp, DynamicGatherOp, ScatterOp]
