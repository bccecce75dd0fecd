"""The cases that all exporters share, most of which reach ONNX decomposed."""

from support.onnx_rules import IS_THOROUGH, check_everywhere, over
from support.primitive_cases import CASES


@over(*(CASES if IS_THOROUGH else CASES[::8]))
def test_a_primitive(case, tmp_path):
    check_everywhere(case, tmp_path)
