"""A damaged `.ir` file is refused with a `ReadError`, or gives a sound module."""

import pytest

from support.fuzzing import checked, mutants
from support.ir_dumps import SAMPLES, ir_text, sizes
from xdsl_anf.reader.ir import read_ir
from xdsl_anf.reader.source import ReadError


def check(data):
    """Whether `data` loads."""
    try:
        module = read_ir(data, "mutant.ir")
    except ReadError as error:
        message = str(error)
    else:
        module.verify()
        again = read_ir(ir_text(module))
        again.verify()
        assert sizes(again)[0] == sizes(module)[0]
        return True
    assert message.startswith("mutant.ir:")
    assert len(message) < 1000
    return False


def test_mutants_load_or_are_refused():
    samples = [text.encode() for text in SAMPLES.values()]
    assert set(checked(check, mutants(samples))) == {True, False}


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("$(gone.4):ClassType", "$(gone.4)ClassType", id="absent callee"),
        pytest.param("%para2_fc.w :", f"%para2_{'(' * 200} :", id="weight"),
        pytest.param("):DoSignature", "):\n\n\nDoSignature", id="line break"),
    ],
)
def test_damage_that_loads_also_reads_back(old, new):
    text = next(text for text in SAMPLES.values() if old in text)
    assert check(text.replace(old, new).encode())
