"""Executes calls of the project's own code, and of the built-ins whose meaning a refactoring relies on."""

from abc import abstractmethod
from collections.abc import Callable
from functools import cached_property, partial
from string import Formatter

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import CUT, CommandStep
from determinism_lint.breaking.symbolic.control import Control, is_instance
from determinism_lint.breaking.symbolic.paths import VALUE
from determinism_lint.breaking.symbolic.scope import issued_by
from determinism_lint.breaking.symbolic.sources import Invocation, digest
from determinism_lint.breaking.terms import EMPTY, FALSE, NONE, TRUE, Term, constant, hidden, node
from determinism_lint.ir.files import Code
from determinism_lint.ir.origins import MUTATING, spelling
from determinism_lint.resolve.domain import value_sets
from determinism_lint.resolve.domain.contexts import Context, Function, Instance
from determinism_lint.resolve.domain.facts import CallEdge, Gap, LibraryCall, Scheduled
from determinism_lint.resolve.models import records
from determinism_lint.resolve.python.definitions import qualified_names
from determinism_lint.syntax import nodes

BoundTerms = dict[int, Term]
"""This maps the operation of each parameter to its argument."""
# Calls multiply, so a function with more steps is executed once for each set of constants that it is given.
LARGEST_REPEATED = 80
_NOT_GIVEN = {"*": EMPTY, "**": node("dict", "")}
_AS_GIVEN = ("copy.copy", "copy.deepcopy", "asyncio.shield", "builtins.iter")


class EvaluatedCall:
    """Holds a call whose arguments have been evaluated."""

    def __init__(self, written: nodes.Call, here: Invocation, index: int, owner: Term, given: list[Term]) -> None:
        self.written, self.here, self.index = written, here, index
        self.op, self.facts = here.context.ops[index], here.facts(index)
        self.library = next((fact.name for fact in self.facts if type(fact) is LibraryCall), "")
        self.owner = owner
        """This is what is called, or the object whose method is."""
        self.given = given
        pairs = list(zip(written.arguments, given, strict=True))
        self.positional = [value for each, value in pairs if not each.keyword and not each.star]
        self.keywords = {each.keyword: value for each, value in pairs if each.keyword}

    def get(self, position: int | None, *keywords: str) -> Term | None:
        if position is not None and position < len(self.positional):
            return self.positional[position]
        return next((self.keywords[each] for each in keywords if each in self.keywords), None)

    @cached_property
    def name(self) -> str:
        return self.op.name or (nodes.dotted(self.written.function) or "")


class Calls(Control):
    def prepare(self) -> None:
        self.coroutines: dict[Term, tuple[Callable[[], Term], CommandStep | None]] = {}
        """Each coroutine has what awaiting it does, and a gap that stands where it is made until something runs it."""
        self.generators: dict[Term, Callable[[Callable[[Term], None]], object]] = {}
        self._latest: dict[Context, Invocation] = {}
        self._running: list[Context] = []
        self.large: set[object] = set()
        """This handler has already executed these large functions."""
        self._on_yield: dict[Invocation, Callable[[Term], None]] = {}
        self.latest_gap: CommandStep | None = None
        """This step stands for the latest unresolved call whose result something will await."""

    @abstractmethod
    def sdk_call(self, call: EvaluatedCall, name: str, issued: str) -> Term: ...

    @abstractmethod
    def scheduled(self, call: EvaluatedCall, function: Function) -> Term: ...

    @abstractmethod
    def spawn(self, work: Term, place: nodes.Node, *, has_company: bool) -> Term: ...

    def call(self, written: nodes.Call) -> Term:
        here, callee = self.here, written.function
        index, owner = here.operation("call", written), NONE
        if index:
            owner = self.value(callee.value if type(callee) is nodes.Attribute else callee)
        given = [self.value(each.value) for each in written.arguments]
        # A log line has no operation.
        if index is None or not self.path.ends:
            return NONE
        # The solver knows nothing of a block that it takes for dead.
        if not here.context.values[here.context.ops[index].block]:
            if here.is_acting:
                self.lead_to(CUT)
            return hidden("dead")
        call = EvaluatedCall(written, here, index, owner, given)
        for kind in value_sets.ordered(here.context.values[index]):
            if type(kind) is Instance and kind.site == here.context.origin(index) and call.op.name[:6] != "model_":
                return self._construct(call, kind)
        if call.library and (issued := issued_by(here.context, call.library)):
            return self.sdk_call(call, call.library, issued)
        return self._ordinary_call(call)

    def _ordinary_call(self, call: EvaluatedCall) -> Term:
        """Executes a call that builds no object and is not the SDK's."""
        written, facts = call.written, call.facts
        edges = [fact for fact in facts if type(fact) is CallEdge and not fact.callee.code.graph.is_stand_in]
        if call.library == "builtins.map" and len(edges) == 1 and len(call.given) == 2:
            return self._mapped(call, edges[0])
        targets: list[CallEdge | Scheduled] = [each for each in edges if each.how == "call"]
        targets += [fact for fact in facts if type(fact) is Scheduled]
        if targets:
            callable_ = self.path.values.get((call.owner, call.op.name), NONE) if call.op.name else call.owner
            return self.by_case(callable_ if targets[1:] else NONE, written, partial(self._dispatch, call, targets))
        for edge in edges:
            if edge.how == "callback" and edge.callee in self.scope.acting:
                self.spawn(self.invoke(edge, self.bind(edge, call), written), written, has_company=False)
        return self._external_call(call)

    def _external_call(self, call: EvaluatedCall) -> Term:
        if not any(type(fact) is Gap for fact in call.facts) or call.op.name in MUTATING:
            return self._library(call, call.library) if call.library or not call.op.name else self._method(call)
        # The full name shows where an import has come to mean another function.
        name = call.library or call.name
        tasks = [self.spawn(each, call.written, has_company=False) for each in call.given if each.is_work]
        if (call.here.context, call.index) in self.scope.awaited_gaps:
            self.latest_gap = self.emit("gap", call.written, constant(name))
        return node("hidden", f"call {name}", *tasks)

    def coroutine(self, work: Callable[[], Term], place: nodes.Node, name: str = "") -> Term:
        """Makes a coroutine that does the work when it is awaited. With a name, it is a gap unless it is run."""
        term, here = node("coroutine", next(self.numbers)), self.here

        def run() -> Term:
            caller, self.here = self.here, here
            result = work()
            self.here = caller
            return result

        self.coroutines[term] = run, self.emit("gap", place, constant(name)) if name else None
        return term

    def invoke(self, edge: CallEdge, arguments: BoundTerms, place: nodes.Node) -> Term:
        context, graph = edge.callee, edge.callee.code.graph
        if not self.scope.executes(context):
            is_predicate = graph.returns is not None and graph.returns.name == "bool"
            return self.too_large(
                graph.name + (digest(context.code) if is_predicate else ""), context, *_plain(context, arguments)
            )
        is_generator = self.sources.function(context.code)[1].is_generator
        if is_generator and any("contextmanager" in each.spelling for each in graph.decorators):
            term = node("manager", next(self.numbers))
            self.generators[term] = partial(self._execute, context, arguments, place)
            return term
        if graph.is_async and not is_generator:
            return self.coroutine(partial(self._execute, context, arguments, place), place, graph.name)
        return self._execute(context, arguments, place)

    def bind(self, edge: CallEdge, call: EvaluatedCall | None, owner: Term | None = None) -> BoundTerms:
        context = edge.callee
        given = dict(zip(call.op.inputs[1:], call.given, strict=True)) if call else {}
        if call and owner is None:
            held = self.path.values.get((call.owner, call.op.name)) if call.op.name else call.owner
            callbacks = [each for each in (held, *call.given) if each and each.form == "function"]
            owner = callbacks[0].parts[1] if callbacks and (held or edge.how == "callback") else call.owner
        return self.bound(context, edge, given, owner or NONE)

    def bound(self, context: Context, edge: CallEdge, given: dict[int, Term], owner: Term) -> BoundTerms:
        arguments: BoundTerms = {}
        for argument, parameter, key in edge.bindings:
            value = given.get(argument.source or 0)
            if value is None:
                is_receiver = argument is edge.bindings[0][0] and parameter == 1
                value = owner if is_receiver else hidden("argument")
                value = self.itself if argument.value == {self.workflow.instance} else value
            elif argument.key is not None:
                value = terms.element(value, constant(argument.key))
            kind = context.code.graph.parameters[parameter - 1].kind
            if kind == "*":
                value = terms.computed("add", arguments.get(parameter, EMPTY), terms.listed([(TRUE, value)]))
            elif kind == "**":
                value = node("dict", "", *arguments.get(parameter, EMPTY).parts, constant(key), value)
            else:
                value = arguments.get(parameter, value)
            arguments[parameter] = value
        return arguments

    def read_property(self, edge: CallEdge, owner: Term, place: nodes.Node) -> Term:
        return self.invoke(edge, {1: owner}, place)

    def yielded(self, written: nodes.Yield) -> Term:
        value = self.value(written.value) if written.value else NONE
        if self.here in self._on_yield:
            self._on_yield[self.here](value)
        elif written.delegates:
            self.for_each(value, written, partial(self.append, (self.here, "yield")))
        else:
            self.append((self.here, "yield"), value)
        return NONE

    def default_of(self, member: records.Member) -> Term | None:
        field, statement = member.field, member.statement(self.reader)
        if field.factory is not None:
            is_empty = spelling(member.code.ops, field.factory) in ("list", "dict", "set", "tuple")
            return EMPTY if is_empty else hidden(field.name)
        if field.default is None or member.code.ops[field.default].labels == ("ellipsis",):
            return None
        return self.value_at(statement, field.default)

    def _execute(
        self, context: Context, arguments: BoundTerms, place: nodes.Node, on_yield: Callable[[Term], None] | None = None
    ) -> Term:
        key = context.code, *[(at, each) for at, each in arguments.items() if each.form in ("constant", "function")]
        if context in self._running or (key in self.large and not on_yield):
            return self._stand_in(context, arguments, place)
        source, written = self.sources.function(context.code)
        caller, since, first = self.here, len(self.exits), len(self.steps)
        here = self.here = Invocation(context, source, self.sources, self._latest.get(context.outer or context))
        here.is_acting = context in self.scope.acting
        self._latest[context] = here
        here.caller = caller.source.place(place, caller.caller) if self._running else None
        for at, parameter in enumerate(written.parameters, 1):
            default = context.code.graph.parameters[at - 1].default
            value = arguments.get(at) or (self.value_at(context.outer, default) if default and context.outer else None)
            self.path.values[here, parameter.name] = value or _NOT_GIVEN.get(parameter.kind, hidden("argument"))
        if on_yield:
            self._on_yield[here] = on_yield
        elif written.is_generator:
            self.path.values[here, "yield"] = EMPTY
        self._running.append(context)
        self.run(written.body)
        self._running.pop()
        if len(self.steps) - first > LARGEST_REPEATED:
            self.large.add(key)
        self.path.values[VALUE] = NONE
        result = self.meet([*self.take(since, "return", here), self.path])
        result = self.path.values.pop((here, "yield"), result)
        self.here = caller
        self._hand_back(here, written, arguments, place, since)
        return result

    def _stand_in(self, context: Context, arguments: BoundTerms, place: nodes.Node) -> Term:
        """Stands in for a call of a recursive function, or of a large one that has been executed before."""
        name = context.code.graph.name
        if context in self.scope.acting:
            self.emit("gap", place, node("call", name, *_plain(context, arguments)))
        return hidden(name)

    def _hand_back(
        self, callee: Invocation, written: nodes.FunctionDef, arguments: BoundTerms, place: nodes.Node, since: int
    ) -> None:
        """Gives the caller the lists that the callee filled, and drops the variables that nothing can read now."""
        values = self.path.values
        for at, parameter in enumerate(written.parameters, 1):
            given, left = arguments.get(at), values.get((callee, parameter.name))
            if given and left and left is not given and at in callee.context.outputs and type(place) is nodes.Call:
                for argument in place.arguments:
                    if nodes.dotted(argument.value) and self.value(argument.value) is given:
                        self.change(argument.value, left)
        graph = callee.context.code.graph
        private = [name for name in written.local_names if name not in graph.exports and name not in graph.boxed]
        for path in (self.path, *[each.path for each in self.exits[since:]]):
            for name in private:
                path.values.pop((callee, name), None)

    def _dispatch(self, call: EvaluatedCall, targets: list[CallEdge | Scheduled], callable_: Term) -> Term:
        """Calls the function that the term stands for, or else each one that the solver found."""
        meant = self.definitions.get(callable_)
        known = [each for each in targets if type(meant) is Function and _code(each) is meant.code.known_complete]
        first, *others = known[:1] or targets
        if others:
            test = terms.truth(hidden(f"calls {qualified_names(_code(first))[-1]}"))
            one, rest = partial(self._dispatch, call, [first], NONE), partial(self._dispatch, call, others, NONE)
            return self.branch(test, call.written, one, rest)
        if isinstance(first, Scheduled):
            return self.scheduled(call, first.function)
        if not self.scope.executes(first.callee):
            self._forget_collections(call)
        return self.invoke(first, self.bind(first, call), call.written)

    def _forget_collections(self, call: EvaluatedCall) -> None:
        for argument, value in zip(call.written.arguments, call.given, strict=True):
            if value.form in ("list", "dict") and not value.parts and type(argument.value) is nodes.Name:
                self.change(argument.value, None)

    def _construct(self, call: EvaluatedCall, instance: Instance) -> Term:
        edges = [each for each in call.facts if type(each) is CallEdge]
        constructor = next((each for each in edges if each.callee.code.graph.name == "__init__"), None)
        if constructor or not instance.scope.is_record:
            made = self.new_object(instance)
            if constructor:
                self.invoke(constructor, self.bind(constructor, call, made), call.written)
            return made
        if any(each.star for each in call.written.arguments):
            return next((each for each in call.given if each.form != "dict"), hidden("record"))
        positional, parts = iter(call.positional), []
        for name, member in records.fields(instance.scope).items():
            value = next(positional, None) or call.get(None, name, *member.field.aliases) or self.default_of(member)
            parts += [constant(name), value or hidden(name)]
        made = node("record", "", *parts)
        self.classes[made] = instance.scope
        return made

    def _mapped(self, call: EvaluatedCall, edge: CallEdge) -> Term:
        key, receiver = next(self.numbers), call.given[0].parts[1] if call.given[0].form == "function" else NONE
        first = [] if receiver is NONE else [receiver]
        self.path.values[key] = EMPTY

        def apply(element: Term) -> None:
            self.append(key, self.invoke(edge, dict(enumerate([*first, element], 1)), call.written))

        self.for_each(call.given[1], call.written.arguments[1].value, apply)
        return self.path.values.pop(key, EMPTY)

    def _library(self, call: EvaluatedCall, name: str) -> Term:
        known, given = call.here.context.values[call.index], call.positional
        if known in (value_sets.TRUE, value_sets.FALSE) and not name.startswith("builtins."):
            return constant(known == value_sets.TRUE)
        if name in _AS_GIVEN and not call.keywords:
            return given[0] if given else call.owner
        if modelled := self._builtin(call, name.removeprefix("builtins.")):
            return modelled
        if call.op.name and call.owner.form != "constant":
            return self._method(call)
        return node("call", name.removeprefix("builtins.") or call.name, *call.given)

    def _builtin(self, call: EvaluatedCall, name: str) -> Term | None:
        match name, call.positional:
            case "len", [value]:
                return terms.length(value)
            case "bool", [value]:
                return terms.truth(value)
            case "str", [value]:
                return terms.text(value)
            case "list" | "tuple" | "set" | "frozenset", [value] if value.form == "list":
                return value
            case "list" | "tuple" | "set" | "collections.deque", []:
                return EMPTY
            case ("any" | "all") as quantifier, [value] if value.form == "list":
                return _quantified(quantifier, terms.items(value))
            case "isinstance", [value, classes]:
                return is_instance(value, classes)
            case "getattr", [value, field, *_] if terms.text_of(field):
                return terms.attribute(value, str(field.label))
            case "super", []:
                return self.path.values.get((call.here, call.here.context.ops[1].name), NONE)
            case "typing.cast", [_, value]:
                return value
        return None

    def _method(self, call: EvaluatedCall) -> Term:
        assert isinstance(call.written.function, nodes.Attribute)
        owner, name, given, collection = call.owner, call.op.name, call.positional, call.written.function.value
        if name in ("append", "add", "extend") and len(given) == 1:
            added = given[0] if name == "extend" else terms.listed([(TRUE, given[0])])
            self.change(collection, terms.computed("add", owner, added) if owner.form == added.form == "list" else None)
        elif name in MUTATING:
            self.change(collection, None)
        elif name == "get" and given:
            return terms.element(owner, given[0], given[1] if given[1:] else NONE)
        elif name == "format" and (template := terms.text_of(owner)):
            return _formatted(template, call)
        return node("call", f".{name}", owner, *call.given)


def _quantified(quantifier: str, items: list[terms.Item]) -> Term:
    if quantifier == "any":
        return terms.any_of(terms.both(guard, terms.truth(each)) for guard, each in items)
    return terms.negated(terms.any_of(terms.choice(terms.truth(each), FALSE, guard) for guard, each in items))


def _plain(context: Context, arguments: BoundTerms) -> list[Term]:
    """Returns the arguments that are constants or parts of a payload, each under the name of its parameter."""
    plain = {at: each for at, each in arguments.items() if each.clarity is terms.Clarity.RECORDED and not each.split}
    return [node("argument", context.ops[at].name, each) for at, each in sorted(plain.items())]


def _code(target: CallEdge | Scheduled) -> Code:
    return target.callee.code if isinstance(target, CallEdge) else target.function.code.known_complete


def _formatted(template: str, call: EvaluatedCall) -> Term:
    parts, positions = [], iter(range(len(template)))
    try:
        for text, field, _, _ in Formatter().parse(template):
            parts.append(constant(text))
            if field is not None:
                position = int(field) if field.isdecimal() else None
                parts.append(call.get(position if field else next(positions), field) or hidden(field))
    except ValueError:
        return hidden("text")
    return terms.text(*parts)
