"""Sorts the lines of a dump into its header, graphs and statements."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import accumulate

from ...formats.dumps import ERROR_HEADING, IR_START
from ...formats.ir import words
from ..source import Source

_ENTRY = re.compile(r"# ?IR entry *+: *+@(.*)")
_GRAPH_COUNT = re.compile(r"# ?Total subgraphs? *+: *+([0-9]{1,9})")
_ATTRS = re.compile(r"# ?(?:[Aa]ttrs|flags) *+:")
_DERIVED = re.compile(
    r"# ?Total params|# Params:|Node counting information|Total number of c?nodes"
)
_BANNER = re.compile(
    r"# ?={10}|# The total of function graphs|# The rest function graphs"
    r"|# num of (?:total )?function graphs|No more function graphs"
)
_FAILURE = re.compile(
    rf"^(?:{words.FAILURE_HEADING}|# 1\.This file shows the parsed IR)", re.MULTILINE
)
_MARKER = re.compile(r"#-{8,}+> *+([0-9]{1,18})")
_NODE = re.compile(r"%([0-9]{1,18})(?:\((.*?)\))? = ")
_RETURN = re.compile(r"(?:\w++::)?[Rr]eturn[({\[]")
_TYPES = re.compile(r": ?\(")
FLAG_HEADINGS = ("subgraph attr:", "subgraph flag :")
_NOT_COMMENT = ("%", "subgraph ", "\x1b")
"""How a line starts that cannot be the rest of the comment above it."""
_LINES_TRIED = 200
"""How far a statement with an open quote is followed in search of its type line."""


@dataclass(slots=True)
class Line:
    text: str
    position: int


@dataclass(slots=True)
class Statement:
    """A node or, without a number, the return. `text` follows the `=`."""

    number: int | None
    name: str
    text: str
    position: int
    marker: int | None
    type_lines: list[str] = field(default_factory=lambda: [])
    comments: list[str] = field(default_factory=lambda: [])


@dataclass(slots=True)
class Section:
    """The lines of one graph."""

    signature: Line
    above: list[str]
    parameters: list[Line] = field(default_factory=lambda: [])
    """In late 2022 a signature had a line for each parameter, with its type."""
    statements: list[Statement] = field(default_factory=lambda: [])
    order: list[str] = field(default_factory=lambda: [])
    symbols: list[str] = field(default_factory=lambda: [])
    """The lines of `symbol engine details`."""
    notes: list[str] = field(default_factory=lambda: [])


class Outline:
    """Raises `ReadError` for a file that is cut off, or is not a dump."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.error_text: str | None = None
        self.unclosed = False
        self.entry: Line | None = None
        self.parameters: list[Line] = []
        self.declared: list[str] = []
        self.public: list[str] = []
        self.other_header_lines: list[str] = []
        self.sections: list[Section] = []
        self._counted = False
        """Whether the header counts the nodes. That of an `analyze_fail` does not."""
        self._graph_count = 0
        self._has_last_banner = False
        self._split_lines()
        self._read_gaps(self._read_preamble())
        if not self._counted:
            self.unclosed |= any(
                statement.marker is not None
                for section in self.sections
                for statement in section.statements
            )
        self._check_whole()

    def _check_whole(self) -> None:
        """A file that ends between two graphs is well formed, but tells a wrong story.

        The last marked node of an `analyze_fail` file would pass for the failing one.
        """
        held = len(self.sections)
        if (
            self._counted
            and (self.unclosed or self.public)
            and held < self._graph_count
        ):
            cause = f"it holds {held} of its {self._graph_count} graphs"
        elif held and self.unclosed and not (self._counted or self._has_last_banner):
            cause = "the count of the graphs on the stack, which ends it, is missing"
        else:
            return
        end = len(self.source.text.rstrip())
        raise self.source.error(end, f"the file is cut off: {cause}")

    def _split_lines(self) -> None:
        raw = self.source.text.split("\n")
        starts = list(accumulate((len(line) + 1 for line in raw), initial=0))
        lines = [line.rstrip() for line in raw]
        step = 1 if any(lines[1::2]) else 2  # Some transfers double every line end.
        self._raw, self._lines, self._starts = (
            raw[::step],
            lines[::step],
            starts[::step],
        )

    def _read_preamble(self) -> int:
        """Takes the error text from above the dump, and gives the dump's first line."""
        lines = self._lines
        heading = None
        for index, line in enumerate(lines):
            if line == ERROR_HEADING:
                heading, self.unclosed = index, True
            elif _FAILURE.match(line):
                self.unclosed = True
                self._take_error(heading, index)
                heading = None
            elif IR_START.match(line) and (heading is None or _ENTRY.match(line)):
                self._take_error(heading, index)
                while index and _is_leading_flag(lines[index - 1]):
                    index -= 1
                return index
        if self.unclosed:
            raise self.source.error(len(self.source.text), "the file is cut off")
        self.source.require_text()
        cause = "this is not a MindSpore dump: no `# IR entry` or `subgraph` line"
        raise self.source.error(0, cause)

    def _take_error(self, heading: int | None, end: int) -> None:
        if heading is not None:
            block = self._lines[heading + 1 : end]
            kept = (line for line in block if not line.startswith("# ====="))
            text = "\n".join(kept).strip("\n")
            self.error_text = text.removesuffix(words.RULE)

    def _read_gaps(self, start: int) -> None:
        """Reads each stretch between two bodies, and the body that follows it."""
        lines = self._lines
        gap: list[Line] = []
        index = start
        while index < len(lines):
            text = lines[index]
            line = Line(text, self._starts[index])
            index += 1
            if text.startswith("subgraph @"):
                cut = _graph_start(gap)
                self._read_below(gap[:cut])
                section = Section(line, [above.text for above in gap[cut:]])
                self.sections.append(section)
                if text.endswith("("):
                    index = self._read_parameters(section, index)
                index, gap = self._read_body(section, index), []
            elif text:
                gap.append(line)
        if any(line.text.startswith("subgraph ") for line in gap):
            raise self.source.error(gap[-1].position, "the file is cut off")
        self._read_below(gap)

    def _read_parameters(self, section: Section, start: int) -> int:
        """Reads the rest of a signature, and gives the line after it."""
        for index in range(start, len(self._lines)):
            text = self._lines[index].lstrip().removeprefix(", ")
            if text == ") {":
                section.signature.text += text
                return index + 1
            if text.startswith("%para"):
                section.parameters.append(Line(text, self._starts[index]))
            elif text and any(self._lines[index + 1 :]):
                cause = "expected a parameter or `) {`"
                raise self.source.error(self._starts[index], cause)
        raise self.source.error(section.signature.position, "the file is cut off")

    def _read_below(self, gap: list[Line]) -> None:
        if not self.sections:
            return self._read_header(gap)
        section = self.sections[-1]
        target = section.notes
        for line in gap:
            text = line.text
            if _ENTRY.match(text):
                raise self.source.error(line.position, "a second dump starts here")
            self._refuse_statement(line)
            if text in ("# Order:", "# order:"):
                target = section.order
            elif text == "symbol engine details:":
                target = section.symbols
            elif _BANNER.match(text):
                self.unclosed |= "stack" in text
                self._has_last_banner |= "function graphs" in text
                target = section.notes
            else:
                target.append(text)

    def _refuse_statement(self, line: Line) -> None:
        if line.text.startswith(("      : (<", "      :(<")):
            raise self.source.error(line.position, "this node is outside any graph")

    def _read_header(self, gap: list[Line]) -> None:
        in_flags = False  # The entry's flags, which its graph repeats.
        for line in gap:
            text = line.text
            self._refuse_statement(line)
            if match := _ENTRY.match(text):
                self.entry = Line(match[1], line.position)
            elif match := _GRAPH_COUNT.match(text):
                self._graph_count = int(match[1])
                self.unclosed |= self._graph_count == 0
            elif text.startswith("%para"):
                self.parameters.append(line)
            elif text.startswith(words.DECLARED):
                self.declared.append(text.removeprefix(words.DECLARED))
            elif text.startswith(words.PUBLIC):
                self.public.append(text.removeprefix(words.PUBLIC))
            elif _DERIVED.match(text) or _BANNER.match(text):
                self._counted |= text.startswith("Node counting")
            elif _ATTRS.match(text):
                in_flags = True
                continue
            elif in_flags and ":" in text and not text.startswith("#"):
                continue
            else:
                self.other_header_lines.append(text)
            in_flags = False

    def _read_body(self, section: Section, index: int) -> int:
        """Reads up to the closing brace, and gives the line after it."""
        lines, statements = self._lines, section.statements
        last: Statement | None = None
        marker: int | None = None
        while index < len(lines):
            text = lines[index].lstrip()
            position = self._starts[index]
            index += 1
            if not text:
                continue
            if text[0] == "#":
                if text.startswith("#-") and (match := _MARKER.fullmatch(text)):
                    marker = int(match[1])
                else:
                    (section.notes if last is None else last.comments).append(text)
            elif last is not None and _TYPES.match(text):
                if not last.type_lines and not text.endswith(")"):
                    text, index = self._join_types(text, index)
                last.type_lines.append(text[1:].lstrip())
            elif (node := _NODE.match(text)) or _RETURN.match(text):
                if last is not None and last.number is None:
                    raise self.source.error(position, "a node follows the Return")
                text, index = self._join_statement(text, index)
                text, remark = _split_remark(text)
                if node is None:
                    last = Statement(None, "", text, position, marker)
                else:
                    number, name, text = int(node[1]), node[2], text[node.end() :]
                    last = Statement(number, name or "", text, position, marker)
                last.comments += remark
                statements.append(last)
                marker = None
            elif text == "}":
                if last is None or last.number is not None:
                    raise self.source.error(position, "the graph has no Return")
                return index
            elif last and last.comments and not text.startswith(_NOT_COMMENT):
                last.comments.append(f"# {text}")
            elif index < len(lines):
                raise self.source.error(position, "expected a node, a comment or `}`")
        cause = "the file is cut off: the graph has no closing `}`"
        raise self.source.error(len(self.source.text.rstrip()), cause)

    def _join_types(self, text: str, index: int) -> tuple[str, int]:
        """A type line goes on where a name or a quoted node holds a line end."""
        lines = self._lines
        for end in range(index, min(index + _LINES_TRIED, len(lines))):
            if _follows_statement(lines[end]):
                break
            if lines[end].endswith(">)"):
                return "\n".join([text, *lines[index : end + 1]]), end + 1
        return text, index

    def _join_statement(self, text: str, index: int) -> tuple[str, int]:
        """A statement goes on where a tensor or a string holds a line end."""
        end = self._statement_end(index - 1)
        if end == index:
            return text, index
        raw = self._raw[index - 1 : end]
        added = raw[-1][len(self._lines[end - 1]) :]  # No statement ends in a space.
        joined = "\n".join(line.removesuffix(added) for line in raw)
        return joined.strip(), end

    def _statement_end(self, first: int) -> int:
        lines = self._lines
        quotes = 0
        tentative: int | None = None
        last = first
        for index in range(first + 1, len(lines)):
            if not (line := lines[index]):
                continue
            quotes += lines[last].count('"')
            if lines[last][-1] in ")}" and _follows_statement(line):
                if quotes % 2 == 0 or (tentative is None and _is_below_node(line)):
                    return last + 1
                tentative = tentative or last + 1
            elif _is_below_node(line) and quotes % 2 == 0 and tentative is None:
                return last + 1
            if tentative is not None and index > tentative + _LINES_TRIED:
                break
            last = index
        return tentative or last + 1


def _split_remark(text: str) -> tuple[str, list[str]]:
    """A call in a failure may end in `    #%0.prototype = (types) -> type`."""
    statement, _, remark = text.rpartition("    #")
    if ".prototype = (" in remark and statement.endswith((")", "}")):
        return statement, [f"# {remark}"]
    return text, []


def _is_below_node(line: str) -> bool:
    return line.startswith(("      : (", "      :(", "      #scope: "))


def _follows_statement(line: str) -> bool:
    text = line.lstrip()
    return bool(
        _TYPES.match(text)
        or text == "}"
        or text.startswith("#")
        or _NODE.match(text)
        or _RETURN.match(text)
    )


def _is_leading_flag(line: str) -> bool:
    return line.partition(":")[0] in words.LEADING_FLAGS


def _graph_start(gap: list[Line]) -> int:
    """Which of the lines above a signature is the first of its graph."""
    texts = [line.text for line in gap]
    if headings := [i for i, text in enumerate(texts) if text in FLAG_HEADINGS]:
        start = headings[0]
    else:
        start = len(texts)
        while start and texts[start - 1].startswith(
            ("subgraph ", "# In file ", "# Parameters: ")
        ):
            start -= 1
    while start and _is_leading_flag(texts[start - 1]):
        start -= 1
    return start
