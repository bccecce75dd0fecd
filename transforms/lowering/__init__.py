"""`convert-to-anf`: a file of patterns for each dialect, and the hook for more."""

from .building.converter import Converter
from .building.patterns import Lowerings
from .building.values import Type, Unsupported, Value
from .conversion import ConvertToAnfPass, convert_to_anf

__all__ = [
    "ConvertToAnfPass",
    "Converter",
    "Lowerings",
    "Type",
    "Unsupported",
    "Value",
    "convert_to_anf",
]
