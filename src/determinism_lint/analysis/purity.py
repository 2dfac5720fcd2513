"""Tells whether a file holds nothing but workflow code, so that a plain ban on a name is right in all of it."""

import re

from determinism_lint.analysis.marks import Trait, only
from determinism_lint.analysis.reach import Reach
from determinism_lint.analysis.workflows import top_frame
from determinism_lint.project.modules import Module
from determinism_lint.syntax import nodes

_RUNS_ONLY_SOMETIMES = re.compile(r"\bin_(?:workflow|sandbox|activity)\b|\bis_replaying\b|factory\b")


def holds_only_workflow_code(module: Module, reaches: list[Reach]) -> bool:
    if not reaches or _RUNS_ONLY_SOMETIMES.search(module.source.text):
        return False
    reached = {activation.function for reach in reaches for activation in reach.links}
    frame = top_frame(reaches[0].machine)

    def is_harmless(statement: nodes.Statement) -> bool:
        if isinstance(statement, nodes.Function):
            return statement in reached and "activity" not in " ".join(map(module.text_of, statement.decorators))
        if isinstance(statement, nodes.Class | nodes.With):
            return all(map(is_harmless, statement.body))
        if isinstance(statement, nodes.Assign):
            return not (statement.value and only(frame.deep_marks(frame.evaluate(statement.value)), Trait.IMPORTED))
        if isinstance(statement, nodes.Evaluate):
            return isinstance(statement.value, nodes.Constant)
        return isinstance(statement, nodes.Import | nodes.Simple)

    return all(map(is_harmless, module.summary.body))
