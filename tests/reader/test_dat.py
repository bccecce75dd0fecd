"""The `.dat` reader on files as users save them, on bad files, and at its limits."""

import pytest

from support.corpus import ROOT
from support.dat_dumps import call_chain, dat_file, dat_graph, dat_text, nested_closures
from support.mlir import show, through_text
from xdsl_anf.dialect import (
    ClosureOp,
    ConstantOp,
    entry_of,
    error_text_of,
    graphs_of,
    is_unclosed,
    to_python,
)
from xdsl_anf.dialect.limits import MAX_NESTING
from xdsl_anf.reader import assembly, source
from xdsl_anf.reader.dat import read_dat
from xdsl_anf.reader.source import ReadError

LOOP = (ROOT / "examples/loop.dat").read_text(encoding="utf-8")


def fixture(name):
    text = (ROOT / "lit-tests/reader/dat" / name).read_text(encoding="utf-8")
    return "".join(line for line in text.splitlines(True) if not line.startswith("//"))


def calling(operands, types=None):
    comment = "" if types is None else f"    #({types})"
    return dat_file(dat_graph(1, [1], [f"%para1({operands}){comment}"], "%1"))


WITH_ORDER = LOOP.replace(
    "}\n",
    "}\n# order:\n#   1: t{[0]: Tensor(value=\n[[[1]]\n\n [[2]]])}\n#   2: u\n",
    1,
)
SAMPLES = {
    "order": WITH_ORDER,
    "forms": fixture("forms.dat").lstrip(),
    "failure": fixture("analyze_fail.dat").lstrip(),
}
VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", " \t \n"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n\n") + "\n\n",
    "log": lambda text: '[WARNING] ME(1): "odd (\n# step: 1\nretries: 1\n' + text,
    "rotated log": lambda text: "\0" * 100 + "[INFO] step 2\n" + text,
    "log below": lambda text: text + "\n[INFO] done\n",
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_saved_another_way_gives_the_same_ir(sample, variant):
    clean = SAMPLES[sample]
    changed = read_dat(VARIANTS[variant](clean).encode())
    assert show(changed, locations=True) == show(read_dat(clean), locations=True)


@pytest.mark.parametrize(
    "text",
    [
        WITH_ORDER,
        SAMPLES["forms"].rstrip(),
        LOOP.replace("rate/#x", "rate\r/#x"),
        LOOP.replace("grow.1", "gr\0w.1"),
        LOOP.replace("loop.py", "D:\\模型 (2)/loop.py"),
        LOOP.replace("[]    # rate", "[](...)    # rate"),
        LOOP.replace("(%para4)    #(Tensor(F32)[])", "(%para4)    #(Undefined)"),
    ],
)
def test_prints_back(text):
    assert text != LOOP
    assert dat_text(through_text(read_dat(text))) == text


def test_bytes_of_another_encoding_stay_visible():
    module = read_dat(LOOP.encode().replace(b"loop.py", b"\xc4\xe3.py"))
    assert entry_of(module).provenance.source.file == "\\xc4\\xe3.py"


def test_every_cut_inside_a_graph_is_an_error_that_says_so():
    for end in range(LOOP.index("(\n") + 1, LOOP.rindex("\n}") + 1, 7):
        with pytest.raises(
            ReadError, match=r"^net\.dat:\d+:\d+: .*(cut off|start with)"
        ):
            read_dat(LOOP[:end], "net.dat")


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "the file is empty"),
        (" \n\n", 1, "the file is empty"),
        (LOOP.encode("utf-16"), 1, "not UTF-8"),
        (LOOP.replace("\n", "\r"), 1, "CR alone"),
        (
            LOOP.replace("(%para1, %1)", "(%para1, %7)"),
            10,
            "%7 is not defined in grow.1",
        ),
        (
            LOOP.replace("%2 : Tensor(F32)[] = Func", "%1 = Func"),
            10,
            "%1 is defined twice",
        ),
        (LOOP.replace("%para2 :", "%para1 :"), 5, "%para1 is defined twice"),
        (LOOP.replace("}\n", "", 1), 16, "grow.1 is not closed"),
        (LOOP.replace("funcgraph fg_4", "funcgraph fg_3"), 53, "has the id of after.4"),
        (LOOP + "\n" + LOOP, 63, "after the dump's last line"),
        (LOOP.replace("    %2 :", "\xa0 %2 :"), 10, "non-breaking spaces"),
        (calling('"open'), 6, "string is not closed"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_error_names_file_line_and_cause(content, line, cause):
    with pytest.raises(ReadError, match=cause) as caught:
        read_dat(content, "net.dat")
    assert str(caught.value).startswith(f"net.dat:{line}:")
    assert caught.value.line == line


def test_an_error_quotes_little_and_nothing_that_a_terminal_acts_on():
    with pytest.raises(ReadError) as caught:
        read_dat(calling('"\x1b[2J' + "x" * 100_000))
    assert len(str(caught.value)) < 400
    assert "\x1b" not in str(caught.value)


@pytest.mark.parametrize(
    ("operands", "expected"),
    [
        ('"a", "b"', ['a", "b']),
        ('"a", "b"', ["a", "b"]),
        ('"f("x")", ("), (")', ['f("x")', ("), (",)]),
        ('")    #(I64) #scope: x"', [")    #(I64) #scope: x"]),
        ('"space \n\nand lines"', ["space \n\nand lines"]),
        ('"DeadNode"', ["DeadNode"]),
    ],
)
def test_the_types_tell_where_strings_end(operands, expected):
    module = read_dat(calling(operands, ", ".join(["String"] * len(expected))))
    constants = (op for op in module.walk() if isinstance(op, ConstantOp))
    assert [to_python(op.value) for op in constants] == expected


def test_strings_that_can_be_cut_in_two_ways_are_refused():
    with pytest.raises(ReadError, match="can be cut at several commas"):
        read_dat(calling('"a", "b", "c"', "String, String"))


def test_nodes_that_print_alike_in_one_graph_stay_apart():
    draw = "Primitive::Random{prim_type=1}()"
    copy = f"$(g.1):{draw}"
    outer = dat_graph(1, [1], [draw, draw, "FuncGraph::fg_2(%1, %2)"], "%3")
    inner = dat_graph(2, [2, 3], [copy, copy, "%para2(%1, %2)"], "%3")
    first, second, closure, *_ = entry_of(read_dat(dat_file(outer, inner))).block.ops
    assert list(closure.operands) == [first.result, second.result]


def test_a_failure_keeps_its_error_block_even_with_no_graph():
    rule = "# " + "=" * 40
    heading = "# The following shows the last analyze fail log message."
    module = read_dat(
        f"log\n{rule}\n{heading}\n{rule}\n\nBad shape.\n  Here.\n\n{rule}\n"
    )
    assert error_text_of(module) == "Bad shape.\n  Here."
    assert is_unclosed(module)
    assert error_text_of(read_dat(dat_text(module))) == error_text_of(module)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (calling("(" * 200_000), "nested more than"),
        (calling("[" * 200_000 + "]" * 200_000), "nested more than"),
        (calling("Novel" + "[" * 200_000 + "]" * 200_000), "nested more than"),
        (calling("None", "Tuple[" * 200_000), "nested more than"),
        (calling("None", "Tuple[I64*99999999999]"), "over 1,000,000 elements"),
        (calling("None", "Tuple[Tuple[I64*2000]*2000]"), "over 1,000,000 elements"),
        (
            calling("None", ", ".join(f"Tuple[I8*99999{n}]" for n in range(9))),
            "so short",
        ),
        (calling('["a"x], ' * 50_000 + "None"), "where the strings end"),
        (calling('"a", ' * 20_000 + '"a"', "String, String"), "2 type"),
    ],
    ids=range(9),
)
def test_past_a_limit(text, cause):
    with pytest.raises(ReadError, match=cause):
        read_dat(text)


def test_the_deepest_value_and_type_survive_mlir_text():
    depth = MAX_NESTING - 1
    text = calling("(" * depth + ")" * depth, "Tuple[" * depth + "]" * depth)
    assert text.split("\n")[5] in dat_text(through_text(read_dat(text)))


def test_too_large_a_file(monkeypatch):
    monkeypatch.setattr(source, "MAX_FILE_BYTES", 100)
    with pytest.raises(ReadError, match=r"^net\.dat: the file is over"):
        read_dat(LOOP, "net.dat")


def test_too_many_captures(monkeypatch):
    monkeypatch.setattr(assembly, "MAX_CAPTURES", 10)
    with pytest.raises(ReadError, match="more than 10 captures"):
        read_dat(nested_closures(20))


@pytest.mark.parametrize(("make", "captures"), [(call_chain, 0), (nested_closures, 1)])
def test_deep_programs_need_no_recursion(make, captures):
    module = read_dat(make(2000))
    closures = [op for op in module.walk() if isinstance(op, ClosureOp)]
    assert {len(op.operands) for op in closures} == {captures}
    assert len(graphs_of(read_dat(dat_text(module)))) == 2000
