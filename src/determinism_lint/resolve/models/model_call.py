"""Defines what the model of a library's function is given: the calling context and the abstract arguments."""

from msgspec import Struct

from determinism_lint.ir.origins import ELEMENT
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Context
from determinism_lint.resolve.domain.modelled import CallValue
from determinism_lint.resolve.domain.value_sets import ABSENT, NOTHING, UNKNOWN
from determinism_lint.resolve.python import container_ops


class ModelCall(Struct):
    context: Context
    arguments: Arguments
    call_back: CallValue

    def elements(self, position: int = 0) -> ValueSet:
        if argument := self.arguments.get(position):
            return self.elements_of(argument)
        return UNKNOWN if self.arguments.spread else NOTHING

    def elements_of(self, argument: Argument) -> ValueSet:
        if argument.whole_source is None:
            return containers.elements(argument.value)
        return container_ops.elements(self.context, argument.whole_source)

    def apply(self, function: ValueSet, *sequences: Argument) -> ValueSet:
        """Calls the function on the elements."""
        given = [Argument(self.elements_of(each), each.source, ELEMENT) for each in sequences]
        return self.call_back(self.context, function, Arguments(given)) if function - ABSENT else NOTHING
