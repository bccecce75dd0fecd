"""StableHLO's attributes, and its one type."""

from __future__ import annotations

from typing import ClassVar, NamedTuple

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.utils import EnumAttribute
from xdsl.ir import (
    Data,
    ParametrizedAttribute,
    SpacedOpaqueSyntaxAttribute,
    TypeAttribute,
)
from xdsl.irdl import irdl_attr_definition
from xdsl.parser import AttrParser
from xdsl.printer import Printer
from xdsl.utils.str_enum import StrEnum

from ..syntax import Axes, Clause, parse_integers
from ..verbatim import verbatim


@irdl_attr_definition
class TokenType(ParametrizedAttribute, TypeAttribute):
    """Orders the ops that have effects. It holds no data."""

    name = "stablehlo.token"


class Direction(StrEnum):
    EQ = "EQ"
    NE = "NE"
    GE = "GE"
    GT = "GT"
    LE = "LE"
    LT = "LT"


class Ordering(StrEnum):
    NOTYPE = "NOTYPE"
    FLOAT = "FLOAT"
    TOTALORDER = "TOTALORDER"
    SIGNED = "SIGNED"
    UNSIGNED = "UNSIGNED"


class Precision(StrEnum):
    DEFAULT = "DEFAULT"
    HIGH = "HIGH"
    HIGHEST = "HIGHEST"


class FftType(StrEnum):
    FFT = "FFT"
    IFFT = "IFFT"
    RFFT = "RFFT"
    IRFFT = "IRFFT"


class Transposition(StrEnum):
    NO_TRANSPOSE = "NO_TRANSPOSE"
    TRANSPOSE = "TRANSPOSE"
    ADJOINT = "ADJOINT"


class RngAlgorithm(StrEnum):
    DEFAULT = "DEFAULT"
    THREE_FRY = "THREE_FRY"
    PHILOX = "PHILOX"


class RngDistribution(StrEnum):
    UNIFORM = "UNIFORM"
    NORMAL = "NORMAL"


@irdl_attr_definition
class DirectionAttr(EnumAttribute[Direction], SpacedOpaqueSyntaxAttribute):
    name = "stablehlo.comparison_direction"


@irdl_attr_definition
class OrderingAttr(EnumAttribute[Ordering], SpacedOpaqueSyntaxAttribute):
    name = "stablehlo.comparison_type"


@irdl_attr_definition
class PrecisionAttr(EnumAttribute[Precision], SpacedOpaqueSyntaxAttribute):
    name = "stablehlo.precision"


@irdl_attr_definition
class FftTypeAttr(EnumAttribute[FftType], SpacedOpaqueSyntaxAttribute):
    name = "stablehlo.fft_type"


@irdl_attr_definition
class TranspositionAttr(EnumAttribute[Transposition], SpacedOpaqueSyntaxAttribute):
    name = "stablehlo.transpose"


@irdl_attr_definition
class RngAlgorithmAttr(EnumAttribute[RngAlgorithm], SpacedOpaqueSyntaxAttribute):
    name = "stablehlo.rng_algorithm"


@irdl_attr_definition
class RngDistributionAttr(EnumAttribute[RngDistribution], SpacedOpaqueSyntaxAttribute):
    name = "stablehlo.rng_distribution"


class DimensionNumbers(Data[tuple[tuple[str, Axes | int], ...]]):
    """Named lists of axes: `<offset_dims = [1], index_vector_dim = 1>`.

    A list that is left out is empty, and an `index_vector_dim` that is left out is 0.
    """

    FIELDS: ClassVar[tuple[str, ...]]

    def axes(self, field: str) -> Axes:
        found = dict(self.data).get(field, ())
        return found if isinstance(found, tuple) else (found,)

    @property
    def index_vector_dim(self) -> int:
        return (self.axes("index_vector_dim") or (0,))[0]

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> tuple[tuple[str, Axes | int], ...]:
        def field() -> tuple[str, Axes | int]:
            name = parser.parse_keyword_in(cls.FIELDS)
            parser.parse_punctuation("=")
            if name == "index_vector_dim":
                return name, parser.parse_integer()
            return name, parse_integers(parser)

        return tuple(parser.parse_comma_separated_list(parser.Delimiter.ANGLE, field))

    def print_parameter(self, printer: Printer) -> None:
        fields = (
            f"{name} = {value if isinstance(value, int) else list(value)}"
            for name, value in self.data
        )
        printer.print_string(f"<{', '.join(fields)}>")


@irdl_attr_definition
class DotAttr(DimensionNumbers):
    name = "stablehlo.dot"
    FIELDS = (
        "lhs_batching_dimensions",
        "rhs_batching_dimensions",
        "lhs_contracting_dimensions",
        "rhs_contracting_dimensions",
    )


@irdl_attr_definition
class GatherAttr(DimensionNumbers):
    name = "stablehlo.gather"
    FIELDS = (
        "offset_dims",
        "collapsed_slice_dims",
        "operand_batching_dims",
        "start_indices_batching_dims",
        "start_index_map",
        "index_vector_dim",
    )


@irdl_attr_definition
class ScatterAttr(DimensionNumbers):
    name = "stablehlo.scatter"
    FIELDS = (
        "update_window_dims",
        "inserted_window_dims",
        "input_batching_dims",
        "scatter_indices_batching_dims",
        "scatter_dims_to_operand_dims",
        "index_vector_dim",
    )


class Layout(NamedTuple):
    """What each axis of a convolution's tensor is: `[b, 0, 1, f]`."""

    roles: str
    """The letters of the two axes that are not spatial: `bf`, or `oi` for a kernel."""
    labels: tuple[str, ...]

    @staticmethod
    def parse(parser: AttrParser, roles: str) -> Layout:
        def label() -> str:
            return parser.parse_optional_identifier() or str(parser.parse_integer())

        start = parser.pos
        labels = parser.parse_comma_separated_list(parser.Delimiter.SQUARE, label)
        layout = Layout(roles, tuple(labels))
        if sorted(labels) != sorted(layout._standard_labels()):
            message = f"expected {roles[0]}, {roles[1]} and each spatial axis once"
            parser.raise_error(message, start)
        return layout

    def _standard_labels(self) -> list[str]:
        return [*self.roles, *map(str, range(len(self.labels) - 2))]

    @property
    def axes(self) -> Axes:
        """The axes of the two roles, and then the spatial ones in order."""
        return tuple(map(self.labels.index, self._standard_labels()))

    def __str__(self) -> str:
        return f"[{', '.join(self.labels)}]"


class Layouts(NamedTuple):
    """`[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`."""

    input: Layout
    kernel: Layout
    output: Layout

    @staticmethod
    def parse(parser: AttrParser) -> Layouts:
        input = Layout.parse(parser, "bf")
        parser.parse_keyword("x")
        kernel = Layout.parse(parser, "oi")
        parser.parse_punctuation("->")
        return Layouts(input, kernel, Layout.parse(parser, "bf"))

    def __str__(self) -> str:
        return f"{self.input}x{self.kernel}->{self.output}"


@irdl_attr_definition
class ConvAttr(Data[Layouts]):
    name = "stablehlo.conv"

    @classmethod
    def parse_parameter(cls, parser: AttrParser) -> Layouts:
        with parser.in_angle_brackets():
            return Layouts.parse(parser)

    def print_parameter(self, printer: Printer) -> None:
        printer.print_string(f"<{self.data}>")


DotAlgorithmAttr = verbatim("stablehlo.dot_algorithm")

ATTRIBUTES = [
    TokenType,
    DirectionAttr,
    OrderingAttr,
    PrecisionAttr,
    FftTypeAttr,
    TranspositionAttr,
    RngAlgorithmAttr,
    RngDistributionAttr,
    DotAttr,
    GatherAttr,
    ScatterAttr,
    ConvAttr,
    DotAlgorithmAttr,
    verbatim("stablehlo.bounds"),
    verbatim("stablehlo.channel_handle"),
    verbatim("stablehlo.output_operand_alias"),
    verbatim("stablehlo.result_accuracy"),
    verbatim("stablehlo.result_accuracy_mode"),
    verbatim("stablehlo.type_extensions"),
]


PRECISION = Clause(
    "precision_config",
    lambda parser: ArrayAttr(
        parser.parse_comma_separated_list(
            parser.Delimiter.SQUARE,
            lambda: PrecisionAttr(PrecisionAttr.parse_parameter(parser)),
        )
    ),
    lambda printer, levels: printer.print_string(
        f"[{', '.join(level.data for level in levels)}]"
    ),
)
