"""What the `.mindir` writer keeps, rewrites and refuses."""

import numpy as np
import pytest

from support.mlir import parse, run_passes, show, through_text
from support.models import (
    EXAMPLE,
    WEIGHT,
    message_in,
    saved,
    scale_model,
    through_mindir,
    written,
)
from support.shapes import INPUTS, over_shapes
from xdsl_anf.dialect import FaultError, entry_of
from xdsl_anf.evaluator import run
from xdsl_anf.formats.mindir.schema import Kind
from xdsl_anf.printer.mindir import output, write_mindir
from xdsl_anf.reader.mindir import read_mindir

UNKNOWN_FIELD = b"\xfa\x07\x05later"  # number 127, a string


def _observed(module, inputs):
    result = run(module, inputs)
    arrays = [*result.outputs, *(weight.value for weight in result.changed)]
    return [array.tolist() for array in arrays]


@over_shapes
def test_the_rewrites_for_mindspore_keep_the_meaning(text, tmp_path):
    module = parse(text)
    before = show(module, locations=True)
    copy = through_mindir(module, tmp_path)
    assert show(module, locations=True) == before
    assert "[%" not in show(copy)
    for inputs in INPUTS:
        assert _observed(copy, inputs) == _observed(module, inputs)


def test_empty_values_are_filled_between_graphs_but_not_in_the_result(tmp_path):
    module = parse("""
        !empty = tuple<none, !anf.list<tuple<>>>
        anf.graph @main() {
          %f = anf.closure @f : !anf.func
          %r = anf.call %f() : !empty
          anf.return %r
        }
        anf.graph private @f() {
          %k = anf.constant (#anf.none, [()])
          anf.return %k
        }""")
    copy = through_mindir(module, tmp_path)
    assert run(copy, entry="f").value == (0, [(0,)])
    assert run(copy).value == (None, [()])


def test_a_model_is_written_field_for_field(tmp_path):
    path = saved(scale_model(), tmp_path)
    assert message_in(written(read_mindir(path), tmp_path)) == scale_model()


def test_unknown_fields_survive_passes_and_mlir_text(tmp_path):
    model = scale_model()
    graph = model.graph
    constant, _, product = graph.node
    product.doc_string = b"a remark"
    product.node_attr.add(name=b"recompute", type=9, i=1)
    product.primal_attr.add(name=b"unique_id", type=8, s=b"7")
    attribute = model.primitives[1].attribute.add(name=b"k", type=7, i=1)
    for message in (
        *(model, graph, graph.attribute[0], graph.parameter[0], graph.output[0]),
        *(graph.input[0], graph.input[0].tensor[0], model.primitives[1], attribute),
        *(constant, constant.attribute[0], product, product.attribute[0].tensors[0]),
    ):
        message.MergeFromString(UNKNOWN_FIELD)
    module = through_text(run_passes(read_mindir(saved(model, tmp_path)), "anf-dce"))
    assert message_in(written(module, tmp_path)) == model


def test_what_was_kept_gives_way_to_a_changed_type(tmp_path):
    model = scale_model()
    model.graph.node[2].attribute[0].MergeFromString(UNKNOWN_FIELD)
    model.graph.output[0].MergeFromString(UNKNOWN_FIELD)
    text = show(read_mindir(saved(model, tmp_path)))
    text = text.replace("} : tensor<2xf32>", "} : tensor<?xf32>")
    graph = message_in(written(parse(text), tmp_path)).graph
    assert graph.node[2].attribute[0].tensors[0].dims == [-1]
    assert graph.output[0].tensor[0].dims == [-1]
    assert UNKNOWN_FIELD in graph.output[0].SerializeToString()


@pytest.mark.parametrize(
    "change",
    [
        lambda graph: setattr(graph.parameter[0], "compression_type", 3),
        lambda graph: setattr(graph.parameter[0], "data_type", 18),
        lambda graph: graph.parameter[0].ClearField("raw_data"),
        lambda graph: graph.node[2].input.append(
            graph.map_parameter.add(name=b"net:table").name
        ),
        lambda graph: setattr(graph.node[1].attribute[0], "type", 30),
    ],
    ids=["compressed", "int4", "no data", "map parameter", "sparse type"],
)
def test_what_cannot_be_run_is_still_carried(change, tmp_path):
    change((model := scale_model()).graph)
    module = through_text(read_mindir(saved(model, tmp_path)))
    assert message_in(written(module, tmp_path)) == model


def test_function_types_name_only_what_is_left_after_elimination(tmp_path):
    model = message_in(written(run_passes(read_mindir(EXAMPLE), "anf-dce"), tmp_path))
    graphs = (model.graph, *model.functions)
    nodes = [node for graph in graphs for node in graph.node]
    known = {
        Kind.GRAPH_CLOSURE: {graph.name for graph in graphs},
        Kind.PARTIAL_CLOSURE: {n.name for n in nodes if b"Partial" in n.op_type},
    }
    shapes = [a for node in nodes for a in node.attribute if a.name == b"shape"]
    named = [part for shape in shapes for part in (shape, *shape.values) if part.s]
    assert named
    assert all(part.s in known[part.type] for part in named)


def test_splats_are_expanded(tmp_path):
    module = parse("""
        anf.graph @f(%w) attributes {
            defaults = #anf.tuple<#anf.tensor<7 : tensor<3xi8>>>} {
          %k = anf.constant #anf.tensor<2 : tensor<2x2xi8>>
          anf.return %k
        }""")
    graph = message_in(written(module, tmp_path)).graph
    assert graph.parameter[0].raw_data == b"\7\7\7"
    assert graph.node[0].attribute[0].tensors[0].raw_data == b"\2\2\2\2"


def test_names_are_made_unique(tmp_path):
    module = parse("""
        anf.graph @f(%a loc("x"), %b loc("x")) {
          %0 = anf.primitive "Sub"(%a, %b) loc("y|1")
          %1 = anf.primitive "Sub"(%0, %b) loc("y|1")
          anf.return %1
        }""")
    inputs = [np.array(9), np.array(2)]
    assert run(through_mindir(module, tmp_path), inputs).value == 5


def test_all_that_cannot_be_written_is_named_and_no_file_changes(tmp_path):
    module = parse("""
        anf.graph @f(%x, %w loc("w")) attributes {
            defaults = #anf.tuple<#anf.tensor<? : tensor<3xf32>>>} {
          %k = anf.constant #anf.tensor<? : tensor<40xf32>>
          %a = anf.primitive "Add"(%x, %k)
          %b = anf.ambiguous "grads"(%a, %x)
          %g = anf.closure @absent
          %c = anf.call %g(%b, %w)
          %s = anf.constant #anf.slice<1, 2, 3>
          %huge = anf.constant #anf.tensor<0 : tensor<1000000x1000000xi8>>
          %d = anf.primitive "Odd"(%c, %s, %huge) [how = #anf.opaque<"What">]
          anf.return %d
        }
        anf.graph private @absent""")
    (path := tmp_path / "out.mindir").write_bytes(b"old")
    with pytest.raises(FaultError) as error:
        write_mindir(module, path)
    expected = [
        ("tensor<3xf32> has no data", "(w)"),
        ("tensor<40xf32> has no data", "Add"),
        ("which grads", "ambiguous"),
        ("the body of absent", "call"),
        ("no value #anf.slice", "Odd"),
        ("does not fit", "Odd"),
        ("attribute how", "Odd"),
    ]
    for fault, (cause, place) in zip(error.value.faults, expected, strict=True):
        assert cause in fault.message
        assert place in str(fault).removeprefix(fault.message)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("builtin.module {}", "no graph"),
        ("func.func private @f()", "convert-to-anf"),
        (
            """anf.graph @f(%w) attributes {
                 defaults = #anf.tuple<#anf.tensor<0 : tensor<3000000000xi8>>>} {
               anf.return %w
            }""",
            "holds under 2 GiB",
        ),
    ],
    ids=["empty", "unlowered", "too large"],
)
def test_a_module_that_is_no_model(text, cause, tmp_path):
    with pytest.raises(FaultError, match=cause):
        written(parse(text), tmp_path, external=False)
    assert not list(tmp_path.iterdir())


def test_external_data_is_written_on_request_and_stays_external(tmp_path):
    path = written(read_mindir(saved(scale_model(), tmp_path)), tmp_path, external=True)
    data = tmp_path / "out.mindir.data"
    assert data.read_bytes()[0] == 1
    assert data.read_bytes()[64:] == WEIGHT.tobytes() + bytes(56)
    module = read_mindir(path)
    assert entry_of(module).weights[0].data == WEIGHT.tobytes()
    weight = message_in(written(module, tmp_path)).graph.parameter[0]
    assert weight.external_data.location == data.name.encode()
    assert not weight.HasField("raw_data")
    assert message_in(written(module, tmp_path, external=False)) == scale_model()


def test_a_model_and_its_data_can_move_together(tmp_path):
    (folder := tmp_path / "模型 1").mkdir()
    write_mindir(read_mindir(EXAMPLE), folder / "größe.mindir", external=True)
    moved = read_mindir(folder.rename(tmp_path / "moved") / "größe.mindir")
    assert entry_of(moved).weights == entry_of(read_mindir(EXAMPLE)).weights


@pytest.mark.parametrize(("threshold", "external"), [(63, True), (64, False)])
def test_large_weights_are_external(threshold, external, tmp_path, monkeypatch):
    monkeypatch.setattr(output, "EXTERNAL_THRESHOLD", threshold)
    written(read_mindir(EXAMPLE), tmp_path)
    assert (tmp_path / "out.mindir.data").exists() == external
