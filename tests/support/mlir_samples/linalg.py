"""The named ops of linalg."""

import re

from xdsl_anf.dialect.external.linalg import named


def _linalg(mnemonic, inputs, output, head=""):
    operands = ", ".join(f"${type}" if "x" in type else "%zero" for type in inputs)
    types = ", ".join(f"<{type}>" if "x" in type else type for type in inputs)
    text = (
        f"%zero = arith.constant 3 : i32\n%r = linalg.{mnemonic} {head}"
        f" ins({operands} : {types}) outs(${output} : <{output}>) -> <{output}>"
    )
    return text, output


def _shaped(layout, sizes, element):
    return "x".join([*(str(sizes[letter]) for letter in layout), element])


def _window(name, element):
    """A convolution or pooling whose layouts are in its name, with room to spare."""
    parts = name.removeprefix("depthwise_").removesuffix("_q").split("_")
    others = {"n": 2, "g": 2, "c": 3, "f": 4, "m": 2}
    if parts[0] == "pooling":
        image = output = parts[1]
        kernel = re.sub("[nc]", "", image)
    elif len(parts) == 2:
        image = kernel = output = "dhw"[-int(parts[1][0]) :]
    else:
        image, kernel = parts[2:]
        output = (
            image.replace("c", "f") if "f" in kernel else image + "m" * ("m" in kernel)
        )
    rank = sum(letter in image for letter in "dhw")
    head = ""
    if len(parts) > 2:
        # MindSpore's own max pooling and convolution in 3-D have no dilation.
        gap = 1 if "max" in name or rank == 3 else 2
        strides, dilations = [1, 1, 2][-rank:], [1, gap, 1][-rank:]
        head = f"{{strides = dense<{strides}> : <{rank}xi64>,"
        head += f" dilations = dense<{dilations}> : <{rank}xi64>}}"
    inputs = [
        _shaped(image, others | {"d": 3, "h": 5, "w": 9}, element),
        _shaped(kernel, others | {"d": 2, "h": 2, "w": 3}, element),
    ]
    if name.endswith("_q"):
        inputs, element = (
            [t.replace(element, "i8") for t in inputs] + ["i32"] * 2,
            "i32",
        )
    output = _shaped(output, others | {"d": 2, "h": 3, "w": 3}, element)
    return _linalg(name, inputs, output, head)


def _maps(*results):
    maps = (f"affine_map<(m, n, k) -> ({result})>" for result in results)
    return f"indexing_maps = [{', '.join(maps)}]"


SAMPLES = [
    *(
        _window(name, element)
        for name in f"{named.CONVOLUTIONS} {named.POOLINGS}".split()
        for element in ("f32", "i32")
        if element == "i32" or not name.endswith(("_q", "unsigned"))
    ),
    *(
        _linalg(name, [f"{shape}xf32" for shape in shapes], f"{output}f32")
        for name, *shapes, output in (
            ("batch_matmul", "2x3x4", "2x4x5", "2x3x5x"),
            ("batch_matvec", "2x3x4", "2x4", "2x3x"),
            ("batch_mmt4d", "2x2x3x4x5", "2x3x3x2x5", "2x2x3x4x2x"),
            ("batch_reduce_matmul", "2x3x4", "2x4x5", "3x5x"),
            ("batch_vecmat", "2x4", "2x4x5", "2x5x"),
            ("dot", "4", "4", ""),
            ("matvec", "3x4", "4", "3x"),
            ("mmt4d", "2x3x4x5", "3x3x2x5", "2x3x4x2x"),
            ("vecmat", "4", "4x5", "5x"),
        )
    ),
    _linalg("matmul", ["4x2xi8", "3x4xi8"], "2x3xi32", _maps("k, m", "n, k", "m, n")),
    _linalg(
        "matmul",
        ["2x4xi8", "4x3xi8"],
        "2x3xi32",
        "{cast = #linalg.type_fn<cast_unsigned>}",
    ),
    _linalg(
        "contract", ["4x2xf32", "3x4xf32"], "3x2xf32", _maps("k, m", "n, k", "n, m")
    ),
    _linalg(
        "quantized_batch_matmul", ["2x3x4xi8", "2x4x5xi8", "i32", "i32"], "2x3x5xi32"
    ),
    _linalg("copy", ["3xi8"], "3xf32"),
    _linalg("select", ["3xi1", "3xf32", "3xf32"], "3xf32"),
    _linalg("div_unsigned", ["5xi32", "5xi32"], "5xi32"),
    _linalg("div", ["5xi32", "5xi32"], "5xi32"),
    _linalg(
        "elementwise",
        ["4x2xi32", "3xi32"],
        "2x3x4xi32",
        "kind = #linalg.elementwise_kind<max_unsigned> "
        + _maps("k, m", "n", "m, n, k"),
    ),
    *(
        _linalg(name, ["5xf32"] * 2, "5xf32")
        for name in ("add", "div", "max", "min", "mul", "powf", "sub")
    ),
    *(
        _linalg(name, ["5xf32"], "5xf32")
        for name in [
            "abs",
            "ceil",
            "erf",
            "exp",
            "floor",
            "log",
            "negf",
            "reciprocal",
            "round",
            "rsqrt",
            "sqrt",
            "square",
            "tanh",
        ]
    ),
    (
        "%r = linalg.map { arith.subf } ins($3xf32, $3xf32 : <3xf32>, <3xf32>)"
        " outs($3xf32 : <3xf32>)",
        "3xf32",
    ),
    (
        "%r = linalg.reduce { arith.subf } ins($2x3xf32 : <2x3xf32>)"
        " outs($2xf32 : <2xf32>) dimensions = [1]",
        "2xf32",
    ),
]
