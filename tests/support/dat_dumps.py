"""`.dat` text for tests: printed from a module, or written from a few words."""

from io import StringIO

from xdsl_anf.printer.dat import print_dat


def dat_text(module, **options):
    out = StringIO()
    print_dat(module, out, **options)
    return out.getvalue()


def dat_graph(number, parameters, statements, result):
    """An untyped graph `g.<number>`. `parameters` are the N of each `%paraN`."""
    declared = "        , ".join(f"%para{n}    # p{n}\n" for n in parameters)
    lines = [f"%{n} = {call}" for n, call in enumerate(statements, 1)]
    lines.append(f"Primitive::Return{{prim_type=1}}({result})")
    body = "".join(f"    {line} #scope: Default\n" for line in lines)
    heading = f"# [No.{number}] g.{number}\n\nfuncgraph fg_{number}(\n"
    return f"{heading}        {declared}    ) {{\n{body}}}\n\n\n"


def dat_file(*graphs):
    return f"{''.join(graphs)}# num of total function graphs: {len(graphs)}"


def call_chain(length):
    """Each graph calls the next."""
    graphs = (
        dat_graph(n, [n], [f"FuncGraph::fg_{n + 1}(%para{n})"], "%1")
        for n in range(1, length)
    )
    return dat_file(*graphs, dat_graph(length, [length], [], f"%para{length}"))


def nested_closures(depth):
    """Each graph calls the next with its parent's parameter."""
    graphs = (
        dat_graph(n, [n], [f"FuncGraph::fg_{n + 1}(%para{max(1, n - 1)})"], "%1")
        for n in range(1, depth)
    )
    return dat_file(*graphs, dat_graph(depth, [depth], [], f"%para{depth - 1}"))
