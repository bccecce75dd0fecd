"""A small function for each named op of linalg, and for each operator of TOSA.

A sample is the text of an op that gives `%r`. In it `<2x3xf32>` is a tensor type, and
`$2x3xf32` a new parameter of that type.
"""

import re

_TYPE = r"(?:[\d?]+x)*[if]\d+"


def function(name, text, result):
    parameters = []

    def parameter(match):
        parameters.append(f"%p{len(parameters)}: tensor<{match[1]}>")
        return f"%p{len(parameters) - 1}"

    text = re.sub(rf"\$({_TYPE})", parameter, text)
    text = re.sub(rf"(?<![\w>])<({_TYPE})>", r"tensor<\1>", text)
    return (
        f"func.func @{name}({', '.join(parameters)}) -> tensor<{result}> {{\n"
        f"{text}\nreturn %r : tensor<{result}>\n}}\n"
    )


def module_of(samples):
    """The samples, each a text and its result's type, as functions `@f0`, `@f1`, ..."""
    return "".join(function(f"f{n}", *sample) for n, sample in enumerate(samples))
