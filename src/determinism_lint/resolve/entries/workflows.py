"""Solves each workflow from its entry points: its constructor, its handlers, and the methods that escape."""

from collections.abc import Iterator
from itertools import count

from msgspec import Struct

from determinism_lint.ir.files import Code, File, Site, Unit
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.annotations import declared
from determinism_lint.resolve.domain.contexts import Context, ContextKey, Function, Instance, roles_of
from determinism_lint.resolve.domain.value_sets import MAY_BE_LEFT_OUT, TRUE, UNKNOWN, of_type, one
from determinism_lint.resolve.entries import roots
from determinism_lint.resolve.entries.roots import Root
from determinism_lint.resolve.models.libraries import QUERIES, SANDBOX_OFF
from determinism_lint.resolve.python import classes, functions
from determinism_lint.resolve.python.attributes import Inherited
from determinism_lint.resolve.search import children, codes_in
from determinism_lint.resolve.solver.context_cache import ContextCache
from determinism_lint.resolve.solver.project import Project
from determinism_lint.resolve.solver.worklist import Solver, WorkLimitError

ALL = slice(0, None, 1)
HANDLER_ROLES = frozenset({"entry", "handler", "query"})
_FOR_CLIENTS = frozenset({"static", "class-method", "activity"})


class Workflow(Struct):
    """Holds one solved workflow, which is valid until the context cache solves the next."""

    project: Project
    root: Root
    home: File
    name_site: Site
    api: str
    instance: Instance
    contexts: list[Context]
    position: int = 0
    """This is its index among the workflows of its file."""
    starts: list[Context] = []
    queries: list[Context] = []
    is_unfinished: bool = False
    """The work limit was hit."""
    given_up: dict[type, Site] = {}
    """For each taint policy, this is the first place past which a deeply nested value was not followed."""


def solve_workflows(
    context_cache: ContextCache, file: File, share: slice = ALL, ran: set[Code] | None = None
) -> Iterator[Workflow]:
    """Yields a file's workflows. By the end, the workspace has what they rest on, and `ran` what they ran."""
    solver = Solver(context_cache)
    is_fresh = True
    positions = count()
    ran = set() if ran is None else ran
    for source in roots.sources(solver, file):
        found, at = None, 0
        while found is None or at < len(found):
            if not is_fresh:
                ran.update([context.code for context in solver.contexts])
                solver = Solver(context_cache)
            found = roots.roots_in(solver, source)
            is_fresh = not (found or solver.locations or any(each.is_workflow_specific for each in solver.contexts))
            if at < len(found) and (position := next(positions)) % share.step == share.start:
                yield _Starter(solver, found[at], source.code).solve(position)
            at += 1
    ran.update([context.code for context in solver.contexts])
    for visited in {file, *[code.file for code in ran]}:
        context_cache.project.workspace.digest(visited.path)
        context_cache.project.workspace.asked.update(context_cache.module(visited).answers)
    file.check_syntax()


class _Starter:
    def __init__(self, solver: Solver, root: Root, definer: Code) -> None:
        self._solver = solver
        self._scope = scope = root.scope
        assert scope.outer
        self._reader = solver.lookup_context(scope.outer)
        self._instance = Instance(scope, "workflow")
        self._started: set[Code] = set()
        # A class that a factory makes is the business of whoever calls the factory.
        is_made = scope.outer.code.graph.kind == "function" and scope.outer.code is not definer
        site = scope.code.name_site if not is_made and scope.namespace is None else _name_site(definer, scope.code)
        api = roots.api_spelling(self._reader, root) if site.file is scope.file else ""
        self._workflow = Workflow(solver.project, root, site.file, site, api, self._instance, solver.contexts)

    def solve(self, position: int) -> Workflow:
        self._workflow.position = position
        try:
            self._start_all()
        except WorkLimitError:
            self._workflow.is_unfinished = True
            self._solver.steps = 0  # The rules still look things up.
        return self._workflow

    def _start_all(self) -> None:
        solver, scope, workflow = self._solver, self._scope, self._workflow
        if workflow.root.sandbox == "off":
            solver.store(self._reader, SANDBOX_OFF, TRUE)
        if constructor := classes.special_method(self._reader, self._instance, "__init__"):
            self._start(workflow.name_site, constructor)
        elif scope.is_record:
            self._start(workflow.name_site, one(Inherited(self._instance, "__init__")), (), ())
        units = [unit for _, unit in classes.method_units(scope)]
        for unit in units:
            if unit.piece.is_decorated and not HANDLER_ROLES.isdisjoint(roles_of(method := self._method(unit))):
                self._start_handler(unit.definition, method)
        for name, value in (scope.namespace or {}).items():
            for kind in of_type(classes.bound(value, scope, self._instance), Function):
                if not HANDLER_ROLES.isdisjoint(kind.roles):
                    self._start_handler(kind.code, classes.special_method(self._reader, self._instance, name))
        solver.settle()
        entered = self._entered()
        offered = self._offered(units)
        for unit in offered:
            if (code := unit.definition).graph.kind == "function" and code.known_complete not in entered:
                method = self._method(unit)
                if _FOR_CLIENTS.isdisjoint(roles_of(method)) and self._may_be_called(unit, offered):
                    self._start(code.name_site, method)
        self._start_the_rest()

    def _offered(self, units: list[Unit]) -> list[Unit]:
        """Returns the methods that a framework may call: those of the subclass, and not its own helpers."""
        base = self._workflow.root.base
        inherited = {unit for owner in base.order for unit in owner.body.units} if base else set()
        return [unit for unit in units if unit not in inherited]

    def _may_be_called(self, unit: Unit, units: list[Unit]) -> bool:
        """Tells whether code outside the class may call a method."""
        base, name = self._workflow.root.base, unit.piece.name
        is_marked = not base or unit.piece.is_decorated or name == "run" or classes.owner_of(self._reader, base, name)
        return bool(is_marked) and not (base and name.startswith("_")) and not _is_used_by(name, units)

    def _method(self, unit: Unit) -> ValueSet:
        accessors = [name for name in unit.code.graph.exports if name.startswith(unit.piece.name)]
        return classes.special_method(self._reader, self._instance, *accessors)

    def _start_handler(self, code: Code, method: ValueSet) -> None:
        """Starts a handler with one payload per parameter, so they stay apart in a wrapper's `*args`."""
        if code.graph.kind != "function":
            return
        whole, parameters = code.to_run, code.graph.parameters[1:]
        labels = tuple([each.name if each.kind == "keyword" else each.kind for each in parameters])
        given = []
        for parameter in parameters:
            payload = declared(parameter.type, code, is_payload=True)
            given.append(payload if parameter.default is None else payload | MAY_BE_LEFT_OUT)
        sites = tuple([whole.site(at + 2) for at in range(len(parameters))]) if not whole.is_broken else ()
        start = self._start(code.name_site, method, labels, tuple(given), sites)
        if "query" in roles_of(method):
            self._workflow.queries.append(start)

    def _start(
        self,
        site: Site,
        callee: ValueSet,
        labels: tuple[str, ...] = ("*", "**"),
        given: tuple[ValueSet, ...] = (UNKNOWN, UNKNOWN),
        sites: tuple[Site, ...] = (),
    ) -> Context:
        module = self._solver.module(site.file)
        caller = functions.stand_in(module, site, labels, sites)
        start = self._solver.enter(ContextKey(caller, module, "run", (callee, *given)))
        self._workflow.starts.append(start)
        return start

    def _entered(self) -> set[Code]:
        return {context.code for context in self._solver.contexts if context.phase == "run"}

    def _start_the_rest(self) -> None:
        """Starts the methods and inner functions that escaped to code which cannot be followed."""
        while True:
            self._solver.settle()
            escaped = list(self._escaped_functions())
            started = len(self._started)
            entered = self._entered() if escaped else set()
            for function, is_query in escaped:
                code = function.code
                if code not in self._started and (is_query or code.known_complete not in entered):
                    self._started.add(code)
                    start = self._start(code.name_site, one(function))
                    if is_query:
                        self._workflow.queries.append(start)
            if len(self._started) == started:
                return

    def _escaped_functions(self) -> Iterator[tuple[Function, bool]]:
        own = set(self._scope.order)
        queries = self._solver.load(self._reader, QUERIES)
        yield from ((kind, True) for kind in of_type(queries, Function))
        for context in [each for each in self._solver.contexts if each.scope in own and each.phase == "run"]:
            for at in context.plan.having("function", "attribute"):
                for kind in of_type(context.values[at], Function):
                    if self._is_escaped(kind, context, at):
                        yield kind, False

    def _is_escaped(self, function: Function, context: Context, at: int) -> bool:
        is_ours = context.ops[at].code == "function" or function.receiver == self._instance
        is_decorated = any(context.ops[user].code == "decorate" for user in context.plan.users[at])
        return is_ours and "activity" not in function.roles and not is_decorated


def _name_site(definer: Code, made: Code) -> Site:
    named = [each for each in children(definer) if each.graph.name]
    if named and definer.graph.kind == "statement":
        return named[0].name_site
    return made.whole_site if made.file is definer.file else definer.whole_site


def _is_used_by(name: str, units: list[Unit]) -> bool:
    """Tells whether the class itself uses a method, in which case that use decides whether it is reached."""
    users = [unit.definition for unit in units if unit.piece.name != name and unit.mentions(name)]
    ops = (op for user in users for code in codes_in(user) for op in code.ops)
    return any(op.name == name and op.code in ("call", "attribute", "set-attribute") for op in ops)
