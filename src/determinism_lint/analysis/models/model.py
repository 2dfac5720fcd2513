"""What a model is."""

from collections.abc import Callable

from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.values import Arguments, Value
from determinism_lint.syntax import nodes

Model = Callable[[Frame, Arguments, nodes.Node], Value]


def each_of(names: str, model: Model) -> dict[str, Model]:
    return {name if "." in name else f"builtins.{name}": model for name in names.split()}
