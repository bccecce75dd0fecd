"""The last steps: erasing the nodes that nothing reads, and making names unique."""

from collections import Counter

from .graph import Graph, Node, Value


def erase_unused(graph: Graph, read: set[Value] | None = None) -> None:
    """Rules build all the results of a node, and fusing leaves the parts behind."""
    read = set[Value]() if read is None else read
    read.update(graph.outputs)
    kept: list[Node] = []
    for node in reversed(graph.nodes):
        if _checks(node) or not read.isdisjoint(node.outputs):
            kept.append(node)
            read.update(value for value in node.inputs if value is not None)
            for inner in node.graphs:
                erase_unused(inner, read)
    graph.nodes = kept[::-1]


def _checks(node: Node) -> bool:
    return node.is_check or any(n.is_check for g in node.graphs for n in g.walk())


def constants_of(graph: Graph) -> list[Value]:
    inputs = (value for node in graph.walk() for value in node.inputs)
    return list(dict.fromkeys(x for x in inputs if x and x.array is not None))


class _Names:
    def __init__(self) -> None:
        self._taken, self._repeats = set[str](), Counter[str]()

    def fresh(self, wish: str) -> str:
        """Protobuf takes only UTF-8, which a name in a dump need not be."""
        name = wish = wish.encode(errors="backslashreplace").decode()
        while name in self._taken:
            self._repeats[wish] += 1
            name = f"{wish}_{self._repeats[wish]}"
        self._taken.add(name)
        return name


def name_all(graph: Graph) -> None:
    """The inputs, the outputs and the weights get their wishes first."""
    values, nodes, named = _Names(), _Names(), set[Value]()

    def name(value: Value, otherwise: str) -> None:
        if value not in named:
            named.add(value)
            value.name = values.fresh(value.name or otherwise)

    weights = [value for value in constants_of(graph) if value.name]
    for value in (*graph.inputs, *graph.outputs, *weights):
        name(value, "input")
    graph.name = nodes.fresh(graph.name)
    for node in graph.walk():
        node.name = nodes.fresh(node.name)
        for value in filter(None, node.inputs):
            name(value, f"{node.name}/constant")
        for value in node.outputs:
            name(value, f"{node.name}/out")
        for inner in node.graphs:
            inner.name = f"{node.name}/{inner.name}"
            for value in inner.inputs:
                name(value, f"{node.name}/carried")
