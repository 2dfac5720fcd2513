"""Tells whether a file holds nothing but workflow code, so that a plain ban on a name is right in all of it."""

from determinism_lint import deep_stack
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.ir.files import Code, File
from determinism_lint.ir.origins import spelling
from determinism_lint.pipeline.job import Job
from determinism_lint.pipeline.one_file import Analyser
from determinism_lint.pipeline.triage import Triage
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import Store
from determinism_lint.resolve.domain.abstract_values import Library
from determinism_lint.resolve.domain.contexts import Context
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.entries.workflows import solve_workflows
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.solver.context_cache import ContextCache
from determinism_lint.resolve.solver.worklist import Solver


def workflow_only_files(job: Job) -> list[str]:
    analyser = Analyser(Modules(job.workspace, Store(job.syntax_cache)))
    verdicts = Triage(job, job.workspace).verdicts(job.files)

    def is_wanted(path: str) -> bool:
        context_cache = analyser.context_cache(job.settings[path])
        return verdicts[path].may_define and _holds_only_workflow_code(context_cache, context_cache.project.file(path))

    return deep_stack.call(lambda: list(filter(is_wanted, job.files)))


def _holds_only_workflow_code(context_cache: ContextCache, file: File) -> bool:
    running: dict[Code, list[Context]] = {}
    for workflow in solve_workflows(context_cache, file):
        for context in Program(workflow).reached:
            running.setdefault(context.code, []).append(context)
    heap = Solver(context_cache)
    catalog = context_cache.project.catalog

    def names_a_ban(code: Code, index: int) -> bool:
        op = code.ops[index]
        dotted = f"{spelling(code.ops, op.inputs[0])}.{op.name}" if op.code == "call" else spelling(code.ops, index)
        targets = definitions.of_spelling(heap, code, dotted.strip("."))[0] if dotted[:1] not in ("", ".") else []
        return any(isinstance(each, Library) and catalog.bans(each.name) for each in targets)

    def is_pure(code: Code) -> bool:
        if code.graph.kind == "class":
            return all(is_pure(unit.code) for unit in code.body.units)
        code = code.complete if code.graph.kind == "function" else code
        contexts = running.get(code, [])
        if code.graph.name and not contexts:
            return False
        roles = [catalog.roles(call.name) for context in contexts for _, _, call in facts_of(context, LibraryCall)]
        skipped = [at for at, op in enumerate(code.ops) if not any(context.values[op.block] for context in contexts)]
        if any("replaying" in each for each in roles) or any(names_a_ban(code, at) for at in skipped):
            return False
        return all(is_pure(code.child(at)) for at in range(len(code.graph.children)))

    return bool(running) and all(is_pure(unit.code) for unit in file.body.units)
