"""Our schema and our files against MindSpore's own."""

import runpy
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

from support.comparing import assert_runs_alike, assert_same
from support.mlir import through_text
from support.models import EXAMPLE, written
from support.real_mindspore import export_program, run_model
from xdsl_anf.formats.mindir.schema import ModelProto
from xdsl_anf.reader.mindir import read_mindir
from xdsl_anf.reader.source import ReadError

SOURCE = EXAMPLE.with_suffix(".py")
INPUTS = [np.ones((2, 4), np.float32), np.array(2, np.int32)]


@pytest.fixture(scope="module")
def their_model():
    """MindSpore's class for a model, without importing MindSpore."""
    package = Path(find_spec("mindspore").origin).parent
    return runpy.run_path(str(package / "train/mind_ir_pb2.py"))["ModelProto"]


def test_each_of_our_fields_is_theirs(their_model):
    pairs = [(ModelProto.DESCRIPTOR, their_model.DESCRIPTOR)]
    for ours, theirs in pairs:
        for field in ours.fields:
            if field.name == "fingerprint":  # Our own, which they must skip.
                assert field.number not in theirs.fields_by_number
                continue
            other = theirs.fields_by_number[field.number]
            alike = {
                other.TYPE_STRING: field.TYPE_BYTES,
                other.TYPE_ENUM: field.TYPE_INT32,
            }
            assert (field.name, field.is_repeated) == (other.name, other.is_repeated)
            assert field.type == alike.get(other.type, other.type)
            inner = (field.message_type, other.message_type)
            if field.message_type is not None and inner not in pairs:
                pairs.append(inner)
    assert len(pairs) == 10


def test_the_fields_that_we_do_not_model_survive(their_model, tmp_path):
    model = their_model.FromString(EXAMPLE.read_bytes())
    model.user_info["owner"] = model.graph.doc_string = "größe"
    model.preprocessor.op.add(op_type="Map", offload=True)
    model.parallel.layout.add(name="weight", tensor_map_int=[0, -1])
    model.graph.parameter[0].quant_params.add(quant_algo_name="linear")
    (path := tmp_path / "model.mindir").write_bytes(model.SerializeToString())
    out = written(through_text(read_mindir(path)), tmp_path)
    copy = their_model.FromString(out.read_bytes())
    assert copy.user_info["owner"] == copy.graph.doc_string == "größe"
    assert (copy.preprocessor, copy.parallel) == (model.preprocessor, model.parallel)
    assert copy.graph.parameter == model.graph.parameter


def test_mindspore_loads_our_external_data(tmp_path):
    path = written(read_mindir(EXAMPLE), tmp_path, external=True)
    assert (tmp_path / "out.mindir.data").exists()
    assert_same(run_model(path, INPUTS), run_model(EXAMPLE, INPUTS))


def test_we_load_its_external_data(tmp_path):
    export_program(SOURCE, "example", tmp_path, split=True)
    assert (tmp_path / "model_variables/data_0").exists()
    module = read_mindir(tmp_path / "model_graph.mindir")
    assert_runs_alike(module, INPUTS, tmp_path)
    assert_same(run_model(tmp_path / "out.mindir", INPUTS), run_model(EXAMPLE, INPUTS))


@pytest.mark.parametrize("mode", ["AES-GCM", "AES-CBC"])
def test_an_encrypted_model_is_called_that(mode, tmp_path):
    export_program(
        SOURCE, "example", tmp_path, enc_key=b"0123456789abcdef", enc_mode=mode
    )
    with pytest.raises(ReadError, match="may be encrypted"):
        read_mindir(tmp_path / "model.mindir")
