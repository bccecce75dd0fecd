"""Real exports: they load, validate, run, shrink, and survive being written."""

import pytest

from support.corpus import CORPUS, needs_corpus, over_corpus
from support.counting import kernel_count
from support.mlir import run_passes, show, through_text
from support.models import message_in, through_mindir, written
from support.running import check_case
from xdsl_anf.reader.mindir import read_mindir

models = over_corpus("mindir/*/model.mindir")


def _applications(model):
    return [
        (graph.name, node.output[0])
        for graph in (model.graph, *model.functions)
        for node in graph.node
        if node.op_type != b"Constant"
    ]


@models
def test_a_model_is_valid_and_gives_its_result(path, tmp_path):
    module = run_passes(read_mindir(path), "anf-validate")
    check_case(module, path.parent)
    check_case(through_mindir(module, tmp_path), path.parent)
    module = run_passes(through_text(module), "anf-dce,anf-validate")
    check_case(module, path.parent)
    check_case(through_mindir(module, tmp_path), path.parent)


@over_corpus("mindir/*/model.mindir", "wild/*.mindir")
def test_a_model_is_written_as_it_was_read(path, tmp_path):
    module = read_mindir(path)
    before = show(module, locations=True)
    copy = written(module, tmp_path)
    assert show(module, locations=True) == before
    assert show(read_mindir(copy), locations=True) == before
    assert _applications(message_in(copy)) == _applications(message_in(path))


@over_corpus("wild/*.mindir")
def test_an_old_export_is_fully_understood(path):
    module = run_passes(through_text(read_mindir(path)), "anf-validate")
    text = show(module)
    assert "opaque" not in text
    assert "anf.unknown" not in text
    assert kernel_count(run_passes(module, "anf-dce")) > 0


@needs_corpus
@pytest.mark.parametrize(
    ("case", "before", "after"),
    [
        ("dead_tuple_loop", 6, 4),
        ("dead_tuple_recursion", 9, 4),
        ("mlp_train", 18, 18),
    ],
)
def test_the_work_that_mindspore_leaves_is_removed(case, before, after):
    module = read_mindir(CORPUS / "mindir" / case / "model.mindir")
    assert kernel_count(module) == before
    assert kernel_count(run_passes(module, "anf-dce")) == after
