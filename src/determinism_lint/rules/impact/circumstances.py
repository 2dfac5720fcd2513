"""What surrounds a hazard and changes its weight: the sandbox, and the patches that it lies behind."""

from functools import cached_property

from determinism_lint.flow.guards import answered_no, reached_without
from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.ir.files import File
from determinism_lint.ir.model import ENTRY
from determinism_lint.ir.read_set import Mention
from determinism_lint.resolve.domain.abstract_values import Package
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding
from determinism_lint.rules.hazard import Hazard

_PASSING = Mention("imports_passed_through")


class Circumstances:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._ways: dict[Context, tuple[frozenset[File], bool]] = {}

    def is_refused(self, hazard: Hazard) -> bool:
        """With the default restrictions: what a worker changes about them is out of sight."""
        name, program = hazard.subject, self._program
        if hazard.code >= "DET3" or "sandbox-refuses" not in program.catalog.roles(name):
            return False
        if name.startswith("asyncio."):  # the workflow's loop lacks it
            return True
        context, index = hazard.context, hazard.index
        files, is_lifted = self._behind(context)
        if program.workflow.root.sandbox == "off" or is_lifted or _follows_lifting(context, index):
            return False
        passed = [each for file in files for each in _passed_through(context, file)]
        return not _is_on_derived_object(context, index) and (name == "builtins.open" or files.isdisjoint(passed))

    def _behind(self, context: Context) -> tuple[frozenset[File], bool]:
        """The files on the shortest way to a context, and whether the sandbox is lifted on it."""
        context, missing = self._program.call_chain_to(context, self._ways.__contains__)
        files, is_lifted = self._ways.get(context) or (frozenset([context.code.file]), False)
        for caller, index, edge in missing:
            files, is_lifted = files | {edge.callee.code.file}, is_lifted or _follows_lifting(caller, index)
            self._ways[edge.callee] = files, is_lifted
        return files, is_lifted

    def patch(self, hazard: Hazard) -> str | None:
        """The id of a patch that has to be missing from the history for the hazard to be reached."""
        if not self._has_patches or (
            hazard.context in self._reached_by_new_runs and not _is_old(hazard.context, hazard.index)
        ):
            return None
        calls = self._program.call_chain_to(hazard.context)[1]
        for context, index in [(hazard.context, hazard.index), *[call[:2] for call in reversed(calls)]]:
            if call := _is_old(context, index):
                argument = context.ops[call].inputs[-1]
                return context.site(argument).text
        return None

    @cached_property
    def _has_patches(self) -> bool:
        return any(name.endswith(".patched") for _, _, _, name in self._program.acts("command"))

    @cached_property
    def _reached_by_new_runs(self) -> set[Context]:
        return reached_without(self._program, _is_old)


def _is_old(context: Context, index: int) -> int | None:
    return answered_no(context, index, "asks-for-patch")


def _is_on_derived_object(context: Context, index: int) -> bool:
    """The sandbox watches only what comes straight from a module: `Path(name)`, but not `folder / name`."""
    ops = context.ops
    owner = ops[index].inputs[0] if ops[index].code == "call" and ops[index].name else ENTRY
    while ops[owner].code in ("declare", "narrow"):
        owner = ops[owner].inputs[0]
    return ops[owner].code == "binary" or (ops[owner].code == "call" and ops[owner].name[:1].islower())


def _follows_lifting(context: Context, index: int) -> bool:
    return worked_out(context, _first_lifting, _first_lifting) < index


def _first_lifting(context: Context) -> int:
    calls, roles = facts_of(context, LibraryCall), context.heap.project.catalog.roles
    return next((at for _, at, call in calls if "lifts-sandbox" in roles(call.name)), len(context.ops))


def _passed_through(reader: Context, file: File) -> list[File]:
    heap, module = reader.heap, reader.heap.module(file)

    def find() -> list[File]:
        units = [unit for unit in file.body.mentioning(_PASSING) if not unit.piece.keyword]
        imports = [each for unit in units for listed in unit.code.graph.imports.values() for each in listed]
        targets = [target for each in imports for target in definitions.of_import(heap, module, each)]
        scopes = [definitions.package_scope(heap, module, each.name) for each in targets if isinstance(each, Package)]
        return [each.code.file for each in targets if isinstance(each, Binding)] + [
            each.file for each in scopes if each
        ]

    return definitions.remembered(heap, module, _PASSING, find)
