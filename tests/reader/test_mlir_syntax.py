"""What is read, in custom or generic syntax, prints back as the same program."""

import pytest

from support.corpus import ROOT
from support.mlir import context
from support.mlir_opt import mlir_opt, needs_mlir_opt
from support.mlir_samples import linalg, module_of, tosa
from xdsl_anf.driver.files import to_text
from xdsl_anf.reader.mlir import read_mlir

PROGRAMS = {
    "core": (ROOT / "lit-tests" / "reader" / "mlir-22.mlir").read_text("utf-8"),
    "linalg": module_of(linalg.SAMPLES),
    "tosa": module_of(tosa.SAMPLES),
}


@needs_mlir_opt
@pytest.mark.parametrize(
    "option", ["--mlir-print-debuginfo", "--mlir-print-op-generic"]
)
@pytest.mark.parametrize("name", PROGRAMS)
def test_prints_back_whole(name, option):
    printed = to_text(read_mlir(context(), mlir_opt(PROGRAMS[name], option)), "mlir")
    assert mlir_opt(printed).splitlines() == mlir_opt(PROGRAMS[name]).splitlines()
