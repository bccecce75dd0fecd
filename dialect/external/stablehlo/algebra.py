"""Products, Fourier transforms, factorisations and batch norms."""

from typing import ClassVar

from xdsl.dialects.builtin import (
    I64,
    ArrayAttr,
    BoolAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
)
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    operand_def,
    opt_prop_def,
    prop_def,
    result_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.parser import Parser, UnresolvedOperand
from xdsl.printer import Printer
from xdsl.traits import Pure

from ..signatures import SameType, Signature
from ..syntax import (
    Axes,
    Clauses,
    IntegerList,
    Properties,
    flag,
    integers,
    numbers,
    parameter,
    parse_clauses,
    parse_integers,
    parse_operands,
    print_clauses,
    string,
)
from .attributes import (
    PRECISION,
    DotAlgorithmAttr,
    DotAttr,
    FftTypeAttr,
    PrecisionAttr,
    TranspositionAttr,
)
from .constraints import rank_of, require, require_axes, require_count
from .elementwise import PureOp


class ProductBase(PureOp):
    lhs = operand_def()
    rhs = operand_def()
    precision_config = opt_prop_def(ArrayAttr[PrecisionAttr])


@irdl_op_definition
class DotOp(ProductBase):
    name = "stablehlo.dot"
    CLAUSES: ClassVar[Clauses] = {"precision": PRECISION}

    def verify_(self) -> None:
        ranks = {rank_of(self.lhs), rank_of(self.rhs)}
        require(ranks <= {1, 2}, "it takes vectors and matrices")


@irdl_op_definition
class DotGeneralOp(ProductBase):
    """`stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims =`."""

    name = "stablehlo.dot_general"
    dot_dimension_numbers = prop_def(DotAttr)
    algorithm = opt_prop_def(DotAlgorithmAttr)
    CLAUSES: ClassVar[Clauses] = {
        "precision": PRECISION,
        "algorithm": parameter("algorithm", DotAlgorithmAttr),
    }

    def paired(self, role: str) -> tuple[Axes, Axes]:
        """The `batching` or `contracting` axes of the left and of the right operand."""
        axes = self.dot_dimension_numbers.axes
        return axes(f"lhs_{role}_dimensions"), axes(f"rhs_{role}_dimensions")

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        operands = parse_operands(parser)
        fields: list[tuple[str, Axes]] = []
        for role in ("batching", "contracting"):
            if parser.parse_optional_keyword(f"{role}_dims"):
                parser.parse_punctuation("=")
                fields.append((f"lhs_{role}_dimensions", parse_integers(parser)))
                parser.parse_keyword("x")
                fields.append((f"rhs_{role}_dimensions", parse_integers(parser)))
                parser.parse_optional_punctuation(",")
        found["dot_dimension_numbers"] = DotAttr(tuple(f for f in fields if f[1]))
        found |= parse_clauses(parser, cls.CLAUSES)
        return operands

    def print_head(self, printer: Printer, left: Properties) -> None:
        super().print_head(printer, {})
        del left["dot_dimension_numbers"]
        for role in ("batching", "contracting"):
            lhs, rhs = self.paired(role)
            if lhs or role == "contracting":
                printer.print_string(f", {role}_dims = {list(lhs)} x {list(rhs)}")
        print_clauses(printer, self.CLAUSES, left, ", ")

    def verify_(self) -> None:
        batch, inner = self.paired("batching"), self.paired("contracting")
        require_count(len(batch[0]), rhs_batching_dimensions=batch[1])
        require_count(len(inner[0]), rhs_contracting_dimensions=inner[1])
        for side, operand in enumerate(self.operands):
            axes = batch[side] + inner[side]
            require_axes("the batching and contracting dims", axes, operand)


class EinsumBase(PureOp):
    inputs = var_operand_def()
    einsum_config = prop_def(StringAttr)
    CLAUSES: ClassVar[Clauses] = {"config": string("einsum_config")}


@irdl_op_definition
class EinsumOp(EinsumBase):
    name = "stablehlo.einsum"


@irdl_op_definition
class UnaryEinsumOp(EinsumBase):
    name = "stablehlo.unary_einsum"


@irdl_op_definition
class FftOp(PureOp):
    name = "stablehlo.fft"
    operand = operand_def()
    fft_type = prop_def(FftTypeAttr)
    fft_length = prop_def(IntegerList)
    CLAUSES: ClassVar[Clauses] = {
        "type": parameter("fft_type", FftTypeAttr),
        "length": numbers("fft_length"),
    }

    def verify_(self) -> None:
        count = len(integers(self.fft_length))
        require(0 < count <= rank_of(self.operand), f"it cannot have {count} lengths")


@irdl_op_definition
class CholeskyOp(PureOp):
    name = "stablehlo.cholesky"
    a = operand_def()
    lower = opt_prop_def(BoolAttr)
    CLAUSES: ClassVar[Clauses] = {"lower": flag("lower")}
    SIGNATURE: ClassVar[Signature] = SameType()

    def verify_(self) -> None:
        require(rank_of(self.a) >= 2, "it takes matrices")


@irdl_op_definition
class TriangularSolveOp(IRDLOperation):
    name = "stablehlo.triangular_solve"
    a = operand_def()
    b = operand_def()
    left_side = prop_def(BoolAttr)
    lower = prop_def(BoolAttr)
    unit_diagonal = prop_def(BoolAttr)
    transpose_a = prop_def(TranspositionAttr)
    result = result_def()
    traits = traits_def(Pure())

    def verify_(self) -> None:
        require(rank_of(self.a) == rank_of(self.b) >= 2, "it takes matrices")


class BatchNormBase(IRDLOperation):
    inputs = var_operand_def()
    epsilon = prop_def(FloatAttr)
    feature_index = prop_def(IntegerAttr[I64])
    outputs = var_result_def()
    traits = traits_def(Pure())
    OPERANDS: ClassVar[int] = 5

    def verify_(self) -> None:
        require_count(self.OPERANDS, operands=self.operands)
        require_axes("feature_index", [self.feature_index.value.data], self.inputs[0])


@irdl_op_definition
class BatchNormInferenceOp(BatchNormBase):
    name = "stablehlo.batch_norm_inference"


@irdl_op_definition
class BatchNormTrainingOp(BatchNormBase):
    name = "stablehlo.batch_norm_training"
    OPERANDS: ClassVar[int] = 3


@irdl_op_definition
class BatchNormGradOp(BatchNormBase):
    name = "stablehlo.batch_norm_grad"


OPS = [
    DotOp,
    DotGeneralOp,
    EinsumOp,
    UnaryEinsumOp,
    FftOp,
    CholeskyOp,
    TriangularSolveOp,
    BatchNormInferenceOp,
    BatchNormTrainingOp,
    BatchNormGradOp,
]
