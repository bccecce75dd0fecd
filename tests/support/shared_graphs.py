"""Generates branch-free programs whose callers read different results of shared graphs.

A graph is reached directly, through partials, or through one shared `apply(f, x)`.
"""

from itertools import count

from support.programs import Generated, primitive
from xdsl_anf import dialect as anf


def generate_shared(random, graphs=5):
    salts = count(1)
    apply = anf.GraphOp("apply", [anf.UNKNOWN] * 2, public=False)
    applied = anf.CallOp(apply.arguments[0], apply.arguments[1:])
    apply.block.add_ops([applied, anf.ReturnOp(applied)])
    shared = []

    def fill(graph, values, results):
        def add(op):
            graph.block.add_op(op)
            return op.result

        def some(number):
            return [random.choice(values[-8:]) for _ in range(number)]

        def mix():
            operands = some(random.randint(1, 2))
            return add(anf.PrimitiveOp(primitive("Mix", salt=next(salts)), operands))

        def call(callee, width):
            function = add(anf.ClosureOp(callee.reference))
            arguments = some(len(callee.arguments))
            way = random.choice(("direct", "partial", "apply"))
            bound = {"direct": 0, "apply": len(arguments) - 1}.get(way)
            bound = random.randint(1, len(arguments)) if bound is None else bound
            if bound:
                function = add(anf.PartialOp([function, *arguments[:bound]]))
            if way == "apply":
                helper = add(anf.ClosureOp(apply.reference))
                result = add(anf.CallOp(helper, [function, arguments[-1]]))
            else:
                result = add(anf.CallOp(function, arguments[bound:]))
            return [
                add(anf.TupleGetItemOp([result, add(anf.ConstantOp(slot))]))
                for slot in random.sample(range(width), random.randint(1, width - 1))
            ]

        for _ in range(random.randint(4, 8)):
            if shared and random.random() < 0.5:
                values += call(*random.choice(shared))
            else:
                values.append(mix())
        result = add(anf.MakeTupleOp([mix() for _ in range(results)]))
        graph.block.add_op(anf.ReturnOp(result))

    for number in range(graphs):
        types = [anf.UNKNOWN] * random.randint(1, 3)
        graph, width = (
            anf.GraphOp(f"g{number}", types, public=False),
            random.randint(2, 4),
        )
        fill(graph, list(graph.arguments), width)
        shared.append((graph, width))
    main = anf.GraphOp("main", [anf.UNKNOWN] * 3)
    fill(main, list(main.arguments[:2]), 3)
    module = anf.make_module([main, apply, *(graph for graph, _ in shared)], main)
    return Generated(module, (0, 0, 0))
