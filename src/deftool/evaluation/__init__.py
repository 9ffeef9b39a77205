"""Whether a model uses tools as their author meant: cases, the one scorer, and a report. No tool is ever run."""

from deftool.evaluation.cases import Case, CasesError, EarlierTurn, ExpectedCall, read_cases
from deftool.evaluation.report import Attempt, Report
from deftool.evaluation.running import aevaluate, evaluate
from deftool.evaluation.scoring import Score, score
from deftool.evaluation.writing import write_case

__all__ = [
    "Attempt", "Case", "CasesError", "EarlierTurn", "ExpectedCall", "Report", "Score", "aevaluate", "evaluate",
    "read_cases", "score", "write_case",
]  # fmt: skip
