"""Times each eliminator on the same program, and checks what it leaves.

The program is `gen_func_program.py`'s: functions of two chains of 50 ops, of which the
second is dead only across calls. Each function gives None if its peer is absent.
"""

import runpy
import shutil
import tempfile
from importlib.util import find_spec
from pathlib import Path

from timing import SHARED, best_processes, best_time
from xdsl.parser import Parser
from xdsl.transforms.dead_code_elimination import DeadCodeElimination

from xdsl_anf.dialect import PrimitiveOp
from xdsl_anf.driver import make_context
from xdsl_anf.transforms.dce import AnfDcePass
from xdsl_anf.transforms.lowering import ConvertToAnfPass

CONTEXT = make_context()


def func_text(ops):
    generator = runpy.run_path(str(SHARED / "benchmarks/gen_func_program.py"))
    return "\n".join(generator["program"](ops))


def count_primitives(module):
    return sum(isinstance(op, PrimitiveOp) for op in module.walk())


def time_anf_dce(module, live, **options):
    def check(result, _):
        result.verify()
        assert count_primitives(result) == live

    return best_time(
        lambda m: AnfDcePass(**options).apply(CONTEXT, m), module.clone, check
    )


def time_stock_dce(module):
    return best_time(lambda m: DeadCodeElimination().apply(CONTEXT, m), module.clone)


def ours(ops):
    module = Parser(CONTEXT, func_text(ops)).parse_module()
    ConvertToAnfPass().apply(CONTEXT, module)
    return time_anf_dce(module, count_primitives(module) // 2)


def xdsl(ops):
    """It does not look through calls, so it removes nothing here."""
    return time_stock_dce(Parser(CONTEXT, func_text(ops)).parse_module())


def mlir(ops):
    """The time with the pass, less the time to parse and print without it."""
    if (program := shutil.which("mlir-opt-22") or shutil.which("mlir-opt")) is None:
        return None
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "program.mlir")).write_text(func_text(ops))
        command = [program, "--mlir-disable-threading", path]
        plain, pruned = best_processes(command, [*command, "--remove-dead-values"])
    assert pruned.output.count("arith.") == ops // 2
    return pruned.seconds - plain.seconds


def jax(ops):
    if find_spec("jax") is None:
        return None
    import jax
    from jax import lax
    from jax.interpreters.partial_eval import dce_jaxpr

    def function():
        def two_chains(a, b):
            ends = [a, b]
            for step in range(50):
                op = (lax.mul, lax.add, lax.bitwise_xor)[step % 3]
                ends = [op(ends[0], a), op(ends[1], b)]
            return ends

        return jax.jit(two_chains)

    def main(a, b):
        for _ in range(ops // 100):
            a, b = function()(a, b)
        return a

    def check(_, result):
        calls = result[0].eqns
        assert sum(len(call.params["jaxpr"].eqns) for call in calls) == ops // 2

    def trace():
        # JAX remembers what it has pruned, so each run needs a program of its own.
        jax.clear_caches()
        return jax.make_jaxpr(main)(1, 2).jaxpr

    return best_time(lambda program: dce_jaxpr(program, [True]), trace, check)


ELIMINATORS = {
    "anf-dce": ours,
    "xDSL dce": xdsl,
    "JAX dce_jaxpr": jax,
    "mlir-opt --remove-dead-values": mlir,
}
