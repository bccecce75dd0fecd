"""Each definition agrees with MindSpore's own class and operator definition."""

import pytest

from support.mindspore_source import declarations, prim_funcs
from xdsl_anf.evaluator import lookup

DEFINED = [name for name in declarations() if getattr(lookup(name), "signature", None)]

NEVER_CHANGED = {"BatchNorm": {1, 2}, "InstanceNorm": {1, 2}}
"""Operands that MindSpore marks as written only to have them passed as Refs."""

NO_BEARING = {
    # They follow from the operands.
    "kernel_size": "Conv",
    "in_channel": "Conv",
    "out_channel": "Conv",
    "num_split": "SplitV",
    # They are spelled out in another attribute, which is the one that is read.
    "pad_list": "Conv",
    "pad": "AvgPool3D",
    "pads": "AvgPool3DGrad",
    # MindSpore's kernels compute the same whatever they are.
    "use_locking": "",
    "gradient_scale": "ApplyMomentum",
    "summarize": "Assert",
    "dtype": "DynamicShape",
    # It matters only for a band of several diagonals, which is refused.
    "align": "MatrixSetDiagV3",
}
"""Options that no result depends on, with the start of their primitives' names."""

SPELLINGS = {
    "kernel_size": "ksize",
    "data_format": "format",
    "shifts": "shift",
    "dims": "axis",
    "dim": "axis",
}
"""The attribute that holds an option, where it has another name."""


def test_the_source_was_understood():
    assert len(declarations()) > 1400
    assert len(prim_funcs()) > 900
    assert len(DEFINED) > 500
    assert declarations()["Adam"].writes == (0, 1, 2)


def test_every_written_operand_is_known():
    wrong = {}
    for name, declared in declarations().items():
        if marked := set(declared.writes) - NEVER_CHANGED.get(name, set()):
            ours = lookup(name)
            if ours is None or {*ours.writes, *ours.may_write} != marked:
                wrong[name] = sorted(marked)
    assert wrong == {}


def test_every_effect_is_known():
    def is_known(ours, effects):
        if "hidden" in effects and ours.name != "Push":
            return ours.random
        return ours.effect or ours.view or ours.writes_if

    assert [
        name
        for name, declared in declarations().items()
        if declared.effects
        and not (lookup(name) and is_known(lookup(name), declared.effects))
    ] == []


def test_whatever_takes_a_seed_is_random():
    assert [
        name
        for name, declared in declarations().items()
        if {"seed", "Seed0"} & {*declared.options, *(declared.inputs or ())}
        and not name.endswith("Grad")
        and not (lookup(name) and lookup(name).random)
    ] == []


@pytest.mark.parametrize("name", DEFINED)
def test_the_form_is_that_of_mindspore(name):
    ours, declared = lookup(name), declarations()[name]
    if name == ours.name:
        assert ours.is_prim_func == (name in prim_funcs())
    if name in prim_funcs() and declared.inputs and not ours.signature.variadic:
        operands = len(declared.inputs) + len(declared.options)
        parameters = len(ours.signature.positional)
        assert parameters == operands if name == ours.name else parameters >= operands


@pytest.mark.parametrize("name", [name for name in DEFINED if lookup(name).kernel])
def test_each_option_is_honoured_or_refused(name):
    ours = lookup(name)
    known = {*ours.signature.fixed}
    for parameter in ours.signature.parameters:
        known |= {parameter.name, *parameter.attributes}
    assert [
        option
        for option in declarations()[name].options
        if not {option, SPELLINGS.get(option)} & known
        and not name.startswith(NO_BEARING.get(option, "?"))
    ] == []
