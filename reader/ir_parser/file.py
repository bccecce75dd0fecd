"""From the outline of a dump to its module."""

from __future__ import annotations

import re
from itertools import filterfalse, islice

from xdsl.dialects.builtin import IntegerAttr, ModuleOp, SymbolRefAttr, i64
from xdsl.ir import Attribute

from ...dialect import FUNC, UNKNOWN, PrimitiveAttr, StrAttr, graphs_of, make_module
from ...dialect.nodes import MARKER, TARGETS
from ...dialect.text import encode
from ...formats.dumps import is_meaning_line
from ...formats.ir import decorations, words
from ...formats.ir.brackets import FormError
from ..assembly import assemble
from ..drafts import Ambiguous, DraftNode, Operand
from .ambiguity import settle
from .applications import ApplicationReader, call_targets
from .callees import CalleeReader, Suffix
from .comments import CommentReader
from .copies import Copies
from .graphs import Head, find_weights, read_head, read_parameter_line
from .nodes import Printed
from .numbers import excerpts
from .operands import OperandReader
from .outline import Outline
from .scopes import Scopes
from .statements import Statement
from .types import UNTYPED, TypeReader
from .value_reader import ValueReader

_OWNER = re.compile(r"\$\(@?([^()]*+)\):")
_NEW_SPELLING = re.compile(r"\b(?:I64|F32|Bool)\(-?[0-9]|Monad\[")
_NEW_LINES = re.compile(
    r"^(?:Node counting| ++# Fullname with| ++#scope:"
    r"|subgraph instance: .*_[0-9]++ : )",
    re.MULTILINE,
)
_OLD_HINT = re.compile(r"(?:%[0-9]++|\$\(.*\))(?=\[)")
_HINTS_TRIED = 8


class FileReader:
    """Reads graphs' heads, then nodes' types, then operands, then provenance."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline
        self._position = 0
        """Of the line that is being read."""
        self._types = TypeReader(len(outline.source.text))
        self._comments = CommentReader()
        self._hints: dict[str, Attribute] = {}

    def read(self) -> ModuleOp:
        outline = self._outline
        try:
            heads = self._read_heads()
            if heads:
                module = self._assemble(heads)
            else:
                module = make_module([], unclosed=True, error_text=outline.error_text)
        except FormError as error:
            raise outline.source.error(self._position, str(error)) from None
        if header := "\n".join(
            filterfalse(is_meaning_line, outline.other_header_lines)
        ):
            module.attributes[decorations.HEADER] = StrAttr(header)
        public = set(outline.public)
        for graph in graphs_of(module).values():
            if public and graph.graph_name in public:
                graph.sym_visibility = None
        return module

    def _read_heads(self) -> list[Head]:
        outline = self._outline
        heads: list[Head] = []
        for index, section in enumerate(outline.sections):
            self._position = section.signature.position
            heads.append(read_head(section, index, self._types))
        if not heads:
            if not outline.unclosed:
                self._position = len(outline.source.text.rstrip())
                raise FormError("the file is cut off: it holds no graph")
            # Without a graph to hold them, the entry and its parameters stay as text.
            name = "" if outline.entry is None else outline.entry.text
            outline.other_header_lines.insert(0, words.ENTRY + name)
            outline.other_header_lines += (line.text for line in outline.parameters)
        return heads

    def _read_entry(self, heads: list[Head]) -> Head:
        outline = self._outline
        if outline.entry is None:
            find_weights(heads[0], unmarked=False)
            return heads[0]
        name, self._position = outline.entry.text, outline.entry.position
        entry = next((head for head in heads if head.draft.name == name), None)
        if entry is None:
            if outline.unclosed:
                return heads[0]
            raise FormError(f"the entry @{name} is not in the file; is it cut off?")
        for index, line in enumerate(outline.parameters):
            self._position = line.position
            read_parameter_line(entry, index, line.text, self._types)
        marked = any(declared.has_default for declared in entry.parameters)
        find_weights(entry, unmarked=self._old and not marked)
        return entry

    def _assemble(self, heads: list[Head]) -> ModuleOp:
        outline = self._outline
        self._old = _has_old_spelling(outline)
        entry = self._read_entry(heads)
        scopes = self._scopes = Scopes(heads, unclosed=outline.unclosed)
        self._check_names(heads)
        for name in outline.declared:
            scopes.declare(name)
        values = ValueReader(self._types, scopes.heads, self._refer, old=self._old)
        self._applications = ApplicationReader(
            scopes.heads, scopes.odd_names, old=self._old
        )
        self._callees = CalleeReader(values)
        self._operands = OperandReader(scopes, values)
        bodies = {head: self._start_nodes(head) for head in heads}
        has_copies = any(p.owner is not None for body in bodies.values() for p in body)
        self._copies = Copies() if has_copies else None
        for head, body in bodies.items():
            self._link(head, body)
        graphs = [head.draft for head in heads]
        ambiguous_uses = self._operands.ambiguous_uses
        settle(ambiguous_uses, graphs, unclosed=outline.unclosed)
        self._locate(bodies)
        return assemble(
            outline.source,
            [*graphs, *scopes.absent.values()],
            entry.draft,
            unclosed=outline.unclosed,
            error_text=outline.error_text,
        )

    def _check_names(self, heads: list[Head]) -> None:
        """Only an `analyze_fail` file gives two graphs or parameters one name."""
        numbers: set[int] = set()
        for head in () if self._outline.unclosed else heads:
            self._position, name = head.draft.position, head.draft.name
            if self._scopes.heads[name][0] is not head:
                raise FormError(f"the graph @{name} is defined twice")
            numbers.clear()
            for declared in head.parameters:
                if declared.number in numbers and declared.number:
                    raise FormError(f"%para{declared.number} is defined twice")
                numbers.add(declared.number)

    def _refer(self, name: str) -> SymbolRefAttr:
        return SymbolRefAttr(encode(self._scopes.declare(name).name))

    def _start_nodes(self, head: Head) -> list[Printed]:
        """Makes the nodes of a graph, with their types but without operands."""
        body: list[Printed] = []
        numbered = self._operands.locals[head] = {}
        for statement in head.section.statements:
            self._position = statement.position
            printed = self._start_node(head, statement)
            body.append(printed)
            if statement.number is not None:
                if (number := f"%{statement.number}") in numbered:
                    raise FormError(f"{number} is defined twice")
                numbered[number] = printed.draft
                if printed.owner is None:
                    named = self._scopes.nodes.setdefault((head, statement.name), [])
                    named.append(printed.draft)
        return body

    def _start_node(self, head: Head, statement: Statement) -> Printed:
        operands, result = None, UNTYPED
        if statement.type_lines:
            operands, result = self._types.line(statement.type_lines[0])
        if statement.number is None:
            result = UNTYPED
        node = DraftNode(head.draft, None, [], result.type, position=statement.position)
        if statement.marker is not None:
            node.attributes = {MARKER: IntegerAttr(statement.marker, i64)}
        text, owner = statement.text, None
        if match := _OWNER.match(text):
            text, owner = text[match.end() :], match[1]
        comments = self._comments.read(statement.comments)
        return Printed(node, statement, text, owner, comments, operands, result.tail)

    def _link(self, head: Head, body: list[Printed]) -> None:
        defined: dict[str, DraftNode] = {}
        for printed in body:
            self._position = printed.statement.position
            self._read_application(printed, head, defined)
            node = printed.draft
            if printed.statement.number is None:
                if node.primitive is None or len(node.operands) != 1:
                    raise FormError("Return takes one operand")
                head.draft.result = node
                continue
            if self._copies is not None:
                owner = self._scopes.owner(printed.owner, head)
                owner = head if owner is None or owner.index > head.index else owner
                node = self._copies.original(printed, owner.draft)
            if node is printed.draft:
                node.graph.nodes.append(node)
            defined[f"%{printed.statement.number}"] = node

    def _read_application(
        self, printed: Printed, head: Head, defined: dict[str, DraftNode]
    ) -> None:
        node, meanings = printed.draft, printed.comments.meanings
        listed = printed.operand_types
        types = None if listed is None else [typed.type for typed in listed]
        application = self._applications.read(printed.text, types)
        suffix = self._callees.suffix(application.suffix)
        printed.suffix = suffix.rest
        callee = self._callee(printed, application.callee, suffix, head, defined)
        if isinstance(callee, PrimitiveAttr):
            node.primitive = callee
        else:
            node.operands.append(callee)
        operand: Operand | None = None
        for index, text in enumerate(application.operands):
            type = None if types is None else types[index]
            if meanings and (meaning := meanings.get(index + 1)):
                operand = self._operands.meant(text, meaning, type or UNKNOWN, head)
            else:
                operand = self._operands.read(text, type, head, defined, operand)
            if "value=" in text and (shown := excerpts(text)) is not None:
                printed.excerpts[index] = shown
            node.operands.append(operand)

    def _callee(
        self,
        printed: Printed,
        text: str,
        suffix: Suffix,
        head: Head,
        defined: dict[str, DraftNode],
    ) -> PrimitiveAttr | Operand:
        operands, scopes = self._operands, self._scopes
        if text.startswith("call @"):
            return operands.mention(text.removeprefix("call @"), FUNC, head)
        cut = self._hint_start(text, head)
        text, hint = text[:cut], text[cut + 1 : -1]
        if hint:
            if hint not in self._hints:
                self._hints[hint] = call_targets(hint)
            node = printed.draft
            node.attributes = {**(node.attributes or {}), TARGETS: self._hints[hint]}
        if meaning := printed.comments.meanings.get(0):
            return operands.meant(text, meaning, UNKNOWN, head)
        if (local := defined.get(text)) is not None:
            return local
        if text.startswith(("%", "$(")):
            name, found = scopes.find(text, head, called=True)
            return operands.one_of(name, found, text, UNKNOWN, head, called=True)
        found = scopes.own_parameters(text, head)
        is_return = printed.statement.number is None
        if not (is_return or suffix.instance_name or suffix.attributes) and any(
            hint or words.may_be_called(parameter.type) for parameter in found
        ):
            return operands.one_of(text, found, text, UNKNOWN, head, called=True)
        if text.startswith("@") or (self._old and text in scopes.heads):
            return operands.mention(text.removeprefix("@"), FUNC, head)
        if hint:
            raise FormError(f"{text} is not a parameter of {head.draft.name}")
        return self._callees.callee(text, suffix)

    def _hint_start(self, text: str, head: Head) -> int:
        """Where `[what the call may reach]` starts, or else the end of `text`."""
        if not text.endswith("]") or self._scopes.own_parameters(text, head):
            return len(text)
        if match := _OLD_HINT.match(text):
            return match.end()
        for match in islice(re.finditer(r"\[", text), _HINTS_TRIED):
            cut = match.start()
            if self._scopes.own_parameters(text[:cut], head) or (
                cut and text.startswith("[@", cut)
            ):
                return cut
        return len(text)

    def _locate(self, bodies: dict[Head, list[Printed]]) -> None:
        stamps = decorations.Stamps()
        shared = {
            candidate
            for body in bodies.values()
            for printed in body
            for operand in printed.draft.operands
            if type(operand) is Ambiguous
            for candidate in operand.candidates
        }
        for head, body in bodies.items():
            if head.parent_name and head.parent_name not in self._scopes.heads:
                head.extras.append((decorations.PARENT, head.parent_name))
            head.locate(self._comments, stamps)
            for printed in body:
                printed.shares_name = printed.draft in shared
                printed.locate(head.draft, stamps)


def _has_old_spelling(outline: Outline) -> bool:
    """Whether strings have no quotes, as up to 2.0. Nothing in the file says so."""
    return not _NEW_LINES.search(outline.source.text) and not any(
        _NEW_SPELLING.search(statement.text)
        for section in outline.sections
        for statement in section.statements
    )
