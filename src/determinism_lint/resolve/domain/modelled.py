"""Objects of libraries that remember what they were built from, which a name in the catalog cannot."""

from collections.abc import Callable

from determinism_lint.resolve.domain.abstract_values import FOREIGN, Kind, Value
from determinism_lint.resolve.domain.contexts import Arguments, Frame, Function

Call = Callable[[Frame, Value, Arguments], Value]


class Modelled(Kind, frozen=True):
    def attribute(self, name: str) -> Value:
        return FOREIGN

    def call(self, frame: Frame, arguments: Arguments, call: Call) -> Value:
        return FOREIGN

    def decorate(self, frame: Frame, definition: Value) -> Value:
        return definition

    def run_around(self, frame: Frame, function: Function) -> None:
        """At each call of a function that it decorates."""

    def iterate(self, frame: Frame) -> Value:
        return FOREIGN
