"""What this package adds to `xdsl-opt`. Nothing is imported until it is asked for."""

import io
import sys
from collections.abc import Callable
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any

from xdsl.ir import Dialect
from xdsl.universe import Universe


def _lazy(module: str, name: str) -> Callable[[], Any]:
    return lambda: getattr(import_module(f"xdsl_anf.{module}"), name)


def _target(module: str, name: str) -> Callable[[], Any]:
    """Dumps and dot files are UTF-8, whatever the locale has made of stdout."""

    def load() -> Any:
        if isinstance(stdout := sys.stdout, io.TextIOWrapper):
            stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
        return _lazy(module, name)()

    return load


JAX_DIALECTS: dict[str, Callable[[], Dialect]] = {
    "chlo": _lazy("dialect.external.chlo", "CHLO"),
    "sdy": _lazy("dialect.external.sdy", "SDY"),
    "stablehlo": _lazy("dialect.external.stablehlo", "STABLEHLO"),
}

AMENDED_DIALECTS: dict[str, Callable[[], Dialect]] = {
    name: _lazy(f"dialect.external.{name}", name.upper())
    for name in (
        "arith",
        "func",
        "linalg",
        "math",
        "ml_program",
        "scf",
        "tensor",
        "tm_tensor",
        "tosa",
    )
}
"""As MLIR 22 has them. No plug-in may replace a dialect, so only `anf` uses these."""


def _unclaimed_jax_dialects() -> dict[str, Callable[[], Dialect]]:
    """xDSL stops at a name that two plug-ins define, as xdsl-jax does `stablehlo`."""
    claimed = {
        name
        for plugin in entry_points(group="xdsl.universe")
        if plugin.module != __name__
        for name in plugin.load().all_dialects
    }
    return {name: load for name, load in JAX_DIALECTS.items() if name not in claimed}


UNIVERSE = Universe(
    all_dialects={"anf": _lazy("dialect", "ANF"), **_unclaimed_jax_dialects()},
    all_frontends={
        "dat": _lazy("reader.dat", "DatFrontend"),
        "ir": _lazy("reader.ir", "IrFrontend"),
        "mindir": _lazy("reader.mindir", "MindirFrontend"),
    },
    all_targets={
        "anf": _target("printer.dat", "AnfTarget"),
        "anf-ir": _target("printer.ir", "AnfIrTarget"),
        "anf-dot": _target("reports.draw", "AnfDotTarget"),
    },
    all_passes={
        "anf-cut": _lazy("transforms.cut", "AnfCutPass"),
        "anf-dce": _lazy("transforms.dce", "AnfDcePass"),
        "anf-fold": _lazy("transforms.simplify", "AnfFoldPass"),
        "anf-erase-state": _lazy("transforms.monads", "AnfEraseStatePass"),
        "anf-freeze": _lazy("transforms.simplify", "AnfFreezePass"),
        "anf-infer": _lazy("transforms.infer", "AnfInferPass"),
        "anf-thread-state": _lazy("transforms.monads", "AnfThreadStatePass"),
        "anf-to-mindspore": _lazy(
            "transforms.export.mindspore.backend", "AnfToMindsporePass"
        ),
        "anf-inline": _lazy("transforms.simplify", "AnfInlinePass"),
        "anf-simplify": _lazy("transforms.simplify", "AnfSimplifyPass"),
        "anf-sink": _lazy("transforms.simplify", "AnfSinkPass"),
        "anf-upgrade": _lazy("transforms.export.upgrade", "AnfUpgradePass"),
        "anf-validate": _lazy("transforms.validate", "AnfValidatePass"),
        "convert-anf-to-linalg": _lazy(
            "transforms.export.linalg", "ConvertAnfToLinalgPass"
        ),
        "convert-to-anf": _lazy("transforms.lowering", "ConvertToAnfPass"),
    },
)
