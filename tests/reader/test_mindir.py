"""What the `.mindir` reader makes of good files, and says about bad ones."""

import random
import re
from io import BytesIO

import numpy as np
import pytest
from xdsl.context import Context

from support.counting import kernel_count
from support.mlir import run_passes, show
from support.models import (
    EXAMPLE,
    WEIGHT,
    model_of,
    saved,
    scale_model,
    through_mindir,
)
from xdsl_anf.dialect import entry_of
from xdsl_anf.evaluator import run
from xdsl_anf.formats.mindir.schema import GraphProto
from xdsl_anf.reader.mindir import MindirFrontend, read_mindir
from xdsl_anf.reader.source import ReadError

X = np.array([3, 5], np.float32)


def refuses(path, cause):
    with pytest.raises(ReadError, match=f"^{re.escape(str(path))}: .*{cause}"):
        read_mindir(path)


def test_weights_are_the_defaults_of_the_last_parameters(tmp_path):
    module = read_mindir(saved(scale_model(), tmp_path))
    assert '%w: !anf.ref<tensor<2xf32>, "w", parameter>)' in show(module)
    assert run(module, [X]).value.tolist() == [3, 10]


def test_passes_share_the_bytes_of_weights():
    module = read_mindir(EXAMPLE)
    data = entry_of(module).weights[0].data
    run_passes(module, "anf-dce,canonicalize,cse,anf-validate")
    assert entry_of(module).weights[0].data is data


def test_the_compilers_marks_on_nodes_do_not_block_cse(tmp_path):
    model = scale_model()
    twin = model.graph.node.add()
    twin.CopyFrom(model.graph.node[2])
    twin.output[0], twin.doc_string = b"twin", b"the same again"
    twin.primal_attr.add(name=b"unique_id", type=8, s=b"7")
    twin.node_attr.add(name=b"checkpoint", type=9, i=1)
    model.graph.output.add(name=b"twin")
    module = read_mindir(saved(model, tmp_path))
    assert kernel_count(module) == 2
    assert kernel_count(run_passes(module, "cse")) == 1
    assert len(run(module, [X]).outputs) == 2


def test_a_free_variable_becomes_a_capture(tmp_path):
    model = model_of("""
        graph {
          name: "f" input { name: "x" } output { name: "y" }
          node { output: "y" op_type: "REF::g" }
        }
        functions {
          name: "g" output { name: "z" } node { output: "z" op_type: "Neg" input: "x" }
        }""")
    module = read_mindir(saved(model, tmp_path))
    assert "anf.closure @g[%x]" in show(module)
    assert run(through_mindir(module, tmp_path), [X]).value.tolist() == [-3, -5]


@pytest.mark.parametrize(
    ("attribute", "text"),
    [
        ('ref_attr_name: "scalar:value0" type: 9 i: 1', "true"),
        ('ref_attr_name: "scalar:Tuple[],"', "()"),
        (
            'ref_attr_name: "scalar:Tuple[value1,List[value2,value3,],]," type: 7'
            " ints: [1, 2, 3]",
            "(1, [2, 3])",
        ),
        ('ref_attr_name: "type:value0" tensors { data_type: 10 }', "f16"),
        (
            r'ref_attr_name: "tensor:value0" tensors { data_type: 3 raw_data: "\7" }',
            "#anf.tensor<7 : tensor<i8>>",
        ),
        ('ref_attr_name: "none"', "#anf.none"),
        ('ref_attr_name: "Monad:IOMonad"', "#anf.io"),
        ("type: 13 i: -1", "18446744073709551615 : ui64"),
        (
            'type: 22 values { name: "k" values { type: 7 ints: 4 } }',
            '#anf.dict<("k"), (4)>',
        ),
        ('type: 34 s: "x"', '#anf.opaque<"mindir:KgF4gAEi">'),
    ],
)
def test_a_constant_of_any_version(attribute, text, tmp_path):
    model = model_of(f"""graph {{
        name: "f" output {{ name: "k" }}
        node {{ output: "k" op_type: "Constant" attribute {{ {attribute} }} }}
    }}""")
    module = read_mindir(saved(model, tmp_path))
    assert f"anf.constant {text}\n" in show(module)
    assert show(through_mindir(module, tmp_path)) == show(module)


def test_every_truncation_is_refused_or_loses_nothing_but_the_version(tmp_path):
    content = scale_model().SerializeToString()
    path = tmp_path / "model.mindir"
    for size in set(range(1, len(content))) - {len(content) - 2}:
        path.write_bytes(content[:size])
        refuses(path, "truncated")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (random.Random(0).randbytes(500), "may be encrypted"),
        (b"# IR entry: @f\n", "not a MindIR model"),
        (b"PK\3\4" + bytes(60), "not a MindIR model"),
        (b"\x08\x08\x12\x07pytorch\x3a\x03\x12\x01g", "not a MindIR model"),
    ],
    ids=["empty", "random", "text", "zip", "onnx"],
)
def test_a_foreign_file(content, cause, tmp_path):
    (path := tmp_path / "model.mindir").write_bytes(content)
    refuses(path, cause)


@pytest.mark.parametrize(
    "transfer",
    [
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content + b"\n",
        lambda content: content.decode(errors="replace").encode(),
    ],
    ids=["crlf", "bom", "newline", "recoded"],
)
def test_a_model_that_was_handled_as_text_is_refused(transfer, tmp_path):
    (path := tmp_path / "model.mindir").write_bytes(transfer(EXAMPLE.read_bytes()))
    refuses(path, "truncated")


def _nest(attribute, depth):
    for _ in range(depth):
        attribute.type = 20
        attribute = attribute.values.add()


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda m: setattr(m, "little_endian", False), "big-endian"),
        (lambda m: m.graph.node[2].input.append(b"z"), "net:y:2: z is not defined"),
        (lambda m: m.graph.node.append(m.graph.node[0]), "has this name too"),
        (lambda m: m.graph.ClearField("output"), "graph net: it has no output"),
        (lambda m: m.graph.node[0].ClearField("attribute"), "has no value"),
        (lambda m: m.graph.node[1].output.append(b"z"), "has 2 outputs"),
        (lambda m: _nest(m.graph.node[0].attribute[0], 70), "nests deeper"),
        (
            lambda m: setattr(m.graph.parameter[0], "raw_data", bytes(4)),
            "weight net:w: .* takes 8 bytes, but has 4",
        ),
    ],
)
def test_a_malformed_model(damage, cause, tmp_path):
    damage(model := scale_model())
    refuses(saved(model, tmp_path), cause)


DATA = b"\1".ljust(64, b"\0") + WEIGHT.tobytes()


def external_model(folder, location, offset=64):
    folder.mkdir(exist_ok=True)
    model = scale_model()
    weight = model.graph.parameter[0]
    weight.ClearField("raw_data")
    where = weight.external_data
    where.location, where.offset, where.length = location.encode(), offset, 8
    return saved(model, folder)


@pytest.mark.parametrize("location", ["v/data_0", "v\\data_0", "./v/../v/data_0"])
def test_external_data(location, tmp_path):
    (tmp_path / "v").mkdir()
    (tmp_path / "v" / "data_0").write_bytes(DATA)
    module = read_mindir(external_model(tmp_path, location))
    assert run(module, [X]).value.tolist() == [3, 10]


@pytest.mark.parametrize(
    "location", ["../outside", "..\\outside", "{}/outside", "link", "up/outside"]
)
def test_a_location_outside_the_folder_is_refused(location, tmp_path):
    (tmp_path / "outside").write_bytes(DATA)
    path = external_model(tmp_path / "model", location.format(tmp_path))
    (path.parent / "link").symlink_to(tmp_path / "outside")
    (path.parent / "up").symlink_to(tmp_path)
    refuses(path, "leads out of the model's folder")


@pytest.mark.parametrize(
    ("location", "offset", "content", "cause"),
    [
        ("other", 64, DATA, "other is missing"),
        ("da\0ta", 64, DATA, "is not a path"),
        ("data", 64, DATA[:-1], "data is truncated"),
        ("data", -8, DATA, "data is truncated"),
        ("data", 64, b"\xd8" + DATA[1:], "may be encrypted"),
    ],
    ids=["missing", "nul", "short", "negative", "unmarked"],
)
def test_bad_external_data(location, offset, content, cause, tmp_path):
    (tmp_path / "data").write_bytes(content)
    refuses(external_model(tmp_path, location, offset), cause)


def test_the_split_model_of_early_versions(tmp_path):
    model = scale_model()
    (tmp_path / "net_variables").mkdir()
    saved(GraphProto(parameter=model.graph.parameter), tmp_path, "net_variables/data_0")
    model.graph.ClearField("parameter")
    module = read_mindir(saved(model, tmp_path, "net_graph.mindir"))
    assert run(module, [X]).value.tolist() == [3, 10]


def test_a_stream_can_hold_a_whole_model_but_no_external_data(tmp_path):
    def parse(path):
        return MindirFrontend().parse(Context(), BytesIO(path.read_bytes()), "<stdin>")

    assert show(parse(EXAMPLE)) == show(read_mindir(EXAMPLE))
    with pytest.raises(ReadError, match="must be read from its file"):
        parse(external_model(tmp_path, "data"))
