"""Every runnable dump gives MindSpore's own result, whatever passes come first."""

from support.corpus import over_corpus
from support.mlir import run_passes
from support.running import check_case, runnable_files
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.ir import read_ir


@over_corpus(paths=runnable_files("dat/*", "dce/*", "ir/*"))
def test_as_read_then_after_dce_then_after_inference(path):
    read = read_dat if path.suffix == ".dat" else read_ir
    module = read(path.read_bytes(), path.name)
    check_case(module, path.parent)
    check_case(run_passes(module, "anf-dce"), path.parent)
    check_case(run_passes(module, "anf-infer"), path.parent)
