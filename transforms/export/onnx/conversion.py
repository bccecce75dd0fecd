"""The steps of the conversion, and the inputs and outputs of the model."""

import logging
from collections import Counter
from collections.abc import Iterator

import numpy as np
from xdsl.dialects import func
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import BlockArgument, SSAValue
from xdsl.pattern_rewriter import PatternRewriteWalker

from ....dialect import GraphOp
from ....dialect.collector import paused_gc
from ....dialect.dtypes import DTYPE_BY_TYPE
from ....dialect.faults import Fault, FaultError
from ....dialect.layers import Layers
from ....dialect.module import copy_of, entry_of
from ....dialect.weights import weight_name
from ....evaluator.primitives.assignments import assign
from ....evaluator.primitives.matching import Match
from ....evaluator.running.inputs import default_inputs, find_entry
from ....evaluator.values import FLOAT32, DType
from ....formats.onnx import DEFAULT_OPSET, OPSETS, UPDATED
from ...lowering.func import source_signature
from ...simplify import AnfSimplifyPass
from ..bitcasts import ExpandBitcast
from ..prepare import prepare
from ..structure import Function, Sources, structure
from .application import placeholder
from .builder import OnnxBuilder
from .finishing import constants_of, erase_unused, name_all
from .graph import Graph, Model, NoOnnxFormError, Value
from .pooled_nans import KeepPooledNaN
from .translation import Translation, can_translate, outputs

_log = logging.getLogger(__name__)

_SIMPLIFY = AnfSimplifyPass(max_growth=1 << 20, max_elements=1 << 20)
"""ONNX has no calls, and a runtime would fold the constants when it loads the model."""


@paused_gc()
def convert_to_onnx(module: ModuleOp, opset: int = DEFAULT_OPSET) -> Model:
    """The model of the entry of `module`, which is not changed.

    Raises `FaultError` with all that cannot be exported.
    """
    if opset not in OPSETS:
        raise ValueError(f"the opset must be from {OPSETS[0]} to {OPSETS[-1]}")

    def takes(match: Match) -> bool:
        return match.definition is assign or can_translate(match, opset)

    module = _entry_alone(module)
    PatternRewriteWalker(ExpandBitcast()).rewrite_module(module)
    if source_signature(find_entry(module, None)) is not None:
        walker = PatternRewriteWalker(KeepPooledNaN(), apply_recursively=False)
        walker.rewrite_module(module)
    faults = prepare(module, takes, _SIMPLIFY)
    structured = structure(module)
    faults += structured.faults
    sources, layers = Sources(module), Layers()
    graphs: list[Graph] = []
    with np.errstate(all="ignore"):
        # Further functions are recursive, and only good for finding further faults.
        for function in structured.functions:
            g = OnnxBuilder(Graph(function.graph.graph_name or "main"), opset)
            translation = Translation(g, lambda op: layers.of(sources.of(op)))
            faults += _build(g, function, translation, is_entry=not graphs)
            refused = {fault.place for fault in faults}
            found = (Fault(why, sources.of(op)) for op, why in translation.refusals)
            faults += [fault for fault in found if fault.place not in refused]
            graphs.append(g.graph)
    if faults:
        raise FaultError(faults)
    return _finished(graphs[0], structured.functions[0], opset)


def _entry_alone(module: ModuleOp) -> ModuleOp:
    """A copy in which no other graph is a root."""
    find_entry(module, None)
    copy = copy_of(module)
    entry = entry_of(copy)
    for graph in copy.ops:
        if isinstance(graph, GraphOp) and graph is not entry:
            graph.sym_visibility = StringAttr("private")
    return copy


def _build(
    g: OnnxBuilder, function: Function, translation: Translation, *, is_entry: bool
) -> list[Fault]:
    """Fills the graph. The faults are those of its inputs and outputs."""
    graph, body, faults = g.graph, function.op.body.block, list[Fault]()
    if not isinstance(body.last_op, func.ReturnOp):
        return []
    names = _input_names(function.parameters)
    arguments: list[Value] = []
    for parameter, argument, name in zip(
        function.parameters, body.args, names, strict=True
    ):
        try:
            like = placeholder(argument.type)
        except NoOnnxFormError as reason:
            return [Fault(str(reason), parameter)]
        graph.inputs.append(Value(_outer_dtype(like.dtype), like.shape, name=name))
        arguments.append(g.cast(graph.inputs[-1], like.dtype))
        if is_entry and like.shape is None:
            faults.append(Fault("ONNX needs the rank of each input", parameter))
    results = translation.function(body, arguments)
    if faults or translation.refusals or not is_entry:
        return faults
    pairs = zip(results, body.last_op.operands, strict=False)
    results = [_result(g, value, source) for value, source in pairs]
    graph.outputs = outputs(g, results, results)
    written = [graph.inputs[index].name + UPDATED for index in function.written]
    own = [f"out{index}" for index in range(len(results) - len(written))]
    for value, name in zip(graph.outputs, own + written, strict=False):
        value.name = name
        if value.shape is None:
            message = f"ONNX needs the rank of each output, and {name} has no fixed one"
            faults.append(Fault(message, function.graph.return_op))
    if not body.last_op.operands:
        faults.append(Fault("it gives no tensor and no number", function.graph))
    return faults


def _outer_dtype(dtype: DType) -> DType:
    """NumPy has no BFloat16, so a caller in Python could neither give nor take one."""
    return FLOAT32 if dtype.kind == "V" else dtype


def _result(g: OnnxBuilder, value: Value, source: SSAValue) -> Value:
    """MindSpore returns a scalar of any width as a Python number, of 64 bits."""
    if source.type not in DTYPE_BY_TYPE:
        return g.cast(value, _outer_dtype(value.dtype))
    return g.cast(value, np.asarray(np.zeros((), value.dtype).item()).dtype)


def _input_names(parameters: list[BlockArgument]) -> Iterator[str]:
    """The parts of a tuple `pair` are `pair.0`, `pair.1`, and so on."""
    parts, seen = Counter(parameters), Counter[BlockArgument]()
    for parameter in parameters:
        name = weight_name(parameter) or parameter.name_hint or f"arg{parameter.index}"
        yield name if parts[parameter] == 1 else f"{name}.{seen[parameter]}"
        seen[parameter] += 1


def _finished(graph: Graph, function: Function, opset: int) -> Model:
    erase_unused(graph)
    name_all(graph)
    defaults = default_inputs(function.graph)
    if lacking := len(function.graph.weights) - len(defaults):
        _log.warning(
            "the file has no data for %d of its weights, so the model takes them as"
            " inputs; `anf opt --weights` fills them in",
            lacking,
        )
    initializers = {
        value: np.asarray(defaults[parameter.index], value.dtype)
        for value, parameter in zip(graph.inputs, function.parameters, strict=True)
        if parameter.index in defaults
    }
    initializers |= {value: np.asarray(value.array) for value in constants_of(graph)}
    return Model(graph, opset, initializers)
