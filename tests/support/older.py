"""Programs of MindSpore 1.x that 2.10 would compute differently, or not at all."""

import numpy as np

from .mlir import parse

INTEGERS = np.int32([7, -7, 7, -7, 6]), np.int32([2, 2, -2, -2, -3])
FLOATS = np.float32([[0, 4, 2], [5, 4, 1]])


def _type(array):
    element = {"int32": "i32", "int64": "i64", "float16": "f16", "float32": "f32"}
    return f"tensor<{''.join(f'{n}x' for n in array.shape)}{element[array.dtype.name]}>"


def _program(body, *inputs):
    parameters = ", ".join(
        f"%{name}: {_type(array)}" for name, array in zip("abc", inputs, strict=False)
    )
    return f"anf.graph @main({parameters}) {{\n{body}\nanf.return %r\n}}", list(inputs)


def _scalars(name, x, y, result):
    """MindSpore takes no scalar as an input, so they come and go as tensors."""
    x, y = np.asarray(x), np.asarray(y)
    first, second = (_type(array)[7:-1] for array in (x, y))
    body = f"""
      %x = anf.primitive "TensorToScalar"(%a) : {first}
      %y = anf.primitive "TensorToScalar"(%b) : {second}
      %z = anf.primitive "{name}"(%x, %y) : {result}
      %t = anf.constant {result}
      %r = anf.primitive "ScalarToTensor"(%z, %t) : tensor<{result}>"""
    return _program(body, x, y)


def _node(text, *inputs):
    return _program(f"%r = anf.primitive {text}", *inputs)


_ASSIGN = """
anf.graph @main(%a: tensor<2x3xf32>, %w: !anf.ref<tensor<2x3xf32>, "w">)
    attributes {defaults = #anf.tuple<#anf.tensor<1.0 : tensor<2x3xf32>>>} {
  %u = anf.constant #anf.u
  %first = anf.primitive "AssignAdd"(%w, %a, %u) [side_effect_mem = true]
  %u1 = anf.update_state(%u, %first) : !anf.umonad
  %second = anf.primitive "AssignAdd"(%w, %a, %u1) [side_effect_mem = true]
  %u2 = anf.update_state(%u1, %second) : !anf.umonad
  %r = anf.depend(%first, %u2)
  anf.return %r
}"""

PROGRAMS = {
    "div": _node('"Div"(%a, %b)', *INTEGERS),
    "argmax": _node('"Argmax"(%a) [axis = 1, output_type = i32]', FLOATS),
    "place": _node('"ArgMinWithValue"(%a) [axis = 1, keep_dims = true]', FLOATS),
    "maximum_grad": _node('"MaximumGrad"(%a, %b, %a)', FLOATS, FLOATS[0]),
    "minimum_grad": _node('"MinimumGrad"(%a, %b, %a)', FLOATS, FLOATS[0]),
    "layer_norm": _node(
        '"LayerNorm"(%a, %b, %b) [begin_norm_axis = 1, begin_params_axis = 1]',
        FLOATS.astype(np.float16),
        np.float16([1, 0.5, 0.25]),
    ),
    "renamed": _node('"TensorAdd"(%a, %a)', FLOATS),
    "cast": _program(
        '%t = anf.constant i32\n%r = anf.primitive "Cast"(%a, %t)', FLOATS
    ),
    "mixed": _program(
        """%n = anf.primitive "Neg"(%a) <kind = "PrimFunc", prim_type = #anf.none>
        %r = anf.primitive "MatMul"(%n, %a) [transpose_a = true]""",
        FLOATS,
    ),
    "assign": (_ASSIGN, [FLOATS]),
    "quotient": _scalars("ScalarDiv", -7, 2, "i64"),
    "quotient_i32": _scalars("ScalarDiv", np.int32(-7), np.int32(2), "i32"),
    "remainder": _scalars("scalar_mod", -7, 3, "i64"),
    "remainder_by_negative": _scalars("ScalarMod", 7, -3, "i64"),
    "remainder_i32": _scalars("ScalarMod", np.int32(-7), np.int32(-3), "i32"),
    "floor": _scalars("ScalarFloordiv", -7, 2, "i64"),
    "power": _scalars("ScalarPow", 2, 5, "i64"),
    "wide_sum": _scalars("ScalarAdd", 16777217, np.float32(0.5), "f64"),
    "less": _scalars("scalar_lt", 1, 2, "i1"),
    "not_equal": _scalars("scalar_ne", 1, 2, "i1"),
}


def older(name):
    text, inputs = PROGRAMS[name]
    return parse(text), inputs
