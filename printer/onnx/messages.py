"""The protobuf messages of a converted model, but for the data of its tensors."""

from importlib.metadata import version
from typing import Any, cast

import numpy as np
import onnx
from onnx import helper

from ...dialect import Fault, FaultError
from ...evaluator.values import DType
from ...transforms.export.onnx.graph import Graph, Model, Node, Value

_PRODUCER = "xdsl-anf"


def model_message(model: Model) -> onnx.ModelProto:
    """It has the oldest IR version that its opset allows, for older runtimes."""
    if model.opset > onnx.defs.onnx_opset_version():
        raise FaultError(Fault(f"onnx {onnx.__version__} has no opset {model.opset}"))
    opsets = [helper.make_opsetid("", model.opset)]
    message = onnx.ModelProto(
        ir_version=helper.find_min_ir_version_for(opsets),
        opset_import=opsets,
        producer_name=_PRODUCER,
        producer_version=version(_PRODUCER),
    )
    _fill_graph(message.graph, model.graph, is_main=True)
    for value, array in model.initializers.items():
        element = _element_type(array.dtype)
        message.graph.initializer.add(
            name=value.name, data_type=element, dims=array.shape
        )
    return message


def _element_type(dtype: DType) -> int:
    if dtype.name == "bfloat16":
        return onnx.TensorProto.BFLOAT16
    return helper.np_dtype_to_tensor_dtype(dtype)


def _fill_graph(message: onnx.GraphProto, graph: Graph, *, is_main: bool) -> None:
    message.name = graph.name
    message.input.extend(_value_info(value, is_main) for value in graph.inputs)
    message.output.extend(_value_info(value, is_main) for value in graph.outputs)
    for node in graph.nodes:
        _fill_node(message.node.add(), node)


def _value_info(value: Value, is_main: bool) -> onnx.ValueInfoProto:
    """Each open size has its own symbol, since one symbol would promise equal sizes."""

    def dimension(axis: int, size: int) -> int | str | None:
        return size if size >= 0 else f"{value.name}_dim{axis}" if is_main else None

    shape = None
    if value.shape is not None:
        shape = [dimension(axis, size) for axis, size in enumerate(value.shape)]
    return helper.make_tensor_value_info(value.name, _element_type(value.dtype), shape)


def _fill_node(message: onnx.NodeProto, node: Node) -> None:
    message.op_type, message.name = node.operator, node.name
    message.input.extend("" if value is None else value.name for value in node.inputs)
    message.output.extend(value.name for value in node.outputs)
    for name, value in node.attributes.items():
        if isinstance(value, Graph):
            attribute = message.attribute.add(name=name, type=onnx.AttributeProto.GRAPH)
            _fill_graph(attribute.g, value, is_main=False)
        else:
            message.attribute.append(helper.make_attribute(name, _plain(value)))


def _plain(value: Any) -> Any:
    if isinstance(value, bool):
        return int(value)
    return _element_type(cast(DType, value)) if isinstance(value, np.dtype) else value
