"""A call of a function that has a model, as that model sees it."""

from collections.abc import Callable

from msgspec import Struct

from determinism_lint.ir.origins import ELEMENT
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ABSENT, NOTHING, UNKNOWN, Value
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Frame
from determinism_lint.resolve.python import container_ops


class Use(Struct):
    frame: Frame
    arguments: Arguments
    call_back: Callable[[Frame, Value, Arguments], Value]

    def elements(self, position: int = 0) -> Value:
        argument = self.arguments.get(position)
        return self.elements_of(argument) if argument else UNKNOWN if self.arguments.spread else NOTHING

    def elements_of(self, argument: Argument) -> Value:
        is_whole = argument.source is not None and argument.key is None
        return (
            container_ops.elements(self.frame, argument.source or 0)
            if is_whole
            else containers.elements(argument.value)
        )

    def apply(self, function: Value, *sequences: Argument) -> Value:
        """Calls the function on the elements."""
        given = [Argument(self.elements_of(each), each.source, ELEMENT) for each in sequences]
        return self.call_back(self.frame, function, Arguments(given)) if function - ABSENT else NOTHING
