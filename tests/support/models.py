"""Small `.mindir` models for tests."""

import numpy as np
from google.protobuf import text_format

from support.corpus import ROOT
from xdsl_anf.formats.mindir.schema import ModelProto
from xdsl_anf.printer.mindir import write_mindir
from xdsl_anf.reader.mindir import read_mindir

EXAMPLE = ROOT / "examples" / "dead_tuple.mindir"

WEIGHT = np.array([1, 2], np.float32)

_SCALE = r"""
graph {
  name: "net"
  input { name: "net:x" tensor { dims: 2 data_type: 1 } }
  parameter {
    name: "net:w" ref_key: "w" dims: 2 data_type: 1 compression_type: 0
    raw_data: "\0\0\x80\x3f\0\0\0\x40"
  }
  node {
    name: "u" output: "u" op_type: "Constant" attribute { name: "value" type: 23 }
  }
  node {
    name: "net:v:1" output: "net:v:1" op_type: "REF::Load:1" input: ["net:w", "u"]
    attribute { name: "shape" type: 19 tensors { dims: 2 data_type: 1 } }
  }
  node {
    name: "net:y:2" output: "net:y:2" op_type: "REF::Mul:2" input: ["net:x", "net:v:1"]
    attribute { name: "shape" type: 19 tensors { dims: 2 data_type: 1 } }
    domain: "Default/Mul-op0"
  }
  output { name: "net:y:2" tensor { dims: 2 data_type: 1 } }
  attribute { name: "phase" type: 8 s: "export" }
}
little_endian: true
primitives { name: "Load:1" op_type: "Load" instance_name: "" prim_type: 1 }
primitives { name: "Mul:2" op_type: "Mul" instance_name: "" prim_type: 2 }
mind_ir_version: 3
"""


def model_of(text):
    """A model's message from protobuf's text format, with a header added."""
    header = 'ir_version: "1.1" producer_name: "MindSpore" model_version: "2.10.0"'
    return text_format.Parse(f"{header} {text}", ModelProto())


def scale_model():
    """`x * w`, as MindSpore exports it."""
    return model_of(_SCALE)


def saved(model, folder, name="model.mindir"):
    (path := folder / name).write_bytes(model.SerializeToString())
    return path


def written(module, folder, **options):
    write_mindir(module, path := folder / "out.mindir", **options)
    return path


def message_in(path):
    return ModelProto.FromString(path.read_bytes())


def through_mindir(module, folder):
    module = read_mindir(written(module, folder))
    module.verify()
    return module
