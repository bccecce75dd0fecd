"""The operators of TOSA."""

import re


def _tosa(mnemonic, operands, result, attributes=""):
    """An operand is a type, a constant and its type, or the list of a shape's sizes."""
    lines, names, types = [], [], []
    for n, operand in enumerate(operands):
        names.append(f"${operand}" if isinstance(operand, str) else f"%c{n}")
        if isinstance(operand, list):
            types.append(f"!tosa.shape<{len(operand)}>")
            values = f"{{values = dense<{operand}> : tensor<{len(operand)}xindex>}}"
            lines.append(f"%c{n} = tosa.const_shape {values} : () -> {types[-1]}")
        elif isinstance(operand, tuple):
            types.append(f"<{operand[1]}>")
            values = f"<{{values = dense<{operand[0]}> : {types[-1]}}}>"
            lines.append(f'%c{n} = "tosa.const"() {values} : () -> {types[-1]}')
        else:
            types.append(f"<{operand}>")
    attributes = re.sub(r"\[(.*?)\]", r"array<i64: \1>", attributes)
    lines.append(
        f"%r = tosa.{mnemonic} {', '.join(names)} {{{attributes}}}"
        f" : ({', '.join(types)}) -> <{result}>"
    )
    return "\n".join(lines), result


_MARGINS = {False: ([-1, 0], [1, 1]), True: ([1, 0], [3, 1])}
_ON_FLOATS = "abs ceil cos erf exp floor identity log reciprocal rsqrt sigmoid sin tanh"
_ZERO, _THREE = ("0.0", "1xf32"), (3, "1xi8")
_SHIFTS = ([0, 1, 2, 3, 7], "5xi32")
_PLANE = "pad = [1, 0, 2, 1], stride = [1, 2], dilation = [2, 1], acc_type = "
_POOL = "kernel = [2, 3], stride = [1, 2], pad = "

SAMPLES = [
    *(
        _tosa(name, ["2x3xf32"], "2x3xf32")
        for name in [
            "abs",
            "ceil",
            "cos",
            "erf",
            "exp",
            "floor",
            "identity",
            "log",
            "reciprocal",
            "rsqrt",
            "sigmoid",
            "sin",
            "tanh",
        ]
    ),
    *(_tosa(name, ["5xi32"], "5xi32") for name in ("abs", "bitwise_not", "clz")),
    *(
        _tosa(name, ["2x1xf32", "1x3xf32"], "2x3xf32")
        for name in ("add", "maximum", "minimum", "pow", "sub")
    ),
    *(
        _tosa(name, ["2x1xi32", "1x3xi32"], "2x3xi32")
        for name in ("bitwise_and", "bitwise_or", "bitwise_xor", "intdiv", "maximum")
    ),
    *(
        _tosa(name, ["9xi32"] * 2, "9xi1")
        for name in ("equal", "greater", "greater_equal")
    ),
    *(_tosa(f"logical_{name}", ["9xi1"] * 2, "9xi1") for name in ("and", "or", "xor")),
    *(
        _tosa(f"logical_{way}_shift", ["5xi32", _SHIFTS], "5xi32")
        for way in ("left", "right")
    ),
    *(
        _tosa(
            "arithmetic_right_shift", ["5xi32", _SHIFTS], "5xi32", f"round = {rounds}"
        )
        for rounds in ("true", "false")
    ),
    _tosa("logical_not", ["4xi1"], "4xi1"),
    _tosa("select", ["2x1xi1", "2x3xf32", "1x3xf32"], "2x3xf32"),
    _tosa("mul", ["5xi32", "5xi32", (2, "1xi8")], "5xi32"),
    _tosa("negate", ["5xi8", _THREE, (120, "1xi8")], "5xi8"),
    _tosa("clamp", ["9xi8"], "9xi8", "min_val = -3 : i8, max_val = 4 : i8"),
    _tosa(
        "minimum",
        [("[0x7FC00000, 1.0]", "2xf32"), "2xf32"],
        "2xf32",
        "nan_mode = IGNORE",
    ),
    *(
        _tosa("cast", [f"9x{source}"], f"9x{target}")
        for source, target in zip(
            ("f32", "f32", "i32", "i32", "i1", "i8", "f16"),
            ("i32", "f16", "i1", "i8", "i32", "f32", "i32"),
            strict=True,
        )
    ),
    _tosa("cast", [("[2.5, -3.5, 1.0e10, -1.0e10]", "4xf32")], "4xi32"),
    _tosa("cast", [("[126.5, 127.5, -200.0]", "3xf32")], "3xi8"),
    _tosa("table", ["9xi8", (list(range(127, -129, -1)), "256xi8")], "9xi8"),
    _tosa("table", ["9xi16", ([n * n % 999 for n in range(513)], "513xi16")], "9xi32"),
    *(
        _tosa(f"reduce_{name}", [f"2x3x{element}"], f"2x1x{element}", "axis = 1 : i32")
        for name, element in {
            "all": "i1",
            "any": "i1",
            "max": "f32",
            "min": "i32",
            "product": "f32",
            "sum": "i32",
        }.items()
    ),
    _tosa("argmax", ["3x4xf32"], "4xi32", "axis = 0 : i32"),
    _tosa(
        "argmax",
        [("[0x7FC00000, 1.0, 2.0]", "3xf32")],
        "i32",
        "axis = 0 : i32, nan_mode = IGNORE",
    ),
    _tosa("matmul", ["2x3x4xi8", "2x4x2xi8", _THREE, _THREE], "2x3x2xi32"),
    _tosa(
        "conv2d",
        ["2x5x6x3xf32", "4x2x3x3xf32", "4xf32", _ZERO, _ZERO],
        "2x4x4x4xf32",
        _PLANE + "f32",
    ),
    _tosa(
        "conv2d",
        ["2x5x6x3xi8", "4x2x3x3xi8", "1xi32", _THREE, _THREE],
        "2x4x4x4xi32",
        _PLANE + "i32",
    ),
    _tosa(
        "depthwise_conv2d",
        ["2x5x6x3xf32", "2x3x3x2xf32", "6xf32", _ZERO, _ZERO],
        "2x4x4x6xf32",
        _PLANE + "f32",
    ),
    _tosa(
        "depthwise_conv2d",
        ["2x5x6x3xi8", "2x3x3x2xi8", "6xi32", _THREE, _THREE],
        "2x4x4x6xi32",
        _PLANE + "i32",
    ),
    _tosa(
        "conv3d",
        ["1x3x4x5x2xf32", "3x2x2x2x2xf32", "3xf32", _ZERO, _ZERO],
        "1x3x2x4x3xf32",
        "pad = [1, 0, 0, 0, 0, 1], stride = [1, 2, 1],"
        " dilation = [1, 1, 2], acc_type = f32",
    ),
    *(
        _tosa(
            "transpose_conv2d",
            ["1x3x2x2xf32", "3x3x2x2xf32", "3xf32", _ZERO, _ZERO],
            result,
            f"out_pad = {padding}, stride = [2, 3], acc_type = f32",
        )
        for padding, result in (
            ([0, 0, 0, 0], "1x7x5x3xf32"),
            ([-1, 1, 1, -1], "1x7x5x3xf32"),
        )
    ),
    _tosa("max_pool2d", ["1x4x5x2xi8"], "1x4x3x2xi8", _POOL + "[1, 0, 1, 1]"),
    _tosa("max_pool2d", ["1x4x5x2xf32"], "1x4x3x2xf32", _POOL + "[1, 0, 1, 1]"),
    _tosa(
        "avg_pool2d",
        ["1x4x5x2xf32", _ZERO, _ZERO],
        "1x4x3x2xf32",
        _POOL + "[1, 0, 1, 1], acc_type = f32",
    ),
    _tosa(
        "avg_pool2d",
        ["1x4x5x2xf32", _ZERO, _ZERO],
        "1x3x2x2xf32",
        _POOL + "[0, 0, 0, 0], acc_type = f32",
    ),
    _tosa(
        "avg_pool2d",
        ["1x4x5x2xi8", _THREE, _THREE],
        "1x4x3x2xi8",
        _POOL + "[1, 0, 1, 1], acc_type = i32",
    ),
    _tosa("concat", ["2x1xi32", "2x3xi32"], "2x4xi32", "axis = 1 : i32"),
    _tosa("pad", ["2x3xf32", [1, 0, 2, 1], ("1.5", "1xf32")], "3x6xf32"),
    _tosa("reshape", ["2x6xf32", [3, -1]], "3x4xf32"),
    _tosa("reverse", ["2x3xf32"], "2x3xf32", "axis = 1 : i32"),
    _tosa("slice", ["4x5xf32", [1, 2], [2, 3]], "2x3xf32"),
    _tosa("tile", ["2x1xf32", [2, 3]], "4x3xf32"),
    _tosa("transpose", ["2x3x4xf32"], "3x4x2xf32", "perms = array<i32: 1, 2, 0>"),
    _tosa("gather", ["2x3x2xf32", ([[2, 0], [1, 1]], "2x2xi32")], "2x2x2xf32"),
    _tosa(
        "scatter",
        ["2x3x2xf32", ([[2, 0], [1, 2]], "2x2xi32"), "2x2x2xf32"],
        "2x3x2xf32",
    ),
    *(
        _tosa(
            "resize",
            # On integers MLIR rounds a negative place toward 0, the specification down.
            [f"1x3x4x2x{source}", [4, 2, 3, 2], *_MARGINS[target == "i32"]],
            f"1x6x6x2x{target}",
            f"mode = {mode}",
        )
        for mode, source, target in (
            ("BILINEAR", "f32", "f32"),
            ("BILINEAR", "i8", "i32"),
            ("NEAREST_NEIGHBOR", "f32", "f32"),
            ("NEAREST_NEIGHBOR", "i8", "i8"),
        )
    ),
    (
        """%r = tosa.cond_if $i1 (%a = $2xf32) : <i1> (<2xf32>) -> <2xf32> {
        ^bb0(%a: <2xf32>):
          %e = tosa.exp %a : (<2xf32>) -> <2xf32>
          tosa.yield %e : <2xf32>
        } else {
        ^bb0(%a: <2xf32>):
          tosa.yield %a : <2xf32>
        }""",
        "2xf32",
    ),
    (
        """%limit = "tosa.const"() <{values = dense<500> : <i32>}> : () -> <i32>
        %r = tosa.while_loop (%a = $i32) : (<i32>) -> <i32> {
          %c = tosa.greater %limit, %a : (<i32>, <i32>) -> <i1>
          tosa.yield %c : <i1>
        } do {
        ^bb0(%a: <i32>):
          %size = tosa.abs %a : (<i32>) -> <i32>
          %next = tosa.add %size, %size : (<i32>, <i32>) -> <i32>
          tosa.yield %next : <i32>
        }""",
        "i32",
    ),
]
