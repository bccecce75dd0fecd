"""From a model's message to a module."""

from collections.abc import Generator
from contextlib import contextmanager
from copy import copy
from dataclasses import replace

from xdsl.dialects.builtin import LocationAttr, ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute

from ...dialect import (
    FUNC,
    UNKNOWN,
    ConstantOp,
    OpaqueAttr,
    PrimitiveAttr,
    Provenance,
    RefType,
    Version,
    set_version,
    type_of,
)
from ...dialect.collector import paused_gc
from ...dialect.provenance import ID_MARKS
from ...formats.mindir import kept, legacy
from ...formats.mindir.attributes import decode_entries, decode_primitive, decode_value
from ...formats.mindir.kept import has_unknown_fields, pack, without
from ...formats.mindir.names import split_name, weight_key
from ...formats.mindir.schema import (
    CONSTANT,
    PRODUCER,
    REFERENCE,
    FormatError,
    NodeProto,
    PrimitiveProto,
    Proto,
    to_bytes,
    to_text,
)
from ...formats.mindir.types import TypeDecoder
from ..assembly import assemble
from ..drafts import Constant, DraftGraph, DraftNode, Mention, Operand, Parameter
from ..source import ReadError, Source
from .weights import WeightStore

_BOOKKEEPING = {b"checkpoint", b"unique_id", b"forward_unique_id", b"forward_node_name"}
"""The compiler's marks on nodes. They go in the location, where `cse` ignores them."""

_LOOKED_UP = (b"MetaFuncGraph::", b"ClassType::")
"""What starts the name of something that MindSpore has and the file does not."""


@paused_gc()
def build_module(model: Proto, store: WeightStore) -> ModuleOp:
    """Takes `model` apart. Raises `FormatError` if it is malformed."""
    store.add_variables(model.graph)
    module = _ModelReader(model, store).read()
    store.check_complete()
    for field in ("graph", "functions", "primitives"):
        model.ClearField(field)
    module.attributes.update(_attributes(model))
    is_1x = model.producer_name != PRODUCER and model.model_version[:2] in (
        b"0.",
        b"1.",
    )
    set_version(module, Version.V1 if is_1x else Version.V2)
    if store.is_external:
        module.attributes[kept.EXTERNAL] = UnitAttr()
    return module


@contextmanager
def _inside(what: str, name: bytes) -> Generator[None]:
    try:
        yield
    except FormatError as error:
        raise FormatError(f"{what} {to_text(name)[:150]}: {error}") from None


def _attributes(rest: Proto, key: str = kept.REST) -> dict[str, Attribute]:
    return {key: StringAttr(text)} if (text := pack(rest)) else {}


def _location(provenance: Provenance, key: str, rest: Proto) -> LocationAttr:
    if text := pack(rest):
        provenance = replace(provenance, extras=(*provenance.extras, (key, text)))
    return provenance.to_location()


def _unusual(info: Proto) -> Proto:
    """An input or output if it must be kept, else an empty message."""
    return without(info, "name") if has_unknown_fields(info) else info.__class__()


def _key_of(weight: Proto) -> str:
    return to_text(weight.ref_key) or weight_key(to_text(weight.name))


class _ModelReader:
    """All names share one table, which is filled in the order that MindSpore has."""

    def __init__(self, model: Proto, store: WeightStore) -> None:
        self._model = model
        self._store = store
        self._decoder = TypeDecoder(set(map(_key_of, model.graph.parameter)))
        self._names: dict[bytes, Operand] = {}
        self._entries: dict[bytes, Proto] = {}
        self._types: dict[bytes, Attribute] = {}
        self._primitives: dict[bytes, tuple[PrimitiveAttr, dict[str, Attribute]]] = {}
        self._constants: dict[int, tuple[LocationAttr, dict[str, Attribute]]] = {}

    def read(self) -> ModuleOp:
        for entry in self._model.primitives:
            with _inside("primitive", entry.name):
                primitive, _ = self._primitive(without(entry, "name"))
                self._define(entry.name, Constant(primitive, FUNC))
                self._entries[entry.name] = without(entry, "name")
        protos = [self._model.graph, *self._model.functions]
        graphs = [DraftGraph(to_text(proto.name)) for proto in protos]
        for proto, graph in zip(protos, graphs, strict=True):
            with _inside("graph", proto.name):
                self._define(proto.name, Mention(graph, FUNC))
                self._signature(proto, graph)
        for proto, graph in zip(protos, graphs, strict=True):
            self._body(proto, graph)
        try:
            module = assemble(Source("", ""), graphs)
        except ReadError as error:
            raise FormatError(error.msg) from None
        for op in module.walk():
            if isinstance(op, ConstantOp) and id(op.value) in self._constants:
                op.location, attributes = self._constants[id(op.value)]
                op.attributes.update(attributes)
        return module

    def _define(self, name: bytes, operand: Operand) -> None:
        if name in self._names:
            raise FormatError("something else has this name too")
        self._names[name] = operand

    def _operand(self, name: bytes) -> Operand:
        if (operand := self._names.get(name)) is not None:
            return operand
        if name.startswith(_LOOKED_UP):
            return Constant(OpaqueAttr(kept.OPAQUE_NAME + to_text(name)))
        raise FormatError(
            f"{to_text(name)[:150]} is not defined; the file may be truncated"
        )

    def _signature(self, proto: Proto, graph: DraftGraph) -> None:
        graph.flags.update(decode_entries(proto.attribute))
        for info in proto.input:
            with _inside("input", info.name):
                type = self._decoder.of_info(info)
                self._parameter(graph, info.name, type, _unusual(info))
        for weight in proto.parameter:
            with _inside("weight", weight.name):
                tensor = self._store.take(weight)
                type = RefType(tensor.type, _key_of(weight), parameter=True)
                self._parameter(graph, weight.name, type, NodeProto())
                graph.weights.append(tensor)
        for table in proto.map_parameter:
            name = OpaqueAttr(kept.OPAQUE_NAME + to_text(table.name))
            self._define(table.name, Constant(name))

    def _parameter(
        self, graph: DraftGraph, name: bytes, type: Attribute, rest: Proto
    ) -> None:
        provenance = split_name(to_text(name), graph.name)
        location = _location(provenance, kept.REST, rest)
        graph.parameters.append(Parameter(graph, type, location, provenance.name))
        self._define(name, graph.parameters[-1])

    def _body(self, proto: Proto, graph: DraftGraph) -> None:
        for node in proto.node:
            with _inside("node", node.output[0] if node.output else node.name):
                if len(node.output) != 1:
                    raise FormatError(f"it has {len(node.output)} outputs, not one")
                if node.op_type == CONSTANT:
                    self._define(node.output[0], self._constant(node))
                else:
                    graph.nodes.append(self._node(node, graph))
                    self._define(node.output[0], graph.nodes[-1])
        with _inside("graph", proto.name):
            graph.result = self._result(proto, graph)
        graph.attributes = _attributes(_rest_of_graph(proto, graph))

    def _result(self, proto: Proto, graph: DraftGraph) -> DraftNode:
        operands = [self._operand(info.name) for info in proto.output]
        if not operands:
            raise FormatError("it has no output")
        if len(operands) > 1:
            graph.nodes.append(DraftNode(graph, PrimitiveAttr("MakeTuple"), operands))
            return DraftNode(graph, None, [graph.nodes[-1]])
        attributes = _attributes(_unusual(proto.output[0]))
        return DraftNode(graph, None, operands, attributes=attributes)

    def _constant(self, node: Proto) -> Constant:
        if not node.attribute:
            raise FormatError("the constant has no value")
        # Its own object, by which its ops are found once the module is assembled.
        value = copy(decode_value(node.attribute[0]))
        if not has_unknown_fields(node.attribute[0]) or isinstance(value, OpaqueAttr):
            del node.attribute[0]
        self._constants[id(value)] = _split_rest(node, None)
        return Constant(value, type_of(value))

    def _node(self, node: Proto, graph: DraftGraph) -> DraftNode:
        operands = [self._operand(name) for name in node.input]
        shapes = [a for a in node.attribute if legacy.is_shape(a)]
        inline = [a for a in node.attribute if not legacy.is_shape(a)]
        type = self._type(shapes[-1]) if shapes else UNKNOWN
        callee = node.op_type.removeprefix(REFERENCE)
        if not callee:
            raise FormatError("it has no op_type")
        if callee == node.op_type:
            entry = PrimitiveProto(op_type=callee)
        else:
            entry = self._entries.get(callee)
        rest = [shape for shape in shapes[-1:] if has_unknown_fields(shape)]
        primitive, attributes = None, {}
        if entry is None:
            operands.insert(0, self._operand(callee))
            rest += inline
        else:
            if inline:
                entry = without(entry)
                entry.attribute.extend(inline)
            primitive, attributes = self._primitive(entry)
        _set(node.attribute, rest)
        location, own = _split_rest(node, graph.name)
        return DraftNode(
            graph, primitive, operands, type, location, 0, attributes | own
        )

    def _type(self, shape: Proto) -> Attribute:
        if (key := shape.SerializeToString()) not in self._types:
            self._types[key] = self._decoder.of_shape(shape)
        return self._types[key]

    def _primitive(self, entry: Proto) -> tuple[PrimitiveAttr, dict[str, Attribute]]:
        """The primitive, and the attributes that a node of it needs."""
        if (key := entry.SerializeToString()) not in self._primitives:
            rest = entry if has_unknown_fields(entry) else PrimitiveProto()
            attributes = _attributes(rest, kept.PRIMITIVE)
            self._primitives[key] = decode_primitive(entry), attributes
        return self._primitives[key]


def _set(field: Proto, messages: list[Proto]) -> None:
    """Replaces the contents of a repeated field, which `messages` may be among."""
    copies = [without(message) for message in messages]
    del field[:]
    field.extend(copies)


def _split_rest(
    node: Proto, graph: str | None
) -> tuple[LocationAttr, dict[str, Attribute]]:
    """What is left of a node, as its location and its attributes."""
    name = node.output[0]
    provenance = split_name(to_text(name), graph, numbered=graph is not None)
    if node.HasField("domain"):
        provenance = replace(provenance, scope=to_text(node.domain))
    notes = NodeProto()
    if node.name != name:
        notes.name = node.name
    if node.HasField("doc_string"):
        notes.doc_string = node.doc_string
    rest = without(node, "input", "output", "name", "op_type", "domain", "doc_string")
    for field in ("node_attr", "primal_attr"):
        if marks := getattr(rest, field):
            getattr(notes, field).extend(m for m in marks if m.name in _BOOKKEEPING)
            _set(marks, [m for m in marks if m.name not in _BOOKKEEPING])
    ids = [
        (key, to_text(mark.s))
        for mark in notes.primal_attr
        if (key := ID_MARKS.get(to_text(mark.name)))
    ]
    if ids:
        provenance = replace(provenance, extras=(*provenance.extras, *ids))
    return _location(provenance, kept.NOTES, notes), _attributes(rest)


def _rest_of_graph(proto: Proto, graph: DraftGraph) -> Proto:
    for field in ("name", "node", "input", "output"):
        proto.ClearField(field)
    _set(proto.attribute, list(filter(has_unknown_fields, proto.attribute)))
    unusual: list[Proto] = []
    for weight, tensor in zip(proto.parameter, graph.weights, strict=True):
        if tensor.data is None or has_unknown_fields(weight):
            weight.ref_key = to_bytes(_key_of(weight))
            unusual.append(weight)
    _set(proto.parameter, unusual)
    return proto
