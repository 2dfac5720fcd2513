"""Finds and evaluates the code outside a workflow that fills a global: registrations, a worker's start, activities.

Of such a function only a backward slice is evaluated: the operations that make the change, and what they depend on.
"""

from collections.abc import Iterable, Iterator

from msgspec import Struct
from msgspec.structs import replace

from determinism_lint.ir.files import Code, File
from determinism_lint.ir.model import ENTRY, Op, Parameter, Type
from determinism_lint.ir.origins import changed_by, dependencies, lineage, spelling
from determinism_lint.ir.read_set import Mention
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Container, Library, Typed, ValueSet
from determinism_lint.resolve.domain.contexts import (
    SUBCLASS_HOOK,
    Class,
    ClassScope,
    Context,
    ContextKey,
    Function,
    Heap,
    Instance,
    OpSubset,
    Phase,
)
from determinism_lint.resolve.domain.facts import SetUp
from determinism_lint.resolve.domain.value_sets import FALSE, NONE, UNKNOWN, UNSET, ZERO, one
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding
from determinism_lint.resolve.search import (
    ASSIGNED,
    LAYOUT,
    assignments_to,
    codes_in,
    codes_with,
    is_self,
    statements_with,
)
from determinism_lint.resolve.solver.project import by_distance

_EMPTY = NONE | FALSE | ZERO
# These only choose what to parse. A global may change where it or a part of it is assigned, called or a decorator.
_PARTS = rf"(?:{LAYOUT}\.\s*\w+)*"
_MAY_CHANGE = rf"{_PARTS}(?:{ASSIGNED}|{LAYOUT}(?:[(\[]|[-+]=|[@#]|(?:async|def|class)\s))"
_GLOBAL = r".*\bglobal .*"
_CALL = rf"{LAYOUT}[(\r\n]"
_NO_DEFINITION = r"(?!.*\b(?:def|import) ).*"


class _Writer(Struct, frozen=True):
    code: Code
    changes: OpSubset
    activity: str = ""


def prepare(context: Context, binding: Binding, value: ValueSet) -> None:
    """Runs what changes the global, which the context is about to read."""
    heap, asker = context.heap, context.scope.module
    # At import no worker has started, and the context variables of other tasks are not the workflow's.
    is_late = context.phase == "run" and not containers.holds(value, "context")
    key = binding, is_late
    writers = definitions.remembered(heap, asker, key, lambda: _Search(heap, binding, value, is_late).run(asker.file))
    _run(context, writers, binding.name)


def prepare_class(context: Context, scope: ClassScope, name: str, value: ValueSet) -> None:
    """Runs what fills a class's attribute: subclasses that register themselves, or a worker's settings."""
    is_registry = bool(containers.containers_in(value)) and all(map(_is_empty, value))
    if scope.is_record or scope.library_bases:
        return
    assigned_on_cls = (is_self(code, owner, "cls") for code, owner in assignments_to(scope.file, name))
    if not (is_registry or name[0].islower() or any(assigned_on_cls)):
        return
    for unit in scope.subclass_hooks:
        if unit.mentions(name):
            _run(
                context,
                [_Writer(code, OpSubset(frozenset(range(len(code.ops))))) for code in codes_in(unit.code)],
                name,
            )
    prepare_members(context, scope)


def prepare_members(context: Context, scope: ClassScope) -> None:
    """Runs what assigns to a class's members through the class's name."""
    for binding in definitions.of_global(context.heap, scope.module, scope.name):
        if isinstance(binding, Binding) and not binding.is_variable:
            prepare(context, binding, one(Class(scope)))


def prepare_overloads(context: Context, binding: Binding, value: ValueSet) -> None:
    if binding.scope.outer is None:
        prepare(context, binding, value)
    elif context.phase == "run":
        for unit in binding.scope.body.mentioning(Mention(binding.name)):
            if any(each.spelling == f"{binding.name}.register" for each in unit.definition.graph.decorators):
                context.heap.read(context, context.heap.enter(replace(binding.statement, code=unit.code)), ENTRY)


def run_calls_of(context: Context, name: str) -> None:
    """Runs the project's calls of a library's function, with the calls that fill in what it is given."""
    heap, asker = context.heap, context.scope.module

    def find() -> list[_Writer]:
        callers = heap.project.files_matching(asker.file, name, rf"{name}\(")
        files = by_distance(asker.file, callers or [asker.file])[0]
        codes = [code for file in files for code in _calling(file, name)]
        return [_Writer(code, OpSubset(needed)) for code in codes if (needed := _building(code.ops, name))]

    _run(context, definitions.remembered(heap, asker, ("calls of", name), find), name)


def _building(ops: list[Op], name: str) -> frozenset[int]:
    calls = {at: op for at, op in enumerate(ops) if op.code == "call"}
    needed = dependencies(ops, tuple([at for at, op in calls.items() if name in (op.name, ops[op.inputs[0]].name)]))
    filling = [at for at, op in calls.items() if op.name and op.inputs[0] in needed]
    return frozenset(dependencies(ops, (*needed, *filling)))


def _run(context: Context, writers: list[_Writer], name: str) -> None:
    heap = context.heap
    for writer in writers:
        code = writer.code
        given = (UNKNOWN,) * len(code.graph.parameters)
        if code.graph.name == SUBCLASS_HOOK and code.outer and code.outer.outer:
            given = (one(Typed(Type("type", (Type(code.outer.outer.graph.name),)), code)), *given[1:])
        phase: Phase = "set-up" if code.graph.kind == "function" else "import"
        done = heap.enter(ContextKey(code, heap.module(code.file), phase, given, part=writer.changes))
        heap.read(context, done, ENTRY)
        context.note(SetUp(done, name, writer.activity))


class _Search:
    def __init__(self, heap: Heap, binding: Binding, value: ValueSet, is_late: bool) -> None:
        self._heap = heap
        self._is_late = is_late
        self._binding = binding
        self._home = binding.code.file
        self._is_object = holds_callbacks(heap, value) or any(map(_takes_registrations, value))
        self._is_open = holds_callbacks(heap, value) or (is_late and (self._is_object or all(map(_is_empty, value))))
        self._found: dict[_Writer, None] = {}
        self._followed: set[Binding] = set()

    def run(self, asker: File) -> list[_Writer]:
        name = self._binding.name
        for file in self._files(name, _MAY_CHANGE, asker):
            mentions = [Mention(name, _MAY_CHANGE)]
            if file is self._home:
                mentions.append(Mention(name, before=_GLOBAL))
            for unit in statements_with(file, *mentions):
                may_have_run = self._is_late or unit.piece.is_decorated or not unit.piece.keyword
                if not may_have_run or unit.code is self._binding.code:
                    continue
                for code in codes_in(unit.code):
                    if self._is_late or not (unit.piece.keyword and code.outer):
                        self._add(code, [at for at, op in enumerate(code.ops) if self._changes(code, op, at)], asker)
        return list(self._found)

    def _files(self, name: str, after: str, asker: File) -> list[File]:
        """Returns the files to search. Only a global that waits to be filled is sought beyond a worker's files."""
        project = self._heap.project
        files = [self._home, asker]
        if self._is_open and not name.startswith("_"):
            files += project.files_matching(self._home, name, rf"{name}(?<!\w{name})(?:{after})")
        if self._is_late and not name.startswith("_"):
            files += [each for each in project.workers(self._home) if each.has(name)]
        return list(dict.fromkeys(files))

    def _changes(self, code: Code, op: Op, index: int) -> bool:
        if op.code == "set-name":
            return bool(op.number) and op.name == self._binding.name and code.file is self._home
        if op.code == "set-attribute" and self._means(code, spelling(code.ops, index), self._binding):
            return True
        if op.code == "decorate":
            return self._is_object and self._means(code, op.name.rpartition(".")[0], self._binding)
        changed = changed_by(code.ops, op)
        if changed is None and op.code == "call" and op.name and (self._is_object or op.name == "set"):
            is_dropped = not any(index in user.inputs for user in code.ops[index:])
            changed = op.inputs[0] if is_dropped else None
        origins = lineage(code.ops, changed) if changed is not None else ()
        return any(self._means(code, spelling(code.ops, each), self._binding) for each in origins)

    def _means(self, code: Code, dotted: str, binding: Binding) -> bool:
        if dotted.rpartition(".")[2] != binding.name:
            return False
        targets, rest = definitions.of_spelling(self._heap, code, dotted)
        return binding in targets and not rest

    def _add(self, code: Code, changes: list[int], asker: File, called: _Writer | None = None) -> None:
        """Records code that changes the global. If it does so through another function, `called` is that one."""
        if not changes or not (code.file in (self._home, asker) or self._heap.project.is_loaded_by_worker(code.file)):
            return
        needed = frozenset(dependencies(code.ops, tuple(changes)))
        is_for_effect = all(each not in changes for at in needed for each in code.ops[at].inputs)
        part = OpSubset(needed, called.code, called.changes) if called and is_for_effect else OpSubset(needed)
        writer = _Writer(code, part, self._activity_behind(code))
        self._found[writer] = None
        # A function that gives a result and stores what it worked out is a cache, to which callers add nothing.
        is_procedure = not called and _returns_nothing(code)
        if parameters := _stored_parameters(code, changes, needed if is_procedure else _stored_by(code.ops, changes)):
            self._add_callers(writer, asker, parameters)

    def _add_callers(self, writer: _Writer, asker: File, parameters: list[int]) -> None:
        """Records the callers of a setter or a registering decorator, which supply what it stores."""
        code = writer.code
        is_inner = bool(code.outer and code.outer.outer)
        wanted = {} if is_inner else {at: code.graph.parameters[at - 1] for at in parameters}
        while code.outer and code.outer.outer:
            code = code.outer
        name = code.graph.name
        if not name or code.graph.kind != "function":
            return
        for binding in definitions.of_global(self._heap, self._heap.module(code.file), name):
            if isinstance(binding, Binding) and binding not in self._followed:
                self._followed.add(binding)
                for file in dict.fromkeys([code.file, *self._files(name, _CALL, asker)]):
                    for caller in _calling(file, name):
                        callees = enumerate([definitions.callee_spelling(caller, op) for op in caller.ops])
                        uses = [at for at, dotted in callees if self._means(caller, dotted, binding)]
                        uses = [at for at in uses if is_inner or _passes_any(caller.ops[at], wanted)]
                        self._add(caller, uses, asker, writer)

    def _activity_behind(self, code: Code) -> str:
        """Returns the name of the activity that is this function, or that names it in the same file."""
        name = code.graph.name
        if not name:
            return ""
        units = [unit for unit in statements_with(code.file, Mention(name)) if unit.piece.is_decorated]
        for unit in units:
            if "activity" in definitions.decorator_roles(self._heap, unit.definition):
                return unit.definition.graph.name
        return ""


def _passes_any(call: Op, parameters: dict[int, Parameter]) -> bool:
    if call.code == "decorate" or "*" in call.labels or "**" in call.labels:
        return True
    count = call.labels.count("")
    return any(
        each.name in call.labels or each.kind == "**" or (at <= count and each.kind != "keyword")
        for at, each in parameters.items()
    )


def _returns_nothing(code: Code) -> bool:
    return all(code.ops[each].labels == ("None",) for each in code.ops[code.graph.result].inputs[::2])


def _stored_by(ops: list[Op], changes: list[int]) -> set[int]:
    operands = [operand for at in changes for operand in ops[at].inputs[1:] or ops[at].inputs]
    return {each for operand in operands for each in lineage(ops, operand)}


def _stored_parameters(code: Code, changes: list[int], stored: Iterable[int]) -> list[int]:
    """Returns the parameters that are stored, without those that are only the key under which something is."""
    keys = [code.ops[at].inputs[2] for at in changes if code.ops[at].code == "set-item"]
    return [at for at in stored if code.ops[at].code == "parameter" and at not in keys]


def _is_empty(kind: object) -> bool:
    return kind in _EMPTY or (type(kind) is Container and kind.item in UNSET)


def _takes_registrations(kind: object) -> bool:
    return isinstance(kind, Instance | Class) or (type(kind) is Function and "dispatcher" in kind.roles)


def holds_callbacks(heap: Heap, value: ValueSet) -> bool:
    roles = heap.project.catalog.roles
    return any(type(kind) is Library and "holds-callbacks" in roles(kind.name.removesuffix("()")) for kind in value)


def _calling(file: File, name: str) -> Iterator[Code]:
    return codes_with(file, Mention(name, _CALL, _NO_DEFINITION))
