"""The decompositions of the primitives that write, against their kernels."""

from support.onnx_rules import case, check, floats, over
from support.primitive_cases import Variable
from support.primitives import f32, i32, i64
from xdsl_anf.transforms.export.decompositions import optimisers

X, ROWS = floats(4, 3), i32([2, 0, 2])


@over(
    case("Assign", Variable(X), 2 * X),
    case("AssignAdd", Variable(X), 2 * X),
    case("AssignSub", Variable(i32([5])), 2),
    case("InplaceCopy", Variable(X), floats(3)),
    case("InplaceZero", Variable(X), 0),
    case("InplaceMul", Variable(X.astype("float16")), floats(3)),
    case("InplaceAddExt", Variable(X), floats(3), 2),
    case("InplaceReLU", Variable(X)),
    case("InplaceClampTensor", Variable(X), None, 0.5),
    case("ScatterUpdate", Variable(X), ROWS[:2], floats(2, 3)),
    *(
        case(f"Scatter{how}", Variable(X), ROWS, floats(3, 3))
        for how in ("Add", "Sub", "Mul", "Div", "Max", "Min")
    ),
    case("ScatterNdAdd", Variable(X), i64([[1, 2], [1, 2]]), floats(2)),
    case("IndexAdd", Variable(X), ROWS, floats(4, 3), axis=1),
)
def test_an_update(case, tmp_path):
    check(case, tmp_path)


def step(definition, dtype="float32", **given):
    """Its state and gradient are vectors, and the other operands numbers below 1."""
    operands = []
    for place, parameter in enumerate(definition.signature.positional):
        vector = (abs(floats(place + 5)[:5]) + 1 + place).astype(dtype)
        if place in definition.writes:
            operands.append(Variable(vector))
        elif parameter.name == "gradient":
            operands.append(floats(5, dtype=dtype))
        elif not parameter.is_option:
            operands.append(f32(given.pop(parameter.name, 0.9 - place / 20)))
    return case(definition.name, *operands, **given)


STEPS = {definition.name: definition for definition in optimisers.RULES}


@over(
    *(step(definition) for name, definition in STEPS.items() if "Centered" not in name),
    step(STEPS["ApplyCenteredRMSProp"], epsilon=9),
    step(STEPS["Adam"], use_nesterov=True),
    step(STEPS["ApplyMomentum"], "float16", use_nesterov=True),
    step(STEPS["SGD"], nesterov=True, dampening=0.2, weight_decay=0.1),
    step(STEPS["SGD"], momentum=0),
)
def test_an_optimiser_step(case, tmp_path):
    check(case, tmp_path)
