"""Answers to the questions that people bring to a dump.

Each subcommand of `anf` has a function of its name here. None changes its module.
"""

from ..transforms.analysis.selection import SelectionError
from .check import Check, Finding, check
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
    "AnfDotTarget",
    "Aspect",
    "Change",
    "Check",
    "Cost",
    "CostRow",
    "DeadCode",
    "DeadLine",
    "Difference",
    "Explanation",
    "Finding",
    "FirstNan",
    "Found",
    "FoundNode",
    "Liveness",
    "LoopCost",
    "Operand",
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
