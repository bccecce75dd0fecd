import numpy as np

from support.mlir import parse
from xdsl_anf.driver import apply_passes, load, save
from xdsl_anf.evaluator import run

# As MindSpore lists `y = -x; z = abs(y); y *= 3; return y, z`, with no Load for `z`.
PROGRAM = """
anf.graph @main(%x: tensor<2xf32>) {
  %u = anf.constant #anf.u
  %three = anf.constant 3
  %y = anf.primitive "Neg"(%x) <kind = "PrimFunc"> : !anf.ref<tensor<2xf32>>
  %w = anf.primitive "InplaceMuls"(%y, %three, %u) <kind = "PrimFunc">
    : !anf.ref<tensor<2xf32>>
  %z = anf.primitive "Abs"(%y) <kind = "PrimFunc"> : tensor<2xf32>
  %u1 = anf.update_state(%u, %w) : !anf.umonad
  %both = anf.make_tuple(%w, %z) : tuple<!anf.ref<tensor<2xf32>>, tensor<2xf32>>
  %r = anf.depend(%both, %u1) : tuple<!anf.ref<tensor<2xf32>>, tensor<2xf32>>
  anf.return %r
}"""


def test_a_read_with_no_load_comes_before_the_write(tmp_path):
    save(parse(PROGRAM), path := tmp_path / "model.ir")
    text = path.read_text()
    assert text.index("InplaceMuls") < text.index("Abs")
    for passes in ("anf-validate", "anf-simplify"):
        apply_passes(module := load(path), passes)
        y, z = run(module, [np.float32([1, 2])]).outputs
        assert (y.tolist(), z.tolist()) == ([-3, -6], [1, 2])
