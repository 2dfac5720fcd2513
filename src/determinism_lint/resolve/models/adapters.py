"""Models pydantic's `TypeAdapter`, which validates and dumps values of the type that it was given."""

from msgspec.structs import replace

from determinism_lint.ir.origins import type_written_at
from determinism_lint.resolve.domain.abstract_values import ValueSet, depth_of
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import Argument, Arguments, Class, Context, Instance
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.modelled import CallValue, Modelled
from determinism_lint.resolve.domain.value_sets import FOREIGN, UNKNOWN, one, ordered, union
from determinism_lint.resolve.models import records
from determinism_lint.resolve.python import attributes, names


class Adapter(Modelled, frozen=True):
    described: ValueSet
    method: str = ""

    @property
    def depth(self) -> int:
        return depth_of([self.described])

    def __repr__(self) -> str:
        return f"adapter {list(ordered(self.described))} {self.method}"

    def attribute(self, name: str) -> ValueSet:
        return one(replace(self, method=name)) if name.startswith(("validate_", "dump_")) else FOREIGN

    def call(self, context: Context, arguments: Arguments, call: CallValue) -> ValueSet:
        data = arguments.get(0)
        context.note(LibraryCall(f"pydantic.TypeAdapter().{self.method}", arguments))
        if self.method.startswith("dump_") and data:
            records.dump(context, data, arguments)
            return UNKNOWN
        results = []
        for kind in ordered(names.concrete(context, self.described)):
            if type(kind) is Instance and kind.scope.is_record:
                parse = one(attributes.Inherited(Class(kind.scope), "model_validate"))
                results.append(call(context, parse, Arguments([data] if data else [])))
            else:
                records.receive(context, one(kind))
                results.append(one(kind))
        return union(results) or UNKNOWN


def described_by(context: Context, argument: Argument) -> ValueSet:
    """Returns the payloads that a type stands for, be it written out as `set[str]` or passed as a class."""
    is_class = all(type(kind) is Class for kind in argument.value)
    source = argument.whole_source
    if source is None or (is_class and context.ops[source].code != "item"):
        return union([names.instance_of(context, kind, is_payload=True) for kind in argument.value]) or UNKNOWN
    return declared(type_written_at(context.ops, source), context.code, is_payload=True)
