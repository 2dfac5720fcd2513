"""Executes the calls that the catalog gives an `issues` role."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, ClassVar

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import ANY_HANDLER, BLOCKED, CONTINUATION
from determinism_lint.breaking.symbolic.calls import EvaluatedCall
from determinism_lint.breaking.symbolic.control import error
from determinism_lint.breaking.symbolic.tasks import Tasks
from determinism_lint.breaking.terms import FALSE, NONE, TRUE, Term, constant, hidden, node
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Context, Function
from determinism_lint.resolve.domain.facts import CallEdge
from determinism_lint.resolve.domain.value_sets import library_names, ordered

_TIMER, _TIMED_OUT = constant(""), error("TimeoutError")


class Sdk(Tasks):
    def prepare(self) -> None:
        super().prepare()
        self.targets: dict[str, tuple[str, Function | Class]] = {}
        """This maps the recorded name of each started activity and child to its kind and its definition."""
        self.registered: list[str] = []
        self._is_local = False

    def sdk_call(self, call: EvaluatedCall, name: str, issued: str) -> Term:
        return self._CALLS[issued](self, call, name, issued) or NONE

    def scheduled(self, call: EvaluatedCall, function: Function) -> Term:
        name = self._wire_name("activity", self.reference(frozenset([function])) or NONE)

        def run() -> Term:
            self.issue("local activity" if self._is_local else "activity", call.written, name)
            return self._outcome(call, name, "ActivityError")

        return self.coroutine(run, call.written, str(name.label))

    def decorators(self, definition: Function | Class) -> Iterator[tuple[Context, str, dict[str, int]]]:
        """Yields each decorator's context, its name in the catalog, and its arguments' operations by keyword."""
        defined = definition if isinstance(definition, Function) else definition.scope
        context, start = defined.outer, defined.code.name_site.start
        if context is None:
            return
        decorated = None
        for at, op in enumerate(context.ops):
            if op.code in ("function", "class") and context.site(at).start == start:
                decorated = at
            elif op.code == "decorate" and op.inputs[1] == decorated:
                decorated, made = at, context.ops[op.inputs[0]]
                name = "".join(library_names(context.values[op.inputs[0]])[:1]).removesuffix("()")
                labels = list(made.labels)
                if labels[:1] == [""] and name.endswith((".define", ".signal", ".update")):
                    labels[0] = "name"
                yield context, name, dict(zip(labels, made.inputs[1:], strict=True)) if made.code == "call" else {}

    def option(self, definition: Function | Class, keyword: str) -> Term | None:
        """Returns the value of a keyword in the decorators of a definition."""
        given = [(context, own[keyword]) for context, _, own in self.decorators(definition) if keyword in own]
        return self.value_at(*given[-1]) if given else None

    def name_of(self, definition: Function | Class) -> Term:
        given = self.option(definition, "name")
        code = definition.code if isinstance(definition, Function) else definition.scope.code
        return given if given and given is not NONE else constant(code.graph.name)

    def _wire_name(self, kind: str, target: Term) -> Term:
        definition = self.definitions.get(target)
        if definition is None:
            return target
        named = definition = unwrapped(definition) if isinstance(definition, Function) else definition
        if kind == "child" and isinstance(definition, Function) and definition.outer:
            named = Class(scope) if isinstance(scope := definition.outer.scope, ClassScope) else definition
        name = self.name_of(named)
        if text := terms.text_of(name):
            self.targets[text] = kind, definition
        return name

    def _outcome(self, call: EvaluatedCall, name: Term, raised: str) -> Term:
        self.wait_for(name, call.written)
        self.throw_if(node("fails", "", name), error(raised), call.written)
        return node("result", "", name)

    def _work(self, call: EvaluatedCall, name: str, kind: str) -> Term:
        """Starts an activity or a child."""
        is_child, written = kind == "child", call.written
        identity = call.get(None, "id", "execution_id") if is_child else call.get(None, "activity_id")
        if identity is None and any(each.star == "**" for each in written.arguments):
            spread = [value for each, value in zip(written.arguments, call.given, strict=True) if each.star == "**"]
            key = constant("id" if is_child else "activity_id")
            identity = terms.element(spread[0], key, NONE) if spread[0].form == "dict" else hidden("options")
        is_handle = ".start_" in name or call.get(None, "wait") is FALSE
        raised = "ChildWorkflowError" if is_child else "ActivityError"

        def start(target: Term) -> Term:
            wire = self._wire_name("child" if is_child else "activity", target)
            if is_child and (identity or NONE) is NONE:
                self.emit("draw", written, node("draw", next(self.numbers)), TRUE)
            self.issue(kind, written, wire, identity or NONE)
            outcome = partial(self._outcome, call, wire, raised)
            return self.coroutine(outcome, written) if is_handle else outcome()

        run = partial(self.by_case, call.get(0, "activity", "workflow") or hidden("name"), written, start)
        return run() if is_handle and not is_child else self.coroutine(run, written, call.name)

    def _timer(self, call: EvaluatedCall, name: str, _: str) -> Term:
        length = call.get(0, "delay", "duration") or NONE

        def run() -> Term:
            if name == "asyncio.sleep" and terms.is_number(length) and not length.label:
                self.pause(call.written)
            else:
                self.issue("timer", call.written, _TIMER)
                self.wait_for(_TIMER, call.written)
            return NONE

        return self.coroutine(run, call.written, call.name)

    def _limit(self, call: EvaluatedCall, timeout: Term | None, condition: Term = NONE) -> Term:
        """Starts the timer of a timeout, and tells whether there is one."""
        is_limited = terms.negated(terms.compared("==", timeout or NONE, NONE))
        if timeout and timeout.form in ("call", "binary"):
            is_limited = TRUE
        self.when(is_limited, call.written, lambda: self.issue("timer", call.written, _TIMER, condition))
        return is_limited

    def _wait(self, call: EvaluatedCall, _: str, __: str) -> Term:
        written = call.written
        edge = next((each for each in call.facts if type(each) is CallEdge), None)

        def condition() -> Term:
            held = terms.truth(self.invoke(edge, self.bind(edge, call), written)) if edge else FALSE
            # What only code out of sight can make true must not hide the rest.
            return terms.truth(hidden("condition")) if held is FALSE else held

        def run() -> Term:
            is_limited = self._limit(call, call.get(1, "timeout"), condition())
            self.pause(written)
            held = condition()
            if is_limited is not FALSE:
                expires = terms.choice(held, FALSE, terms.both(is_limited, node("fails", "", _TIMER)))
                self.throw_if(expires, _TIMED_OUT, written)
            self.stall_unless(held, written, BLOCKED, "wait")
            return NONE

        return self.coroutine(run, written, call.name)

    def _deadline(self, call: EvaluatedCall, _: str, __: str) -> Term:
        def run() -> Term:
            is_limited = self._limit(call, call.get(1, "timeout"))
            result = self.awaited(call.get(0, "fut") or NONE, call.written)
            self.throw_if(terms.both(is_limited, node("fails", "", _TIMER)), _TIMED_OUT, call.written)
            return result

        return self.coroutine(run, call.written, call.name)

    def _marker(self, call: EvaluatedCall, _: str, kind: str) -> Term:
        def mark(identity: Term) -> Term:
            self.issue(kind, call.written, identity)
            return node("patched", "", identity)

        return self.by_case(call.get(0, "id") or hidden("id"), call.written, mark)

    def _hidden_commands(self, call: EvaluatedCall, name: str, _: str) -> Term:
        short = constant(name.rpartition(".")[2].replace("update_state", "set_state"))

        def run() -> Term:
            if short.label == "wait_for_input":
                self._draw(call, name, "")
            self.issue("call", call.written, short)
            return self._outcome(call, short, "ActivityError")

        return self.coroutine(run, call.written, call.name)

    def _draw(self, call: EvaluatedCall, name: str, _: str) -> Term:
        term = node("draw", next(self.numbers), constant(name.rpartition(".")[2]), *call.given)
        self.emit("draw", call.written, term)
        return term

    def _manager(self, call: EvaluatedCall, name: str, kind: str) -> Term:
        written, term = call.written, node("manager", next(self.numbers))

        def publish(event: str) -> None:
            self.issue("call", written, constant(event))
            self.wait_for(constant(event), written)

        def around(body: Callable[[Term], None]) -> None:
            if kind == "task":
                publish("task")
                self.finally_(partial(body, term), partial(publish, "end of task"))
            elif kind == "group":
                self.as_group(written, partial(body, term))
            elif kind == "locally":
                outer, self._is_local = self._is_local, True
                body(term)
                self._is_local = outer
            else:
                self._limit(call, call.get(0, "delay", "when"))
                body(term)

        if kind == "task" and call.get(2, "id") is None:
            self._draw(call, name, "")
        self.generators[term] = around
        return term

    def _gathering(self, call: EvaluatedCall, _: str, kind: str) -> Term:
        members = terms.EMPTY
        for argument, value in zip(call.written.arguments, call.given, strict=True):
            if not argument.keyword:
                added = terms.unwrapped(value) if argument.star or kind == "race" else terms.listed([(TRUE, value)])
                members = terms.computed("add", members, added)
        tasks = self.spawn(members, call.written, has_company=len(members.parts) > 2)
        raises = kind == "gathering" and call.get(None, "return_exceptions") in (None, FALSE)

        def run() -> Term:
            self.pause(call.written)
            results = self.each_work(tasks, call.written, partial(self.join, call.written, raises))
            if kind == "race":
                return hidden("outcomes")
            return results if raises else node("call", "sorted", results)

        return tasks if call.name.endswith("as_completed") else self.coroutine(run, call.written)

    def _registration(self, call: EvaluatedCall, name: str, _: str) -> None:
        self.registered.append(("dynamic" not in name and terms.text_of(call.get(0, "name") or NONE)) or ANY_HANDLER)

    _CALLS: ClassVar[dict[str, Callable[[Any, EvaluatedCall, str, str], Term | None]]] = {
        **dict.fromkeys(["activity", "local activity", "child"], _work),
        **dict.fromkeys(["patch", "deprecation"], _marker),
        **dict.fromkeys(["task", "group", "locally", "timed block"], _manager),
        **dict.fromkeys(["gathering", "race"], _gathering),
        "timer": _timer,
        "wait": _wait,
        "deadline": _deadline,
        "call": _hidden_commands,
        "draw": _draw,
        "registration": _registration,
        "upsert": lambda self, call, name, kind: self.issue(kind, call.written, constant(name.rpartition(".")[2])),
        "continuation": lambda self, *_: self.lead_to(CONTINUATION),
        "tasks": lambda self, call, *_: self.spawn(call.get(0, "coro") or NONE, call.written, has_company=False),
    }


def unwrapped(function: Function) -> Function:
    """Returns the function that a decorator's wrapper stands for, which lends it its name."""
    context = function.outer
    while context and context.code.graph.kind == "function":
        for kind in (kind for value in context.key.given for kind in ordered(value)):
            if type(kind) is Function and kind.code.graph.decorators:
                return unwrapped(kind)
        context = context.outer
    return function
