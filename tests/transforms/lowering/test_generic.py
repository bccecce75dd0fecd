"""Generated `linalg.generic` ops agree with their loops, run point by point."""

import random
from dataclasses import dataclass
from itertools import product

import numpy as np
import pytest

from support.fuzzing import case_count
from support.lowering import lowered
from xdsl_anf.dialect import graphs_of
from xdsl_anf.evaluator import run

DTYPES = {"f32": np.float32, "i32": np.int32, "i1": np.bool_}


@dataclass
class Body:
    """Reads `%x` and `%y`, `%i` (a loop's index) and the outputs `%p` and `%q`."""

    input: str
    outputs: str
    text: str
    step: object
    loops: bool = False


def best(predicate, keep, wins, kept, swap=False):
    arms = "%q, %i" if swap else "%i, %q"
    return Body(
        "f32",
        "f32 i32",
        f"%c = arith.cmpf {predicate} : f32 \n %r = {keep} : f32"
        f"\n %s = arith.select %c, {arms} : i32",
        lambda x, y, i, p, q: (kept(x, p), i if wins(x, p) else q),
    )


def fold(type, op, step, loops=False):
    return Body(
        type, type, f"%r = arith.{op} : {type}", lambda x, y, i, p: (step(x, p),), loops
    )


BODIES = {
    "dot": Body(
        "i32",
        "i32",
        "%m = arith.muli %x, %y : i32 \n %r = arith.addi %p, %m : i32",
        lambda x, y, i, p: (p + x * y,),
    ),
    "float dot": Body(
        "f32",
        "f32",
        "%m = arith.mulf %x, %y : f32 \n %r = arith.subf %p, %m : f32",
        lambda x, y, i, p: (p - x * y,),
    ),
    "two sums": Body(
        "i32",
        "i32 i32",
        "%r = arith.addi %i, %p : i32 \n %s = arith.muli %q, %y : i32",
        lambda x, y, i, p, q: (p + i, q * y),
    ),
    "max": fold("f32", "maximumf %x, %p", np.maximum),
    "minnum": fold("f32", "minnumf %p, %x", np.fmin),
    "maxui": fold(
        "i32", "maxui %x, %p", lambda x, p: max(x, p, key=lambda n: int(n) % 2**32)
    ),
    "any": fold("i1", "ori %x, %p", np.logical_or),
    "all": fold("i1", "maxsi %x, %p", np.logical_and),
    "parity": fold("i1", "addi %x, %p", np.logical_xor, loops=True),
    "alternate": fold("i32", "subi %x, %p", np.subtract, loops=True),
    "last": fold("i32", "addi %x, %x", lambda x, p: x + x, loops=True),
    "torch argmax": best(
        "ogt, %x, %p", "arith.maximumf %x, %p", np.greater, np.maximum
    ),
    "last argmax": best(
        "ole, %p, %x", "arith.maximumf %p, %x", np.greater_equal, np.maximum
    ),
    "argmin": best(
        "olt, %x, %p",
        "arith.select %c, %x, %p",
        np.less,
        lambda x, p: x if x < p else p,
    ),
    "negated argmin": best(
        "ugt, %x, %p",
        "arith.select %c, %p, %x",
        np.less_equal,
        lambda x, p: x if x <= p else p,
        swap=True,
    ),
    "horner": Body(
        "i32",
        "i32 i32",
        "%m = arith.muli %p, %y : i32 \n %r = arith.addi %m, %x : i32"
        "\n %t = arith.xori %q, %i : i32 \n %s = arith.addi %t, %p : i32",
        lambda x, y, i, p, q: (p * y + x, (q ^ i) + p),
        loops=True,
    ),
    "guarded division": Body(
        "i32",
        "i32",
        """%z = arith.constant 0 : i32
        %c = arith.cmpi ne, %y, %z : i32
        %t = scf.if %c -> (i32) {
          %d = arith.floordivsi %x, %y : i32
          scf.yield %d : i32
        } else { scf.yield %i : i32 }
        %r = arith.addi %t, %p : i32""",
        lambda x, y, i, p: (p + (x // y if y else i),),
    ),
}


def random_index(rng, loops):
    a, b = rng.choice(loops), rng.choice(loops)
    return rng.choice(
        (
            a,
            a,
            a,
            a,
            a,
            "0",
            "1",
            f"{a} * 2 + {b}",
            f"{a} + 1",
            f"{a} floordiv 2",
            f"3 - {a}",
        )
    )


def locate(access, point):
    names = {f"d{loop}": index for loop, index in enumerate(point)}
    return tuple(eval(index.replace("floordiv", "//"), names) for index in access)


def random_array(rng, type, shape):
    choices = {
        "f32": (-2, -1, 0, 1, 1, 2, 3, -np.inf, np.nan),
        "i32": range(-3, 4),
        "i1": (0, 1),
    }
    count = int(np.prod(shape))
    return np.array(rng.choices(choices[type], k=count), DTYPES[type]).reshape(shape)


def random_op(rng, body):
    sizes = rng.choices((1, 2, 3, 4), (1, 3, 2, 1), k=rng.randint(1, 4))
    loops = [f"d{loop}" for loop in range(len(sizes))]
    points = list(product(*map(range, sizes)))
    kept = rng.sample(loops, rng.randint(0, len(loops)))
    first = [random_index(rng, loops) for _ in range(rng.randint(0, 3))]
    written = [rng.choice([loop] * 9 + [f"{loop} * 2 + 1"]) for loop in kept]
    written += ["0"] * (rng.random() < 0.2)
    second = [loop for loop in loops if loop not in written or rng.random() < 0.4]
    first += [loop for loop in second if loop not in first and rng.random() < 0.7]
    for access in (first, second, written):
        rng.shuffle(access)
    types = [body.input] * 2 + body.outputs.split()
    accesses = [first, second] + [written] * (len(types) - 2)
    shapes = [
        np.max([locate(a, point) for point in points], axis=0) + 1 for a in accesses
    ]
    arrays = [
        random_array(rng, t, s.astype(int)) for t, s in zip(types, shapes, strict=True)
    ]

    unknown, indexed = rng.choice((0, 0, 0.5, 1)), rng.randrange(len(loops))
    axes = [
        ["?" if rng.random() < unknown else str(n) for n in a.shape] for a in arrays
    ]
    axes[3:] = axes[2:3] * len(axes[3:])
    tensors = [f"tensor<{'x'.join([*a, t])}>" for a, t in zip(axes, types, strict=True)]
    names, outs = [f"%a{n}" for n in range(len(types))], ", ".join(tensors[2:])
    maps = (f"affine_map<({', '.join(loops)}) -> ({', '.join(a)})>" for a in accesses)
    kinds = ("parallel" if loop in kept else "reduction" for loop in loops)
    count = len(types) - 2
    results = ", ".join(("%o0", "%o1")[:count])
    text = f"""
    func.func @main({", ".join(map("{}: {}".format, names, tensors))}) -> ({outs}) {{
      {results} = "linalg.generic"({", ".join(names)}) <{{
        indexing_maps = [{", ".join(maps)}],
        iterator_types = [{", ".join(map("#linalg.iterator_type<{}>".format, kinds))}],
        operandSegmentSizes = array<i32: 2, {count}>}}> ({{
      ^bb0({", ".join(map("%{}: {}".format, "xypq", types))}):
        %index = linalg.index {indexed} : index
        %i = arith.index_cast %index : index to i32
        {body.text}
        linalg.yield {", ".join(("%r", "%s")[:count])} : {", ".join(types[2:])}
      }}) : ({", ".join(tensors)}) -> ({outs})
      return {results} : {outs}
    }}"""

    state = [array.copy() for array in arrays]
    with np.errstate(all="ignore"):
        for point in points:
            x, y, *totals = (
                s[locate(a, point)] for s, a in zip(state, accesses, strict=True)
            )
            values = body.step(x, y, np.int32(point[indexed]), *totals)
            for output, value in zip(state[2:], values, strict=True):
                output[locate(written, point)] = value
    return text, arrays, state[2:]


def test_a_dynamic_axis_of_size_one_follows_no_loop():
    x, one = "tensor<3x?xi32>", "tensor<1xi32>"
    module = lowered(
        f"""func.func @main(%x: {x}, %o: {one}) -> {one} {{
          %r = linalg.generic {{iterator_types = ["parallel", "reduction"],
            indexing_maps = [affine_map<(i, k) -> (k, i)>, affine_map<(i, k) -> (i)>]}}
              ins(%x : {x}) outs(%o : {one}) {{
          ^bb0(%term: i32, %sum: i32):
            %next = arith.addi %term, %sum : i32
            linalg.yield %next : i32
          }} -> {one}
          return %r : {one}
        }}"""
    )
    inputs = np.array([[1], [2], [3]], np.int32), np.array([10], np.int32)
    assert run(module, inputs).value.tolist() == [16]


@pytest.mark.parametrize("name", BODIES)
def test_agrees_with_its_loops(name):
    body, looped = BODIES[name], False
    for seed in range(case_count(12)):
        text, inputs, expected = random_op(random.Random(f"{name}{seed}"), body)
        module = lowered(text)
        looped |= len(graphs_of(module)) > 1
        for actual, wanted in zip(run(module, inputs).outputs, expected, strict=True):
            np.testing.assert_array_equal(actual, wanted, text, strict=True)
    assert looped == body.loops
