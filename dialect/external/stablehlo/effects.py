"""Random numbers, tokens, and the ops that talk to other devices or to the host."""

from typing import ClassVar

from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_region_def,
    var_result_def,
)
from xdsl.traits import Pure

from ..signatures import SameType, Signature
from ..syntax import Clauses, CustomOp, family, parameter
from .attributes import RngAlgorithmAttr, RngDistributionAttr
from .elementwise import PureOp


@irdl_op_definition
class RngOp(CustomOp):
    name = "stablehlo.rng"
    a = operand_def()
    b = operand_def()
    shape = operand_def()
    rng_distribution = prop_def(RngDistributionAttr)
    result = result_def()
    CLAUSES: ClassVar[Clauses] = {
        "distribution": parameter("rng_distribution", RngDistributionAttr)
    }


@irdl_op_definition
class RngBitGeneratorOp(CustomOp):
    name = "stablehlo.rng_bit_generator"
    initial_state = operand_def()
    rng_algorithm = prop_def(RngAlgorithmAttr)
    output_state = result_def()
    output = result_def()
    traits = traits_def(Pure())
    CLAUSES: ClassVar[Clauses] = {
        "algorithm": parameter("rng_algorithm", RngAlgorithmAttr)
    }


class SameTypeOp(PureOp):
    inputs = var_operand_def()
    SIGNATURE: ClassVar[Signature] = SameType()


class CommunicationOp(IRDLOperation):
    """An op whose result depends on more than its operands, in the generic syntax."""

    inputs = var_operand_def()
    computations = var_region_def("single_block")
    outputs = var_result_def()

    all_gather_dim = opt_prop_def()
    channel_handle = opt_prop_def()
    concat_dimension = opt_prop_def()
    infeed_config = opt_prop_def()
    is_host_transfer = opt_prop_def()
    layout = opt_prop_def()
    outfeed_config = opt_prop_def()
    replica_groups = opt_prop_def()
    scatter_dimension = opt_prop_def()
    source_target_pairs = opt_prop_def()
    split_count = opt_prop_def()
    split_dimension = opt_prop_def()
    use_global_device_ids = opt_prop_def()


TOKEN_OPS = family(SameTypeOp, "stablehlo", "after_all create_token")
DEVICE_ID_OPS = family(SameTypeOp, "stablehlo", "partition_id replica_id")
COMMUNICATION_OPS = family(
    CommunicationOp,
    "stablehlo",
    """all_gather all_reduce all_to_all collective_broadcast collective_permute
    cross-replica-sum reduce_scatter infeed outfeed recv send""",
)

OPS = [RngOp, RngBitGeneratorOp, *TOKEN_OPS, *DEVICE_ID_OPS, *COMMUNICATION_OPS]
