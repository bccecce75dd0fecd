"""The real compiler output in `tests/samples`, with the results that it should give."""

import lzma
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from support.corpus import ROOT
from support.running import arrays_in, assert_close
from xdsl_anf.dialect import entry_of
from xdsl_anf.dialect.module import copy_of
from xdsl_anf.driver import load
from xdsl_anf.driver.pipeline import ensure_anf
from xdsl_anf.evaluator import run
from xdsl_anf.evaluator.running.inputs import default_inputs
from xdsl_anf.evaluator.running.weights import weight_parameters


@cache
def _arrays_in(path):
    return arrays_in(path) if path.exists() else {}


@cache
def _graphs_in(path):
    with TemporaryDirectory() as folder:
        if path.suffix == ".xz":
            content, path = lzma.decompress(path.read_bytes()), Path(folder, path.stem)
            path.write_bytes(content)
        ensure_anf(module := load(path))
    return module


@dataclass(frozen=True)
class Sample:
    path: Path

    def __str__(self):
        return f"{self.path.parent.name}/{self.path.name.removesuffix('.xz')}"

    def load(self):
        """The program as `anf` graphs, in a module of the caller's own."""
        return copy_of(_graphs_in(self.path))

    def arrays(self, name):
        return _arrays_in(self.path.with_name(f"{name}.npz"))

    @property
    def inputs(self):
        return list(self.arrays("inputs").values())

    @property
    def lacks_weights(self):
        return self.path.suffix == ".xz" and bool(self.arrays("weights"))

    def check(self, outputs, written):
        """Compares the results, and the weights that were `written`, by name."""
        expected = self.arrays("expected").values()
        for actual, wanted in zip(outputs, expected, strict=True):
            assert_close(actual, wanted)
        before = self.arrays("weights")
        for name, wanted in (before | self.arrays("weights_after")).items():
            assert_close(written.get(name, before[name]), wanted, name)

    def run(self, module, arrays):
        """Gives `module` the weights whose data it lacks."""
        inputs = {f"arg{index}": array for index, array in enumerate(arrays)}
        entry, weights = entry_of(module), self.arrays("weights")
        held = default_inputs(entry)
        for name, parameter in weight_parameters(entry).items():
            if parameter.index not in held:
                inputs[f"arg{parameter.index}"] = weights[name]
        return run(module, inputs, max_steps=10_000)

    def check_run(self, module):
        result = self.run(module, self.inputs)
        self.check(result.outputs, {w.key: w.value for w in result.changed})


SAMPLES = [
    Sample(path)
    for pattern in ("*/*.xz", "*/*.mindir")
    for path in sorted((ROOT / "tests" / "samples").glob(pattern))
]
