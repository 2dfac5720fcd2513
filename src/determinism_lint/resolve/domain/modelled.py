"""Defines the abstract value of a library's object that remembers what it was built from, which a name cannot."""

from collections.abc import Callable

from determinism_lint.resolve.domain.abstract_values import AbstractValue, ValueSet
from determinism_lint.resolve.domain.contexts import Arguments, Context, Function
from determinism_lint.resolve.domain.value_sets import FOREIGN

CallValue = Callable[[Context, ValueSet, Arguments], ValueSet]


class Modelled(AbstractValue, frozen=True):
    def attribute(self, name: str) -> ValueSet:
        return FOREIGN

    def call(self, context: Context, arguments: Arguments, call: CallValue) -> ValueSet:
        return FOREIGN

    def decorate(self, context: Context, definition: ValueSet) -> ValueSet:
        return definition

    def run_wrappers(self, context: Context, function: Function) -> None:
        """Does what the object does at each call of a function that it decorates."""

    def iterate(self, context: Context) -> ValueSet:
        return FOREIGN
