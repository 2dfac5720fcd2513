"""Tells whether the sandbox refuses a hazard, and whether a patch keeps new runs from it."""

from collections.abc import Collection
from functools import cached_property

from determinism_lint.flow.conditions import answered_no
from determinism_lint.flow.program import Program, calls_with_role, explore
from determinism_lint.ir.files import File
from determinism_lint.ir.model import Op
from determinism_lint.ir.queries import call_at, origin, worked_on
from determinism_lint.ir.read_set import Mention
from determinism_lint.resolve.domain.abstract_values import Package
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding
from determinism_lint.rules.hazard import Hazard

_PASSING = Mention("imports_passed_through")


class Circumstances:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._chains: dict[Context, tuple[frozenset[File], bool]] = {}

    def is_refused(self, hazard: Hazard) -> bool:
        """Assumes the default restrictions, since what a worker changes about them is out of sight."""
        program = self._program
        roles = program.catalog.roles(hazard.subject)
        if hazard.code >= "DET3" or roles.isdisjoint(("sandbox-refuses", "loop-refuses")):
            return False
        if "loop-refuses" in roles:
            return True
        context, index = hazard.context, hazard.index
        files, is_lifted = self._behind(context)
        if program.workflow.root.sandbox == "off" or is_lifted or _follows_lifting(context, index):
            return False
        passed = [each for file in files for each in _passed_through(context, file)]
        is_watched = "refused-when-passed-through" in roles or files.isdisjoint(passed)
        return is_watched and not _is_on_derived_object(context, index)

    def _behind(self, context: Context) -> tuple[frozenset[File], bool]:
        """Returns the files on the shortest call chain to a context, and whether the sandbox is lifted on it."""
        context, missing = self._program.call_chain_to(context, self._chains.__contains__)
        files, is_lifted = self._chains.get(context) or (frozenset([context.code.file]), False)
        for caller, index, edge in missing:
            files |= {edge.callee.code.file}
            is_lifted = is_lifted or _follows_lifting(caller, index)
            self._chains[edge.callee] = files, is_lifted
        return files, is_lifted

    def patch(self, hazard: Hazard) -> str | None:
        """Returns the id of a patch that has to be missing from the history for the hazard to be reached."""
        if hazard.context in self._reached_by_new_runs and not _is_old(hazard.context, hazard.index):
            return None
        calls = self._program.call_chain_to(hazard.context)[1]
        for context, index in [(hazard.context, hazard.index), *[call[:2] for call in reversed(calls)]]:
            if call := _is_old(context, index):
                return context.site(context.view(call).operands[-1]).text
        return None

    @cached_property
    def _reached_by_new_runs(self) -> Collection[Context]:
        program = self._program
        return explore(program.starts, _is_old) if program.calls("asks-for-patch") else program.reached


def _is_old(context: Context, index: int) -> int | None:
    return answered_no(context, index, "asks-for-patch")


def _is_on_derived_object(context: Context, index: int) -> bool:
    """The sandbox watches only what comes straight from a module: `Path(name)`, but not `folder / name`."""
    call = call_at(context.ops, index)
    if call is None or call.receiver is None:
        return False
    owner = context.ops[origin(context.ops, call.receiver)]
    return owner.code == "binary" or (owner.code == "call" and owner.name[:1].islower())


def _follows_lifting(context: Context, index: int) -> bool:
    return any(at < index for at in calls_with_role(context, "lifts-sandbox"))


def _passes_imports(ops: list[Op]) -> bool:
    managers = [call_at(ops, worked_on(ops, at)) for at, op in enumerate(ops) if op.code == "enter"]
    return any(call and call.name == _PASSING.word for call in managers)


def _passed_through(reader: Context, file: File) -> list[File]:
    heap, module = reader.heap, reader.heap.module(file)

    def find() -> list[File]:
        # The text only chooses the statements to parse. Their graphs decide.
        units = [unit for unit in file.body.mentioning(_PASSING) if not unit.piece.keyword]
        units = [unit for unit in units if _passes_imports(unit.code.ops)]
        imports = [each for unit in units for listed in unit.code.graph.imports.values() for each in listed]
        targets = [target for each in imports for target in definitions.of_import(heap, module, each)]
        scopes = [definitions.package_scope(heap, module, each.name) for each in targets if isinstance(each, Package)]
        packages = [each.file for each in scopes if each]
        return [each.code.file for each in targets if isinstance(each, Binding)] + packages

    return definitions.remembered(heap, module, _PASSING, find)
