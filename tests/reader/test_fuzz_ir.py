"""A damaged `.ir` file is refused with a `ReadError`, or gives a sound module."""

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


def test_an_absent_callee_with_brackets_in_its_name_reads_back():
    text = SAMPLES["early_analyze_fail"]
    damaged = text.replace("$(gone.4):ClassType()", "$(gone.4)ClassType()")
    assert damaged != text
    assert check(damaged.encode())
