import json

import numpy as np
import pytest

from support.command import anf
from support.mlir import parse
from xdsl_anf.reports import first_nan

MINUS_INF = '#anf.tensor<"0x00000000000080ff" : tensor<2xf32>>'


def text(body):
    """Each line is `name Primitive operand...`; the last is returned."""
    lines = [
        f"%given = anf.constant {MINUS_INF}",
        "%bits = anf.constant #anf.tensor<[1.0, 0.0] : tensor<2xf32>>",
        "%half = anf.constant f16",
    ]
    for name, primitive, *operands in map(str.split, body.split(";")):
        listed = ", ".join(f"%{operand}" for operand in operands)
        lines.append(f'%{name} = anf.primitive "{primitive}"({listed})')
    joined = "\n".join(lines)
    return f"anf.graph @main(%x) {{\n{joined}\nanf.return %{name}\n}}"


def culprit(body, x):
    report = first_nan(parse(text(body)), [np.float32(x)])
    return report.site.node.split()[0] if report.found else None


ATTEND = "m Log bits; s Add x m; p Softmax s"


@pytest.mark.parametrize(
    ("body", "x", "node"),
    [
        ("a Neg x; b Log a; c Exp b", [1, 2], "%b"),
        ("a Cast x half; b Sub a a", [1e5, 1], "%a"),
        ("a Neg x; b Exp a", [1, 2], None),
        ("a Log x", [0, 1], "%a"),
        ("a Neg x", [np.nan, 1], "%a"),
        ("a Add x given", [1, 2], None),
        ("a Add x given; b Sub a a", [1, 2], "%b"),
        (ATTEND, [1, 2], None),
        (f"{ATTEND}; n Neg p; r Sqrt n", [1, 2], "%r"),
        ("m Log bits; e Exp x; s Add e m; p Softmax s", [100, 1], "%e"),
        ("m Log bits; a Add x m; b Add a x; p Softmax b", [3e38, 1], "%b"),
        ("e Exp x; r Sigmoid e", [100, 1], "%e"),
        ("e Exp x; s Sigmoid e; n Neg s; r Log n", [100, 1], "%r"),
    ],
)
def test_the_culprit(body, x, node):
    assert culprit(body, x) == node


def test_a_nan_that_keeps_a_loop_going_is_found_with_its_caller(monkeypatch):
    monkeypatch.setattr("xdsl_anf.evaluator.running.non_finite._PATIENCE", 100)
    module = parse("""
    anf.graph @main(%x) {
      %f = anf.closure @spin
      %r = anf.call %f(%x)
      %n = anf.primitive "Neg"(%r)
      anf.return %n
    }
    anf.graph private @spin(%x) {
      %y = anf.primitive "Log"(%x)
      %f = anf.closure @spin
      %r = anf.call %f(%y)
      anf.return %r
    }""")
    report = first_nan(module, [np.float32([2])])
    assert report.site.node == "%y = Log"
    assert report.operands[0].least == pytest.approx(np.log(np.log(2)))
    assert [caller.node for caller in report.callers] == ["%r = call spin"]


def test_exit_codes_and_json(tmp_path):
    (path := tmp_path / "p.mlir").write_text(text("a Cast x half; b Sub a a"))
    np.save(x := tmp_path / "x.npy", np.float32([1, 2]))
    assert anf("run", path, "--inputs", x, "--first-nan").exit_code == 0
    np.save(x, np.float32([1e5, 2]))
    result = anf("run", path, "--inputs", x, "--first-nan", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["operands"][0]["greatest"]) == (1, 1e5)
    assert report["becomes_nan_at"]["node"] == "%b = Sub"


def test_a_nan_is_reported_although_the_run_later_fails():
    assert culprit("m Log bits; n Mul m bits; r Unheard n", [1, 2]) == "%m"
