"""Answers to the questions that people bring to a dump.

Each subcommand of `anf` has a function of its name here. None changes its module.
"""

from typing import TYPE_CHECKING

from ..formats.lazy import import_on_first_use

if TYPE_CHECKING:
    from ..transforms.analysis.selection import SelectionError
    from .check import Check, Finding, check
    from .compare import Agreement, Departure, OutputError, compare
    from .comparison.aspects import Aspect
    from .cost import Cost, CostRow, LoopCost, Uncounted, cost
    from .dead import DeadCode, DeadLine, dead
    from .diff import Change, Difference, Uncompared, diff
    from .draw import AnfDotTarget, RenderError, draw, render
    from .explain import Explanation, Operand, Suspect, explain
    from .find import Found, FoundNode, find
    from .first_nan import FirstNan, first_nan
    from .report import Report, Site
    from .stages import Stage, Stages, diff_stages
    from .stats import Stats, stats
    from .view import View, view
    from .why import Liveness, why

__all__ = [
    "Agreement",
    "AnfDotTarget",
    "Aspect",
    "Change",
    "Check",
    "Cost",
    "CostRow",
    "DeadCode",
    "DeadLine",
    "Departure",
    "Difference",
    "Explanation",
    "Finding",
    "FirstNan",
    "Found",
    "FoundNode",
    "Liveness",
    "LoopCost",
    "Operand",
    "OutputError",
    "RenderError",
    "Report",
    "SelectionError",
    "Site",
    "Stage",
    "Stages",
    "Stats",
    "Suspect",
    "Uncompared",
    "Uncounted",
    "View",
    "check",
    "compare",
    "cost",
    "dead",
    "diff",
    "diff_stages",
    "draw",
    "explain",
    "find",
    "first_nan",
    "render",
    "stats",
    "view",
    "why",
]

import_on_first_use(__name__)
