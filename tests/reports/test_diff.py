# ruff: noqa: E501
import json
import random
import re
from functools import cache

import pytest
from xdsl.utils.exceptions import ParseError

from support.command import anf
from support.corpus import CORPUS, needs_corpus, over_corpus
from support.mlir import parse
from xdsl_anf.dialect import (
    UNKNOWN,
    GraphOp,
    PrimitiveAttr,
    PrimitiveOp,
    ReturnOp,
    make_module,
)
from xdsl_anf.driver import diff_folder, find_stages, load, save
from xdsl_anf.reports import diff

PROGRAM = """
anf.graph @main(%x: f32, %y: f32) {
  %two = anf.constant 2
  %a = anf.primitive "Mul"(%x, %two) [fast = true, mode = "up"] : f32
  %b = anf.primitive "Sub"(%a, %y) : f32
  %f = anf.closure @inner[%a]
  %r = anf.call %f(%b) : f32
  anf.return %r
}
anf.graph private @inner[%c: f32](%z: f32) {
  %s = anf.primitive "Div"(%c, %z) : f32
  anf.return %s
}
"""


def counts(difference):
    return len(difference.added), len(difference.removed), len(difference.changed)


def edited(*replacements):
    text = PROGRAM
    for old, new in zip(replacements[::2], replacements[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return diff(parse(PROGRAM), parse(text))


@pytest.mark.parametrize(
    ("old", "new", "aspect"),
    [
        ('"Sub"', '"Add"', "primitive: Sub -> Add"),
        ('"Div"', '"Mod"', "primitive: Div -> Mod"),
        ("fast = true", "fast = false", "attribute fast: True -> False"),
        (', mode = "up"', "", 'attribute mode: "up" -> (none)'),
        ("%y) : f32", "%y) : f16", "type: F32 -> F16"),
        ("constant 2", "constant 3", "operand 2: 2 -> 3"),
        ("constant 2", "constant 2 : i32", "operand 2: 2 -> I32(2)"),
        ("(%a, %y)", "(%a, %x)", "operand 2: %y -> %x"),
        ("@inner[%a]", "@inner[%x]", "operand 1: %a = Mul -> %x"),
    ],
)
def test_one_edit_is_one_change(old, new, aspect):
    difference = edited(old, new)
    assert counts(difference) == (0, 0, 1)
    assert [str(found) for found in difference.changed[0].aspects] == [aspect]


def test_swapped_operands_differ():
    assert counts(edited("(%c, %z)", "(%z, %c)")) == (0, 0, 1)


def test_names_and_the_order_of_attributes_do_not_count():
    reordered = 'fast = true, mode = "up"', 'mode = "up", fast = true, unique_id = "7"'
    assert edited("@inner", "@other", "%b", "%q", *reordered).same


def test_addresses_do_not_count():
    text = 'anf.graph @m() {{\n%c = anf.constant #anf.namespace<"C", "<Net::{}>">\nanf.return %c\n}}'
    assert diff(parse(text.format(1402278849)), parse(text.format(1922012087))).same


def test_an_inserted_node_is_added_and_its_user_changed():
    difference = edited(
        "%r = anf.call %f(%b)", '%n = anf.primitive "Neg"(%b)\n%r = anf.call %f(%n)'
    )
    assert counts(difference) == (1, 0, 1)
    assert difference.added[0].node == "%n = Neg"


def test_a_removed_parameter_leaves_the_others_paired():
    difference = edited("%x: f32, %y: f32", "%unused: f32, %x: f32, %y: f32")
    assert counts(difference) == (1, 0, 0)


def test_weights_are_compared_by_value():
    text = """anf.graph @m(%w) attributes {{defaults = #anf.tuple<#anf.tensor<{} : tensor<99xi8>>>}} {{
      anf.return %w
    }}"""
    assert counts(diff(parse(text.format(1)), parse(text.format(2)))) == (0, 0, 1)


def test_closures_that_bind_different_values_are_told_apart():
    text = """
    anf.graph @main(%x, %y) {{
      %f = anf.closure @g[%x]
      %h = anf.closure @g[{}]
      %t = anf.make_tuple(%f, %h)
      anf.return %t
    }}
    anf.graph private @g[%c]() {{ anf.return %c }}"""
    assert diff(parse(text.format("%y")), parse(text.format("%y"))).same
    assert not diff(parse(text.format("%y")), parse(text.format("%x"))).same


def chain(names):
    graph = GraphOp("main", [UNKNOWN])
    value = graph.parameters[0]
    for primitive in map(cache(PrimitiveAttr), names):
        graph.block.add_op(op := PrimitiveOp(primitive, [value]))
        value = op.result
    graph.block.add_op(ReturnOp(value))
    return make_module([graph])


def test_edits_in_a_long_uniform_chain_do_not_cascade():
    part = ["Neg"] * 1000
    plain = chain(part * 3)
    renamed = chain([*part, "Abs", *part[1:], *part])
    assert counts(diff(plain, renamed)) == (0, 0, 1)
    inserted = chain([*part, "Abs", *part, "Exp", *part])
    assert counts(diff(plain, inserted)) == (2, 0, 2)
    assert counts(diff(inserted, plain)) == (0, 2, 2)


def random_graphs(rng):
    """Graphs that call each other, with unused nodes and unreached graphs."""
    graphs = []
    for number in range(5):
        values, lines = ["%x", "%y"], []
        for index in range(8):
            operands = f"({rng.choice(values)}, {rng.choice(values)})"
            if rng.random() < 0.2:
                lines.append(f"%f{index} = anf.closure @g{rng.randrange(5)}")
                lines.append(f"%v{index} = anf.call %f{index}{operands}")
            else:
                name = rng.choice(["Add", "Sub"])
                lines.append(f'%v{index} = anf.primitive "{name}"{operands}')
            values.append(f"%v{index}")
        head = f"anf.graph {'private ' if number else ''}@g{number}(%x, %y) {{"
        graphs.append("\n".join([head, *lines, "anf.return %v7", "}\n"]))
    return graphs


@pytest.mark.parametrize("seed", range(25))
def test_random_programs(seed):
    rng = random.Random(seed)
    graphs = random_graphs(rng)
    original = parse("".join(graphs))
    rng.shuffle(graphs)
    text = "".join(graphs).replace("@g", "@h")
    assert diff(original, parse(text)).same
    at = rng.choice([match.start() for match in re.finditer('"(Add|Sub)"', text)])
    renamed = parse(f'{text[:at]}"Pow"{text[at + 5 :]}')
    assert counts(diff(original, renamed)) == (0, 0, 1)


def renumbered(text):
    text = re.sub(r"(%|[%:]para(?!0))(\d+)", lambda m: f"{m[1]}{int(m[2]) + 500}", text)
    text = re.sub(r"(CNode_|\[CNode\])(\d+)", r"\g<1>9\2", text)
    text = re.sub(r"\b(fg_)(\d+)", r"\g<1>77\2", text)
    if "funcgraph" in text:
        return re.sub(
            r"(?m)(^# \[No.*\.|fg_\d+=[^,#]*\.|\$\([^()]*\.)(\d+)", r"\g<1>77\2", text
        )
    return text.replace("0x5", "0x7")


@over_corpus(
    "dat/closure_*/04_abstract_specialize.dat",
    "dat/fail_*/analyze_fail.dat",
    "ir/grad_*/01_type_inference.ir",
    "ir/fail_*/analyze_fail.ir",
)
def test_a_renumbered_dump_is_the_same(path, tmp_path):
    text = path.read_text("utf-8")
    copy = tmp_path / path.name
    copy.write_text(renumbered(text), "utf-8")
    assert copy.read_text("utf-8") != text
    assert diff(load(path), load(copy)).same


def test_exit_codes_and_json(tmp_path):
    a, b = tmp_path / "a.mlir", tmp_path / "b.mlir"
    a.write_text(PROGRAM)
    b.write_text(PROGRAM.replace('"Sub"', '"Add"'))
    assert anf("diff", a, a).exit_code == 0
    result = anf("diff", a, b, "--json")
    assert result.exit_code == 1
    [change] = json.loads(result.stdout)["changed"]
    assert change["aspects"] == [{"what": "primitive", "before": "Sub", "after": "Add"}]


def test_stages_are_ordered_by_sequence_and_twins_left_out(tmp_path):
    (folder := tmp_path / "rank_0").mkdir()
    stages = [
        "00_parse_0000",
        "opt_pass_0_cse_0002",
        "01_validate_0004",
        "00_parse_0010",
    ]
    for name in (*stages, "graph_build_0_0006"):
        (folder / f"{name}.dat").touch()
        (folder / f"{name}.ir").touch()
    assert [path.name for path in find_stages(tmp_path)] == [f"{s}.dat" for s in stages]


@needs_corpus
def test_a_dump_folder_gets_a_line_for_each_stage():
    folder = CORPUS / "dump-folder"
    lines = anf("diff", folder).stdout.splitlines()
    by_name = dict(line.split(maxsplit=1) for line in lines)
    assert set(by_name) == {path.name for path in folder.iterdir()}
    assert by_name["02_event_method_0002.ir"] == "no change"
    assert "added" in by_name["opt_pass_12_cconv_0026.ir"]


def layers(batch, width, *more):
    body = f"""
      %shape = anf.constant ({batch * 2}, {width // 2})
      %scale = anf.constant {1 / batch} : f32
      %0 = anf.primitive "MatMul"(%x, %w) : tensor<{batch}x{width}xf32>
      %1 = anf.primitive "Muls"(%0, %scale) : tensor<{batch}x{width}xf32>
      %2 = anf.primitive "Reshape"(%1, %shape) : tensor<{batch * 2}x{width // 2}xf32>"""
    for index, name in enumerate(more, 3):
        body += f'\n%{index} = anf.primitive "{name}"(%{index - 1})'
    head = f"@main(%x: tensor<{batch}x5xf32>, %w: tensor<5x{width}xf32>)"
    return parse(f"anf.graph {head} {{{body}\nanf.return %{2 + len(more)}\n}}")


def own_changes(difference):
    return [
        change.after.node for change in difference.changed if change.follows is None
    ]


def test_another_batch_is_one_change():
    difference = diff(layers(4, 8), layers(3, 8))
    assert (own_changes(difference), len(difference.changed)) == (["%x"], 4)
    assert "1 changed, and 3 more as a consequence" in str(difference)
    assert len(own_changes(diff(layers(4, 8), layers(3, 8), fold=False))) == 4


def test_a_change_of_its_own_is_not_folded():
    assert own_changes(diff(layers(4, 8, "Neg"), layers(3, 8, "Abs"))) == [
        "%x",
        "%3 = Abs",
    ]


def test_sizes_and_structure_may_both_change():
    difference = diff(layers(4, 8, "Neg"), layers(4, 6, "Neg", "Abs"))
    assert [site.node for site in difference.added] == ["%4 = Abs"]
    assert (own_changes(difference), difference.removed) == (["%w", "return"], ())


def test_layers_tell_which_of_two_equal_nodes_went():
    def network(width, *names):
        nodes = "".join(
            f'%v{i + 1} = anf.primitive "Tanh"(%v{i}) : tensor<{width}xf32>'
            f' loc(fused["scope:Default/{name}-Tanh"])\n'
            for i, name in enumerate(names)
        )
        return parse(f"anf.graph @main(%v0) {{\n{nodes}anf.return %v{len(names)}\n}}")

    difference = diff(network(2, "a", "b", "c"), network(3, "a", "c"))
    assert [site.layer for site in difference.removed] == ["b"]


def test_data_that_neither_file_has_is_listed(tmp_path):
    text = "anf.graph @m() {\n%c = anf.constant #anf.tensor<? : tensor<8xf32>>\nanf.return %c\n}"
    (path := tmp_path / "a.mlir").write_text(text)
    result = anf("diff", path, path)
    assert result.exit_code == 0
    assert "neither file has the data of its constant F32[8]" in result.stdout
    assert "No difference." not in result.stdout


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ('anf.primitive "Neg"(%w)', 'anf.primitive "Assign"(%w, %x)', False),
        ('anf.primitive "Assign"(%w, %x)', 'anf.primitive "AssignAdd"(%w, %x)', False),
        ("anf.call %f()", 'anf.primitive "Assign"(%w, %x)', False),
        ('anf.primitive "Print"(%x)', 'anf.primitive "Print"(%v)', False),
        ('anf.primitive "Neg"(%v)', 'anf.primitive "Assign"(%w, %x)', True),
        ('anf.primitive "Neg"(%w)', 'anf.primitive "Abs"(%w)', True),
    ],
)
def test_the_order_counts_where_a_write_can_be_seen(first, second, same):
    def program(*nodes):
        ref = "!anf.ref<tensor<f32>>"
        return parse(f"""
        anf.graph @main(%x: tensor<f32>, %w: {ref}, %v: {ref}) {{
          %f = anf.closure @read[%w]
          {chr(10).join(nodes)}
          %t = anf.make_tuple(%a, %b)
          anf.return %t
        }}
        anf.graph private @read[%w: {ref}]() {{
          %n = anf.primitive "Neg"(%w)
          anf.return %n
        }}""")

    nodes = f"%a = {first}", f"%b = {second}"
    assert diff(program(*nodes), program(*reversed(nodes))).same is same


@pytest.mark.parametrize(
    ("name", "type", "same"),
    [
        ("Div", "tensor<i32>", False),
        ("ScalarMod", "i64", False),
        ("MaximumGrad", "tensor<f32>", False),
        ("Div", "tensor<f32>", True),
        ("ScalarAdd", "i64", True),
    ],
)
def test_one_name_may_have_two_meanings(name, type, same):
    text = f'anf.graph @m(%x: {type}) {{\n%r = anf.primitive "{name}"(%x, %x) KIND\nanf.return %r\n}}'
    old, new = (text.replace("KIND", kind) for kind in ("", '<kind = "PrimFunc">'))
    assert diff(parse(old), parse(new)).same is same


def test_a_folder_says_which_input_made_a_network_compile_again(tmp_path):
    for start, batch in ((0, 4), (3, 3)):
        for place, name in enumerate(("parse", "optimize", "validate")):
            save(layers(batch, 8), tmp_path / f"0{place}_{name}_000{start + place}.ir")
    lines = anf("diff", tmp_path).stdout.splitlines()
    assert lines[1].endswith("no change")
    assert lines[-2:] == [
        "00_parse_0003.ir compiles the network of 00_parse_0000.ir again:",
        "      input x: F32[4, 5] -> F32[3, 5]",
    ]


def test_two_processes_find_what_one_does(tmp_path, monkeypatch):
    monkeypatch.setattr("xdsl_anf.driver.stages._BYTES_PER_PROCESS", 1)
    for number in range(6):
        module = layers(4 + number // 3, 8, *["Neg"] * (number // 2))
        save(module, tmp_path / f"0{number % 3}_stage_000{number}.ir")
    assert diff_folder(tmp_path, processes=2) == diff_folder(tmp_path)
    (tmp_path / "02_stage_0005.ir").write_text("broken")
    with pytest.raises(ParseError, match="02_stage_0005"):
        diff_folder(tmp_path, processes=2)
