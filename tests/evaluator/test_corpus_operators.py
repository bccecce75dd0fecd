"""One-line programs with unusual options and dtypes give MindSpore's own results."""

from io import StringIO

from support.corpus import over_corpus
from support.running import arrays_in, assert_close, case_of
from xdsl_anf.driver import load
from xdsl_anf.evaluator import run


@over_corpus("operators/*/model.mindir")
def test_program(path):
    case, inputs = case_of(path.parent), arrays_in(path.with_name("inputs.npz"))
    expected = arrays_in(path.with_name("expected.npz"))
    outputs = run(load(path), inputs, stream=StringIO()).outputs
    assert len(outputs) == len(expected)
    for index, output in enumerate(outputs):
        # An archive holds BFloat16 as Float32.
        actual = output.astype("float32") if output.dtype == "bfloat16" else output
        name = f"out{index}"
        assert_close(actual, expected[name], name, case["rtol"], case["atol"])
