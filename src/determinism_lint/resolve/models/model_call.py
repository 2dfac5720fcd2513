"""A call of a function that has a model, as that model sees it."""

from collections.abc import Callable

from msgspec import Struct

from determinism_lint.ir.origins import ELEMENT
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ABSENT, NOTHING, UNKNOWN, ValueSet
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Context
from determinism_lint.resolve.python import container_ops


class ModelCall(Struct):
    context: Context
    arguments: Arguments
    call_back: Callable[[Context, ValueSet, Arguments], ValueSet]

    def elements(self, position: int = 0) -> ValueSet:
        argument = self.arguments.get(position)
        return self.elements_of(argument) if argument else UNKNOWN if self.arguments.spread else NOTHING

    def elements_of(self, argument: Argument) -> ValueSet:
        is_whole = argument.source is not None and argument.key is None
        return (
            container_ops.elements(self.context, argument.source or 0)
            if is_whole
            else containers.elements(argument.value)
        )

    def apply(self, function: ValueSet, *sequences: Argument) -> ValueSet:
        """Calls the function on the elements."""
        given = [Argument(self.elements_of(each), each.source, ELEMENT) for each in sequences]
        return self.call_back(self.context, function, Arguments(given)) if function - ABSENT else NOTHING
