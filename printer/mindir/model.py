"""From a module to a model's message."""

from collections.abc import Generator
from contextlib import contextmanager
from importlib.metadata import version
from typing import NamedTuple, cast

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, BlockArgument, Operation, SSAValue

from ...dialect import (
    FUNC,
    AmbiguousOp,
    ApplyOp,
    ClosureOp,
    ConstantOp,
    Fault,
    FaultError,
    GraphOp,
    OpaqueAttr,
    PartialOp,
    PrimitiveAttr,
    Provenance,
    RefType,
    SwitchOp,
    TensorAttr,
    entry_of,
)
from ...dialect.collector import paused_gc
from ...dialect.module import copy_of
from ...dialect.sources import Place
from ...dialect.weights import weight_of
from ...formats.mindir import kept, legacy
from ...formats.mindir.attributes import decode_value, encode_entry, encode_value
from ...formats.mindir.kept import without
from ...formats.mindir.names import join_name
from ...formats.mindir.schema import (
    CONSTANT,
    PRIMITIVE_FUNCTION,
    PRODUCER,
    REFERENCE,
    AttributeProto,
    FormatError,
    GraphProto,
    Kind,
    ModelProto,
    NodeProto,
    Proto,
    TensorProto,
    ValueInfoProto,
    to_bytes,
    to_text,
)
from ...formats.mindir.tensors import encode_tensor_type, stored_bytes, stored_size
from ...formats.mindir.types import TypeDecoder, holds_function, set_info_type
from ...transforms.export.mindspore.backend import lower_for_backend
from ...transforms.export.mindspore.nested_form import NestedForm
from ..layout import Layout
from .tables import Tables

_OPERAND_FORM = 3
"""The `mind_ir_version` of a model whose primitives take their options as operands.
Given none, MindSpore turns the attributes of 1.x primitives into operands."""

_GIVE_WEIGHTS = "a dump holds no weights; give them, as in `anf opt --weights net.ckpt`"


class WeightMessage(NamedTuple):
    header: Proto
    """Its message, without the data."""
    data: TensorAttr | None


@paused_gc()
def build_model(module: ModuleOp) -> tuple[Proto, list[WeightMessage]]:
    """The message without the entry's weights, and those. Raises `FaultError`."""
    module = copy_of(module)
    lower_for_backend(module)
    layout = Layout(NestedForm(module))
    if not layout.graphs:
        raise FaultError(Fault("the module has no graph to write"))
    writer = _ModelWriter(layout)
    weights = writer.write()
    if writer.faults:
        raise FaultError(writer.faults)
    return writer.model, weights


class _ModelWriter:
    def __init__(self, layout: Layout) -> None:
        self.faults: list[Fault] = []
        self.model = ModelProto()
        self._layout = layout
        self._tables = Tables(self.model)
        self._claim = self._tables.names.claim
        self._graph_names = {
            graph.symbol: self._claim(graph.graph_name) for graph in layout.graphs
        }
        self._names: dict[SSAValue, bytes] = {}
        self._constants: dict[int, bytes] = {}
        self._functions: dict[SSAValue, Proto] = {}
        self._decoder = TypeDecoder()
        self._count = 0
        self._lacks_weights = False

    def write(self) -> list[WeightMessage]:
        model, entry = self.model, cast(GraphOp, entry_of(self._layout.module))
        weights = self._graph(entry, model.graph)
        for graph in self._layout.by_symbol.values():
            if graph is not entry and not graph.is_declaration:
                proto = model.functions.add()
                for header, tensor in self._graph(graph, proto):
                    if tensor is not None:
                        header.raw_data = bytes(stored_bytes(tensor))
                    proto.parameter.append(header)
        with self._at(None):
            model.MergeFrom(kept.kept(self._layout.module, ModelProto))
        if not model.HasField("producer_name"):
            model.ir_version, model.little_endian = b"1.1", True
            model.producer_name = PRODUCER
            model.model_version = version(PRODUCER.decode()).encode()
        if not model.HasField("mind_ir_version") and any(
            entry.prim_type == PRIMITIVE_FUNCTION for entry in model.primitives
        ):
            model.mind_ir_version = _OPERAND_FORM
        return weights

    @contextmanager
    def _at(self, place: Place | None) -> Generator[None]:
        """Turns a `FormatError` into a fault at `place`, and goes on."""
        try:
            yield
        except FormatError as error:
            self.faults.append(Fault(f"cannot be written as MindIR: {error}", place))

    def _graph(self, graph: GraphOp, proto: Proto) -> list[WeightMessage]:
        rest = GraphProto()
        with self._at(graph):
            rest = kept.kept(graph, GraphProto)
        proto.CopyFrom(without(rest, "attribute", "parameter"))
        proto.name = self._graph_names[graph.symbol]
        for table in proto.map_parameter:
            self._claim(to_text(table.name))
        flags = {flag.name: flag for flag in rest.attribute}
        for key, value in graph.flag_values.items():
            with self._at(graph):
                proto.attribute.append(encode_entry(key, value, flags))
        inputs = len(graph.arguments) - len(graph.weights)
        originals = {weight.ref_key: weight for weight in rest.parameter}
        weights: list[WeightMessage] = []
        for argument, tensor in zip(
            graph.arguments[inputs:], graph.weights, strict=True
        ):
            with self._at(argument):
                weights.append(self._weight(argument, tensor, proto, originals))
        for argument in graph.arguments[:inputs]:
            with self._at(argument):
                self._input(argument, proto)
        for op in graph.nodes():
            if self._layout.is_printed(op.results[0]):
                with self._at(op):
                    self._node(op, proto)
        end = graph.return_op
        with self._at(end):
            info = self._info(end.value, kept.kept(end, ValueInfoProto))
            info.name = self._name(end.value, proto)
            proto.output.append(info)
        return weights

    def _input(self, argument: BlockArgument, graph: Proto) -> None:
        provenance = Provenance.of(argument.location)
        label = provenance.name or argument.name_hint or f"arg{argument.index}"
        name = provenance.extra(kept.NAME) or join_name(label, to_text(graph.name))
        self._names[argument] = self._claim(name)
        rest = kept.unpack(ValueInfoProto, provenance.extra(kept.REST))
        info = self._info(argument, rest)
        info.name = self._names[argument]
        graph.input.append(info)

    def _weight(
        self,
        argument: BlockArgument,
        tensor: TensorAttr,
        graph: Proto,
        originals: dict[bytes, Proto],
    ) -> WeightMessage:
        provenance = Provenance.of(argument.location)
        key = argument.type.key.data if isinstance(argument.type, RefType) else ""
        label = key or provenance.name or argument.name_hint or f"arg{argument.index}"
        weight = weight_of(argument)
        shown = weight.label if weight is not None and weight.folded else label
        name = provenance.extra(kept.NAME) or join_name(shown, to_text(graph.name))
        self._names[argument] = self._claim(name)
        original = originals.get(to_bytes(label))
        header = TensorProto() if original is None else without(original)
        header.name, header.ref_key = self._names[argument], to_bytes(label)
        encode_tensor_type(tensor.type, header)
        if tensor.data is None:
            if original is None and not self._lacks_weights:
                self._lacks_weights = True
                cause = f"cannot be written as MindIR: this {tensor.type} has no data"
                self.faults.append(Fault(cause, argument, notes=(_GIVE_WEIGHTS,)))
            return WeightMessage(header, None)
        stored_size(tensor)  # It raises if the data does not fit.
        header.ClearField("raw_data")
        header.compression_type = 0
        return WeightMessage(header, tensor)

    def _info(self, value: SSAValue, original: Proto) -> Proto:
        """An input or output with no name: `original`, with the type of `value`."""
        if self._still_says(self._decoder.of_info(original), value.type):
            return original
        info = without(original, "tensor", "denotation", "attr_info")
        if (shape := self._shape(value)) is not None:
            set_info_type(info, value.type, shape)
        return info

    def _still_says(self, original: Attribute, type: Attribute) -> bool:
        """Whether the message that gave the type `original` is right for `type`."""
        return not holds_function(original) and (
            self._tables.type(original) == self._tables.type(type)
        )

    def _shape(self, value: SSAValue) -> Proto | None:
        if value.type != FUNC:
            return self._tables.type(value.type)
        return self._function(value) or self._tables.type(FUNC)

    def _function(self, value: SSAValue) -> Proto | None:
        """The function type that names what `value` is, if that is in plain sight."""
        if isinstance(owner := value.owner, ClosureOp):
            name = self._graph_names.get(owner.symbol, b"")
            return AttributeProto(type=Kind.GRAPH_CLOSURE, s=name)
        return self._functions.get(value)

    def _note_function(self, op: Operation, name: bytes) -> None:
        if isinstance(op, PartialOp) and isinstance(op.operands[0].owner, ClosureOp):
            self._functions[op.result] = AttributeProto(
                type=Kind.PARTIAL_CLOSURE, s=name
            )
        elif isinstance(op, SwitchOp):
            arms = [self._function(arm) for arm in op.operands[1:]]
            if all(arm is not None and not arm.values for arm in arms):
                self._functions[op.result] = AttributeProto(
                    type=Kind.UNION_CLOSURE, values=arms
                )

    def _node(self, op: Operation, graph: Proto) -> None:
        result = op.results[0]
        provenance = Provenance.of(op.location)
        self._count += 1
        number = self._count if provenance.number is None else provenance.number
        label = provenance.name or result.name_hint or "CNode"
        name = self._names[result] = self._claim(
            provenance.extra(kept.NAME) or join_name(label, to_text(graph.name), number)
        )
        inputs = [self._name(operand, graph) for operand in op.operands]
        if isinstance(op, AmbiguousOp):
            raise FormatError(
                f"the dump does not say which {op.reference.data} this is"
            )
        if isinstance(op, ApplyOp):
            original = op.attributes.get(kept.PRIMITIVE)
            callee = self._tables.primitive(op.primitive, original)
        else:
            callee = inputs.pop(0)
        node = _start_node(op, provenance, name, graph)
        node.op_type = REFERENCE + callee
        node.input.extend(inputs)
        self._note_function(op, name)
        if node.attribute and legacy.is_shape(node.attribute[0]):
            if self._still_says(self._decoder.of_shape(node.attribute[0]), result.type):
                return
            del node.attribute[0]
        if (shape := self._shape(result)) is not None:
            node.attribute.add(name=b"shape").MergeFrom(shape)

    def _name(self, value: SSAValue, graph: Proto) -> bytes:
        """What `graph` calls an operand. A constant is written at its first use."""
        if value not in self._names:
            self._names[value] = b""
            op = cast(Operation, value.owner)
            with self._at(op):
                if isinstance(op, ClosureOp):
                    self._names[value] = self._graph_name(op.graph)
                else:
                    self._names[value] = self._constant(cast(ConstantOp, op), graph)
        return self._names[value]

    def _graph_name(self, reference: SymbolRefAttr) -> bytes:
        symbol = reference.root_reference.data
        if symbol not in self._graph_names:
            graph = self._layout.by_symbol.get(symbol)
            name = symbol if graph is None else graph.graph_name
            raise FormatError(f"the module does not hold the body of {name}")
        return self._graph_names[symbol]

    def _constant(self, op: ConstantOp, graph: Proto) -> bytes:
        value = op.properties["value"]
        if isinstance(value, SymbolRefAttr):
            return self._graph_name(value)
        if isinstance(value, PrimitiveAttr):
            return self._tables.primitive(value, None)
        if isinstance(value, OpaqueAttr) and value.data.startswith(kept.OPAQUE_NAME):
            return to_bytes(value.data.removeprefix(kept.OPAQUE_NAME))
        if id(value) not in self._constants:
            provenance = Provenance.of(op.location)
            name = self._claim(provenance.name or "ValueNode")
            node = _start_node(op, provenance, name, graph)
            node.op_type = CONSTANT
            if not node.attribute or decode_value(node.attribute[0]) != value:
                del node.attribute[:]
                encode_value(value, node.attribute.add(name=b"value"))
            self._constants[id(value)] = name
        return self._constants[id(value)]


def _start_node(
    op: Operation, provenance: Provenance, name: bytes, graph: Proto
) -> Proto:
    """Adds a node that has its name and all that was kept of it."""
    node = graph.node.add(name=name, output=[name])
    if provenance.scope is not None:
        node.domain = to_bytes(provenance.scope)
    if (notes := provenance.extra(kept.NOTES)) is not None:
        node.MergeFrom(kept.unpack(NodeProto, notes))
    if kept.REST in op.attributes:
        node.MergeFrom(kept.kept(op, NodeProto))
    return node
