"""Sorts the lines of a dump into its header, graphs and statements."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ...formats.dumps import ERROR_HEADING, IR_START
from ...formats.ir import words
from ..source import Source
from .statements import BodyReader, Statement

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
FLAG_HEADINGS = ("subgraph attr:", "subgraph flag :")


@dataclass(slots=True)
class Line:
    text: str
    position: int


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
        self._bodies = BodyReader(source)
        self._lines, self._starts = self._bodies.lines, self._bodies.starts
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
                index = self._bodies.read(index, section.statements, section.notes)
                gap = []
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
