"""Lowers the control flow statements: branches, loops, jumps, `with` and `try`."""

from abc import abstractmethod
from typing import Literal

from msgspec import Struct, field

from determinism_lint.ir.builder import DEAD, ControlPath, Variables
from determinism_lint.ir.declarations import any_of
from determinism_lint.ir.expressions import ExpressionLowering
from determinism_lint.ir.model import Graph, LoopStatement
from determinism_lint.syntax import nodes
from determinism_lint.syntax.bindings import imports_sdk, is_main_guard
from determinism_lint.syntax.nodes import Block

# A `try` that asks whether this is a workflow is short.
MOST_CALLS_IN_A_PROBE = 6
_SWALLOWING = ("suppress", "raises")


class _Loop(Struct):
    breaks: list[ControlPath] = field(default_factory=list)
    continues: list[ControlPath] = field(default_factory=list)


class ControlLowering(ExpressionLowering):
    def __init__(self, graph: Graph) -> None:
        super().__init__(graph)
        self.results: list[tuple[int, int]] = []
        self._loops: list[_Loop] = []

    @abstractmethod
    def run(self, block: Block) -> None: ...

    def lower_return(self, node: nodes.Return) -> None:
        value = self.value(node.value) if node.value else self.constant(node, "None")
        if self.yields and self.ops[value].code != "constant":
            self.emit("append", node, (self.yields, value))
        self.results.append((value, self.block))
        self.jump()

    def lower_simple(self, node: nodes.Simple) -> None:
        if node.keyword == "raise":
            self.emit("raise", node, tuple(map(self.value, node.values)))
            self.jump()
        elif node.keyword == "assert":
            outer, test = self.block, self.value(node.values[0])
            self.block = self.emit("branch", node.values[0], (test,), number=False)
            self.emit("raise", node, tuple(map(self.value, node.values[1:])))
            self.block = outer
            self.narrow(node.values[0], True)
        elif node.keyword == "del":
            self._delete(node.values[0])
        elif node.keyword != "pass" and self._loops:
            loop = self._loops[-1]
            (loop.breaks if node.keyword == "break" else loop.continues).append(self.jump())

    def lower_if(self, node: nodes.If) -> None:
        outer, jumps = self.block, self.jumps
        paths: list[ControlPath] = []
        for branch in node.branches:
            if self._is_skipped(branch):
                continue
            test = self.value(branch.test)
            block, variables = self.block, self.variables
            self.branch(test, True, branch.test)
            paths += self._run_path(branch.body)
            self.block, self.variables = block, variables
            self.branch(test, False, branch.test)
        paths += self._run_path(node.otherwise)
        self.meet(paths, node, outer if jumps == self.jumps else None)

    def lower_loop(self, node: nodes.While | nodes.For) -> None:
        element = self.enter_loop(node) if isinstance(node, nodes.For) else DEAD
        outer, jumps = self.block, self.jumps
        head = self.block = self.merge([outer], node)
        carried = self._carry_variables(node, outer)
        test = None
        ends: list[ControlPath] = []
        if isinstance(node, nodes.For):
            ends.append((head, dict(self.variables)))
            body = self.block = self.emit("loop", node.iterable, (element,))
            self.assign(node.target, element)
        elif type(node.test) is nodes.Const and node.test.value:
            body = head
        else:
            test, variables = self.value(node.test), self.variables
            self.branch(test, False, node.test)
            ends.append((head, self.variables))
            self.block, self.variables = head, variables
            self.branch(test, True, node.test)
            body = self.block
        self._loops.append(_Loop())
        repeats = self._run_path(node.body)
        loop = self._loops.pop()
        repeats += loop.continues
        kind: Literal["for", "while"] = "for" if isinstance(node, nodes.For) else "while"
        self.graph.loops += (LoopStatement(kind, head, test, body, len(self.ops)),)
        for name, phi in carried.items():
            self.ops[phi].inputs += tuple([part for block, variables in repeats for part in (variables[name], block)])
        self.jumps -= len(loop.continues)
        # Only with a jump out of the loop does one iteration decide whether the next one runs.
        if jumps != self.jumps:
            self.ops[head].inputs += tuple([block for block, _ in repeats])
        self.jumps -= len(loop.breaks)
        if ends:
            self.block, self.variables = ends[0]
            ends = self._run_path(node.otherwise)
        self.meet(ends + loop.breaks, node, outer if jumps == self.jumps else None)

    def _carry_variables(self, node: nodes.While | nodes.For, outer: int) -> Variables:
        """Gives a phi to each variable that one iteration may hand to the next, and returns these."""
        self.variables = dict(self.variables)
        carried = {}
        for name in node.assigned:
            if name not in self.outer_names:
                earlier = (self.variables[name], outer) if name in self.variables else ()
                carried[name] = self.variables[name] = self.emit("phi", node, earlier, "carried")
        return carried

    def lower_with(self, node: nodes.With) -> None:
        may_swallow = False
        for item in node.items:
            manager = item.manager
            may_swallow |= type(manager) is nodes.Call and (nodes.dotted(manager.function) or "").endswith(_SWALLOWING)
            entered = self.emit("enter", manager, (self.value(manager),), number=node.is_async)
            if item.target:
                self.assign(item.target, entered)
        if may_swallow:
            handler = nodes.ExceptHandler(node.start, node.body[0].start, None, None, ())
            self.lower_try(nodes.Try(node.start, node.end, node.body, (handler,), (), ()), "with")
        else:
            self.run(node.body)

    def lower_try(self, node: nodes.Try, origin: str = "") -> None:
        outer, jumps, before = self.block, self.jumps, dict(self.variables)
        first, assigned = len(self.ops), len(self.assignments)
        self.run(node.body[:1])
        self._note_survival(first)
        self.run(node.body[1:])
        block, variables = self.block, self.variables
        self.block = outer
        handlers = [] if _only_imports_sdk(node.body) else node.handlers
        probed = self._probed_calls(first)
        catches = [self.emit("catch", each, probed, origin, first, nodes.caught(each)) for each in handlers]
        on_failure = self._at_any_point(before, assigned, node) if handlers else before
        self.block, self.variables = block, variables
        paths = self._run_path(node.otherwise)
        for handler, self.block in zip(handlers, catches, strict=True):
            self.variables = dict(on_failure)
            if handler.target:
                error = (self.constant(handler, "unknown"),)
                classes = handler.type.items if type(handler.type) is nodes.Display else [handler.type]
                self.assign(handler.target, self.emit("declare", handler.target, error, declared=any_of(classes)))
            paths += self._run_path(handler.body)
        self.meet(paths, node, outer if jumps == self.jumps else None)
        if node.final:
            self._run_finally(node, outer, before, assigned)

    def lower_match(self, node: nodes.Match) -> None:
        subject = self.value(node.subject)
        outer, jumps, variables = self.block, self.jumps, self.variables
        paths: list[ControlPath] = []
        rest = outer
        for case in node.cases:
            self.block, self.variables = rest, dict(variables)
            test = self.emit("compare", node.subject, (subject, *map(self.value, case.compared)), case.test)
            if case.test in ("one of", "instance of") and not case.guard:
                rest = self.emit("branch", node.subject, (test,), number=False)
            self.block = self.emit("branch", node.subject, (test,), number=True)
            whole = subject
            if case.test in ("instance of", "match class"):
                classes = case.compared if case.test == "instance of" else case.compared[:1]
                whole = self.narrow_to(node.subject, subject, classes, True)
            captured: dict[str, list[tuple[int, int]]] = {}
            for capture, place in zip(case.captures, case.places, strict=True):
                options = captured.setdefault(capture.id, [])
                options.append((self._part(whole, place, capture), self.block))
                self.assign(capture, self.phi(options, capture))
            if case.guard:
                self.branch(self.value(case.guard), True, case.guard)
            paths += self._run_path(case.body)
        self.meet([(rest, variables), *paths], node, outer if jumps == self.jumps else None)

    def _part(self, value: int, place: nodes.PatternPath, capture: nodes.Name) -> int:
        for step, key in place:
            if step == "attribute":
                value = self.emit(step, capture, (value,), str(key))
            else:
                written = self.constant(capture, "unknown" if key is None else type(key).__name__, key)
                value = self.emit("item", capture, (value, written))
                value = self.emit("display", capture, (value,), "list", labels=("",)) if step == "rest" else value
        return value

    def _run_path(self, block: Block) -> list[ControlPath]:
        self.run(block)
        return self.open_paths()

    def _is_skipped(self, branch: nodes.Branch) -> bool:
        test = branch.test
        if (nodes.dotted(test) or "").endswith("TYPE_CHECKING"):
            self.run(tuple([each for each in branch.body if self._is_for_annotations(each)]))
            return True
        return is_main_guard(test)

    def _is_for_annotations(self, statement: nodes.Statement) -> bool:
        is_definition = self.graph.kind == "statement" and isinstance(statement, nodes.Assign | nodes.ClassDef)
        return is_definition or isinstance(statement, nodes.Import)

    def _delete(self, target: nodes.Expression) -> None:
        if type(target) is nodes.Display:
            for item in target.items:
                self._delete(item)
        elif type(target) is nodes.Subscript:
            self.emit("delete", target, (self.value(target.value), self.value(target.index)))
        elif type(target) is nodes.Attribute:
            self.assign(target, self.constant(target, "None"))

    def _note_survival(self, first: int) -> None:
        """`activity.info()` at the top of a `try` asks whether this is an activity, and the rest is for one."""
        call = next((at for at in range(first, len(self.ops)) if self.ops[at].code == "call"), None)
        if self.block != DEAD and call is not None and len(self.ops[call].inputs) == 1:
            self.block = self.emit("survive", nodes.Node(self.ops[call].start, self.ops[call].end), (call,))

    def _probed_calls(self, first: int) -> tuple[int, ...]:
        body = range(first, len(self.ops))
        calls = tuple([at for at in body if self.ops[at].code == "call"])
        if len(calls) > MOST_CALLS_IN_A_PROBE or any(self.ops[at].code in ("await", "item", "raise") for at in body):
            return ()
        return calls

    def _at_any_point(self, before: Variables, assigned: int, node: nodes.Node) -> Variables:
        """Returns what the variables may be, wherever the code since the assignment `assigned` was left."""
        choices: dict[str, list[tuple[int, int]]] = {}
        for name, value, block in self.assignments[assigned:]:
            choices.setdefault(name, [(before[name], self.block)] if name in before else []).append((value, block))
        return before | {name: self.phi(each, node) for name, each in choices.items()}

    def _run_finally(self, node: nodes.Try, outer: int, before: Variables, assigned: int) -> None:
        block, variables = self.block, self.variables
        self.block = outer
        self.variables = self._at_any_point(before, assigned, node)
        assigned = len(self.assignments)
        first = len(self.ops)
        self.run(node.final)
        self.graph.finals += ((first, len(self.ops)),)
        if self.block != DEAD:
            rebound = {name for name, _, _ in self.assignments[assigned:]}
            self.block = block
            self.variables = variables | {name: each for name, each in self.variables.items() if name in rebound}


def _only_imports_sdk(body: Block) -> bool:
    """Such a `try` only asks whether the SDK is there."""
    return imports_sdk(body) and not any(isinstance(each, nodes.Call | nodes.Await) for each in nodes.walk(body))
