"""Every runnable dump gives MindSpore's own result, whatever passes come first."""

from support.corpus import over_corpus
from support.mlir import run_passes
from support.running import check_case, runnable_files
from xdsl_anf.driver import load


@over_corpus(paths=runnable_files("dat/*", "dce/*", "ir/*"))
def test_as_read_then_after_dce_then_after_inference(path):
    module = load(path)
    check_case(module, path.parent)
    check_case(run_passes(module, "anf-dce"), path.parent)
    check_case(run_passes(module, "anf-infer"), path.parent)
