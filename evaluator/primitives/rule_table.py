"""What one pass knows of each primitive, such as its ONNX form or its cost."""

from collections.abc import Callable, Iterator, Mapping
from typing import TypeVar

from xdsl.ir import Operation

from .definition import PrimitiveDef
from .matching import definition_of

_Rule = TypeVar("_Rule")


class RuleTable(Mapping[PrimitiveDef, _Rule]):
    """Rules by definition, so that one rule serves all the names of a primitive.

    COSTS = RuleTable[Callable[[Match], int]]()

    @COSTS.rule(mat_mul, batch_mat_mul)
    def product_cost(node: Match) -> int: ...
    """

    def __init__(self, *tables: Mapping[PrimitiveDef, _Rule]) -> None:
        """It starts with the rules of `tables`, such as one from each family's file."""
        self._rules: dict[PrimitiveDef, _Rule] = {}
        for table in tables:
            for definition, rule in table.items():
                self.add(definition, rule)

    def add(self, definition: PrimitiveDef, rule: _Rule) -> None:
        if definition in self._rules:
            raise ValueError(f"{definition.name} has a rule already")
        self._rules[definition] = rule

    def rule(self, *definitions: PrimitiveDef) -> Callable[[_Rule], _Rule]:
        """Makes the function below it the rule of these primitives."""

        def add(rule: _Rule) -> _Rule:
            for definition in definitions:
                self.add(definition, rule)
            return rule

        return add

    def rule_for(self, op: Operation) -> _Rule | None:
        definition = definition_of(op)
        return None if definition is None else self._rules.get(definition)

    def __getitem__(self, definition: PrimitiveDef) -> _Rule:
        return self._rules[definition]

    def __iter__(self) -> Iterator[PrimitiveDef]:
        return iter(self._rules)

    def __len__(self) -> int:
        return len(self._rules)
