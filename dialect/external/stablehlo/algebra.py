"""Products, convolutions, Fourier transforms, factorisations and batch norms."""

from typing import ClassVar

from xdsl.dialects.builtin import (
    I64,
    ArrayAttr,
    BoolAttr,
    DenseArrayBase,
    DenseIntElementsAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    TensorType,
    i1,
    i64,
)
from xdsl.ir import Attribute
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
    Clause,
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
    ConvAttr,
    DotAlgorithmAttr,
    DotAttr,
    FftTypeAttr,
    Layouts,
    PrecisionAttr,
    TranspositionAttr,
)
from .constraints import rank_of, require, require_axes, require_count, require_positive
from .elementwise import PureOp
from .windows import Windows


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


def _parse_padding(parser: Parser) -> Attribute:
    start, square = parser.pos, parser.Delimiter.SQUARE
    pairs = parser.parse_comma_separated_list(square, lambda: parse_integers(parser))
    if any(len(pair) != 2 for pair in pairs):
        parser.raise_error("expected a pair of numbers for each axis", start)
    amounts = [amount for pair in pairs for amount in pair]
    return DenseIntOrFPElementsAttr.from_list(TensorType(i64, [len(pairs), 2]), amounts)


def _print_padding(printer: Printer, padding: IntegerList) -> None:
    amounts = list(integers(padding))
    pairs = [amounts[i : i + 2] for i in range(0, len(amounts), 2)]
    printer.print_string(str(pairs))


def _parse_flags(parser: Parser) -> Attribute:
    flags = parser.parse_comma_separated_list(
        parser.Delimiter.SQUARE, lambda: int(parser.parse_integer(allow_boolean=True))
    )
    return DenseArrayBase.from_list(i1, flags)


def _print_flags(printer: Printer, flags: IntegerList) -> None:
    printer.print_string(str([bool(flag) for flag in integers(flags)]).lower())


_WINDOW: Clauses = {
    "stride": numbers("window_strides"),
    "pad": Clause("padding", _parse_padding, _print_padding),
    "lhs_dilate": numbers("lhs_dilation"),
    "rhs_dilate": numbers("rhs_dilation"),
    "reverse": Clause("window_reversal", _parse_flags, _print_flags),
}


@irdl_op_definition
class ConvolutionOp(ProductBase):
    """`stablehlo.convolution(%x, %w) dim_numbers = ..., window = {stride = [2]}`."""

    name = "stablehlo.convolution"
    dimension_numbers = prop_def(ConvAttr)
    window_strides = opt_prop_def(IntegerList)
    padding = opt_prop_def(DenseIntElementsAttr)
    lhs_dilation = opt_prop_def(IntegerList)
    rhs_dilation = opt_prop_def(IntegerList)
    window_reversal = opt_prop_def(IntegerList)
    feature_group_count = prop_def(IntegerAttr[I64])
    batch_group_count = prop_def(IntegerAttr[I64])

    def windows(self, sizes: Axes) -> Windows:
        """For a kernel with these spatial sizes."""
        dilations = self.lhs_dilation, self.rhs_dilation
        return Windows.of(sizes, self.window_strides, self.padding, *dilations)

    @classmethod
    def parse_head(cls, parser: Parser, found: Properties) -> list[UnresolvedOperand]:
        operands = parser.parse_op_args_list()
        parser.parse_keyword("dim_numbers")
        parser.parse_punctuation("=")
        found["dimension_numbers"] = ConvAttr(Layouts.parse(parser))
        parser.parse_punctuation(",")
        parser.parse_keyword("window")
        parser.parse_punctuation("=")
        with parser.in_braces():
            found |= parse_clauses(parser, _WINDOW)
        return operands

    def print_head(self, printer: Printer, left: Properties) -> None:
        del left["dimension_numbers"]
        printer.print_operands(self.operands)
        printer.print_string(f" dim_numbers = {self.dimension_numbers.data}, window = ")
        with printer.in_braces():
            print_clauses(printer, _WINDOW, left, "")

    def verify_(self) -> None:
        rank = rank_of(self.lhs)
        require(
            {rank_of(self.rhs), rank_of(self.result)} == {rank}
            and all(len(x.labels) == rank for x in self.dimension_numbers.data),
            "its operands, result and dim_numbers differ in rank",
        )
        self.windows((1,) * (rank - 2)).verify(rank - 2)
        if reversal := integers(self.window_reversal):
            require_count(rank - 2, reverse=reversal)
        counts = self.feature_group_count, self.batch_group_count
        require_positive(group_counts=[count.value.data for count in counts])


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
    ConvolutionOp,
    FftOp,
    CholeskyOp,
    TriangularSolveOp,
    BatchNormInferenceOp,
    BatchNormTrainingOp,
    BatchNormGradOp,
]
