"""The `.ir` reader: files as people save them, doubts, errors and limits."""

import pytest

from support.dat_dumps import call_chain
from support.ir_dumps import (
    SAMPLES,
    ambiguous_ops,
    entry_nodes,
    ir_file,
    ir_graph,
    ir_text,
    read_back,
    sizes,
)
from support.mlir import run_passes, show, through_text
from xdsl_anf import dialect as anf
from xdsl_anf.dialect.nodes import constant_of
from xdsl_anf.evaluator import run
from xdsl_anf.reader.ir import is_ir_text, read_ir
from xdsl_anf.reader.ir_parser import operands
from xdsl_anf.reader.source import ReadError

STRING, INT = "<String, NoShape>", "<Int64, NoShape>"

VARIANTS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "trailing spaces": lambda text: text.replace("\n", " \t\n"),
    "doubled line ends": lambda text: text.replace("\n", "\n\n"),
    "blank lines": lambda text: "\n\n" + text.replace(")\n      ", ")\n \n\n      "),
    "no last line end": str.rstrip,
    "rotated log": lambda text: "\0" * 100 + "[INFO] step 2\n" + text,
    "log above": lambda text: f"[WARNING] ME(1): %1(x) = a {{\n# epoch: 1\n{text}",
}


def main(*statements, **options):
    return ir_file(ir_graph("main()", *statements), **options)


def one_node(application, types):
    return main(f"%0(y) = {application}\n      : ({types}) -> (<null>)", "Return(%0)")


def constants(module):
    return [constant_of(operand) for operand in entry_nodes(module)[0].operands]


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("sample", SAMPLES)
def test_saved_another_way_gives_the_same_ir(sample, variant):
    text = SAMPLES[sample]
    changed = read_ir(VARIANTS[variant](text).encode())
    assert show(changed, locations=True) == show(read_ir(text), locations=True)


@pytest.mark.parametrize("sample", SAMPLES)
def test_survives_mlir_text_and_its_own(sample):
    module = read_ir(SAMPLES[sample])
    assert ir_text(through_text(module)) == ir_text(module)
    assert sizes(read_back(module)) == sizes(module)


def test_2_10_prints_back_as_written():
    def lines(text):
        return [t for t in text.split("\n") if t and "number of nodes" not in t]

    assert lines(ir_text(read_ir(SAMPLES["forms"]))) == lines(SAMPLES["forms"])


def test_provenance():
    module = read_ir(SAMPLES["forms"])
    about = entry_nodes(module)[0].provenance
    assert (about.name, about.number, about.scope) == ("y", 0, "Default/net-Net")
    assert about.source == anf.SourceLine(
        r"C:\copy (1)/net.py", 7, "        y = scale(x) / 2 # half", 12, None, 20
    )
    assert "A comment of some other version" in entry_nodes(module)[6].provenance.trail


def test_the_forms_of_versions_before_1_6():
    vector, scalar = "<Tensor[Float32]x[const vector][2, 3]>", "<Tensor[Int32]x()>"
    inner = ir_graph("f.2()", "return($(main.1:y))")
    outer = ir_graph(
        "main.1()",
        "%0(y) = Sub(%para1_x, Tensor(shape=[], dtype=Int32, value= 1))"
        " {instance name: sub} {format: NCHW}"
        f"\n: ({vector}, {scalar}) -> ({vector})",
        "%1(z) = f.2()",
        "return(%1)",
    )
    module = read_ir(f"#IR entry : @main.1\n%para1_x : {vector}\n{inner}{outer}")
    sub, call = entry_nodes(module)
    assert str(sub.result.type) == "tensor<2x3xf32>"
    assert sub.primitive.get_attr("format") == "NCHW"
    assert anf.to_python(constants(module)[1]) == 1
    assert list(call.callee.owner.operands) == [sub.result]


def test_a_remark_after_a_call_and_a_parameter_with_no_number():
    call = "%0(y) = call @f($(@main:para_x))    #%0.prototype = (Int64) -> Bool "
    text = main(f"{call}\n      : ({INT}) -> (<null>)", "Return(%0)")
    module = read_ir(text + ir_graph("f(%para2_a)", "Return(%para2_a)"))
    (node,) = entry_nodes(module)
    assert node.arguments[0] is anf.entry_of(module).parameters[0]
    assert node.provenance.trail == ("%0.prototype = (Int64) -> Bool",)


def test_text_of_a_dat_is_read_too():
    assert not is_ir_text(call_chain(2))
    assert is_ir_text(SAMPLES["early_analyze_fail"])
    assert sizes(read_ir(call_chain(2))) == (2, 1)


def test_a_failure_with_no_graph_keeps_its_error_and_header():
    text = SAMPLES["analyze_fail"].partition("subgraph attr:")[0]
    module = read_back(read_ir(text))
    assert not anf.graphs_of(module)
    assert anf.error_text_of(module).startswith("The sizes 3 and 4 differ")
    assert "%para1_x: <null>" in ir_text(module)


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ('"a", b", "c"', ['a", b', "c"]),
        ('"5" inch", "6" inch"', ['5" inch', '6" inch']),
        ('"f("a", "b")", ""', ['f("a", "b")', ""]),
        ('") primitive_attrs: {", "(("', [") primitive_attrs: {", "(("]),
        ('"%para1_x", ", "', ["%para1_x", ", "]),
    ],
)
def test_the_type_line_tells_where_strings_end(listed, expected):
    text = one_node(
        f"Print({listed}) primitive_attrs: {{a: I64(1)}}", f"{STRING}, {STRING}"
    )
    assert [value.data for value in constants(read_ir(text))] == expected


@pytest.mark.parametrize("listed", ['"a", "b", "c"', "a, b, c"])
def test_strings_that_can_be_cut_in_two_ways_are_refused(listed):
    with pytest.raises(ReadError, match="can be cut at several commas"):
        read_ir(one_node(f"Print({listed})", f"{STRING}, {STRING}"))


@pytest.mark.parametrize(
    "value", ["[1 2]", "[1 2 3 4]", "[1 2 300]", "[1 2 x]", "[1 ... 3]", "<unset>"]
)
def test_a_tensor_has_no_data_unless_all_of_it_is_shown(value):
    text = one_node(f"Neg(Tensor(shape=[3], dtype=Int8, value={value}))", "<null>")
    assert constants(read_ir(text))[0].data is None
    assert value in ir_text(read_ir(text))


def test_a_doubt_survives_the_eliminator_and_stops_a_run():
    module = read_back(run_passes(read_ir(SAMPLES["repeated_names"]), "anf-dce"))
    (doubt,) = ambiguous_ops(module)
    assert (doubt.reference.data, len(doubt.operands)) == ("v", 2)
    with pytest.raises(anf.FaultError, match=r"\bv\b"):
        run(module, [1])


def test_two_references_do_not_share_out_one_unused_node():
    def inner(name):
        return ir_graph(f"{name}()", "Return($(@main:v))")

    outer = ["%0(v) = Neg(%para1_x)", "%1(v) = Neg(%0)", "%2(t) = MakeTuple(@f, @g)"]
    text = ir_file(ir_graph("main()", *outer, "Return(%2)"), inner("f"), inner("g"))
    assert [len(op.operands) for op in ambiguous_ops(read_ir(text))] == [2, 2]


def test_every_cut_before_the_last_brace_is_an_error():
    text = SAMPLES["early_versions"]
    for end in range(0, text.rindex("}"), 7):
        with pytest.raises(ReadError):
            read_ir(text[:end])


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "empty"),
        ("Dear reader,\nthis is prose.\n", 1, "not a MindSpore dump"),
        (bytes(range(256)), 1, "not UTF-8"),
        (main("Return(None)").replace("\n", "\r"), 1, "CR alone"),
        (main("Return(%0)")[:-3], 6, "cut off"),
        (main("Return(%7)"), 6, "%7 is not defined in main"),
        (main("%0(y) = Neg(%1)", "%1(z) = Neg(%0)", "Return(%1)"), 6, "%1 is not"),
        (main("Return(%para9_x)"), 6, "%para9_x is not defined"),
        (main("Return($(@main:nope))"), 6, "is not defined"),
        (main("Return(@nope)"), 6, "@nope is not in the file"),
        (main("%0(y) = f[@@main]()", "Return(%0)"), 6, "f is not a parameter"),
        (main("%0(y) = A()", "%0(z) = B()", "Return(%0)"), 7, "defined twice"),
        (main("%0(y) = A()"), 7, "no Return"),
        (main("Return(None, None)"), 6, "one operand"),
        (main("Return(None)") * 2, 9, "a second dump"),
        (one_node("Add(%para1_x)", f"{INT}, {INT}"), 6, "do not match the 2"),
        (one_node('Print("open)', STRING), 6, "do not match the 1"),
        (one_node(f"Neg({'(' * 200_000})", INT), 6, "nest more than 64"),
        (one_node(f"Neg({'[' * 200_000}{']' * 200_000})", INT), 6, "nest more than"),
        (one_node("Neg(None)", f"<{'Tuple[' * 200_000}>"), 6, "nest more than 64"),
        (
            one_node("F(None)", f"<{'Keyword[key : ]value : ' * 999}{']' * 999}>"),
            6,
            "nest",
        ),
        (one_node("Neg(None)", "<Tuple[Int64*2000000]>"), 6, "1,000,000 elements"),
        (one_node("Neg(None)", "<Tuple[Tuple[Bool*9999]*9999]>"), 6, "elements"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else None,
)
def test_error_names_file_line_and_cause(content, line, cause):
    with pytest.raises(ReadError) as caught:
        read_ir(content, "net.ir")
    message = str(caught.value)
    assert message.startswith(f"net.ir:{line}:")
    assert cause in message
    assert len(message) < 600


def test_too_many_candidates(monkeypatch):
    monkeypatch.setattr(operands, "MAX_CANDIDATES", 5)
    with pytest.raises(ReadError, match="candidates"):
        read_ir(SAMPLES["repeated_names"])


def test_a_deep_nest_needs_no_recursion():
    depth = 1500
    graphs = [ir_graph("main()", "%0(y) = call @g1()", "Return(%0)")]
    graphs += (
        ir_graph(f"g{n}()", f"%0(y) = call @g{n + 1}()", "Return(%0)")
        for n in range(1, depth)
    )
    graphs.append(ir_graph(f"g{depth}()", "Return($(@main:para1_x))"))
    assert sizes(read_back(read_ir(ir_file(*graphs)))) == (depth + 1, depth)
