"""What a program costs in arithmetic, parameters and memory, layer by layer."""

from .report import Cost, CostRow, Grouping, LoopCost, Uncounted, cost, macs_by_node

__all__ = [
    "Cost",
    "CostRow",
    "Grouping",
    "LoopCost",
    "Uncounted",
    "cost",
    "macs_by_node",
]
