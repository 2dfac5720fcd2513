"""DET303 reports a hash or an address that is used as a value."""

import re
from collections.abc import Hashable, Iterator

from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import edges_from
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.flow.slices import Slice, State, TaintPolicy
from determinism_lint.ir.queries import call_at
from determinism_lint.ir.views import Call
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Context, Function, Instance
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.value_sets import BARE_OBJECT, GIVEN, is_plain, text_of
from determinism_lint.resolve.python import classes
from determinism_lint.rules.hashing import has_stable_hash
from determinism_lint.rules.hazard import Hazard, quoted

WORDING = {
    "id": ("{} is an address, which differs between processes", "use `{workflow}.uuid4()` or a counter"),
    "hash": ("{} differs between processes", "use `hashlib` or `zlib.crc32`"),
    "repr": ("{} shows an object's address, which differs between processes", "give its class a `__repr__`"),
}
# Filing something under an address, or asking whether it is filed, lets nothing of the address show.
_HIDING = ("member", "contained", "searched", "counted", "summed", "identical", "log", "raised")
_SINKS = ("command", "result", "effect", "guards", "fails", "callee")


class _Identity(TaintPolicy):
    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        op = edge.context.ops[edge.at]
        if edge.kind == "key":
            # `shards[hash(key) % 4]` chooses by the number, where `seen[id(node)]` only files under it.
            return state.label if op.code == "item" and state.context.ops[state.index].code == "binary" else None
        if edge.kind == "compared" and op.name in ("==", "!="):
            sides = map(edge.context.view, edge.context.view(edge.at).operands)
            if all(isinstance(side, Call) and not side.method and side.name in ("id", "hash") for side in sides):
                return None
        is_own_hash = edge.detail == "return" and state.context.code.graph.name == "__hash__"
        return None if edge.kind in _HIDING or is_own_hash else state.label


def check(program: Program) -> Iterator[Hazard]:
    starts = program.gather(_sources)
    policy = _Identity()
    used = Slice(program, policy, starts, lambda use: use.edge.kind in _SINKS).enough
    for start in (each for each in starts if each in used):
        site = start.context.site(start.index)
        template, way_out = WORDING[str(start.label)]
        problem = template.format(quoted(site))
        yield Hazard("DET303", start.context, start.index, site, problem, way_out, starts=(start,), policy=policy)


def _sources(context: Context) -> list[State]:
    found = []
    for _, index, call in facts_of(context, LibraryCall):
        if call.name == "builtins.id":
            found.append(State(context, index, "id"))
        elif call.name == "builtins.hash" and not has_stable_hash(context, call.arguments.value(0)):
            found.append(State(context, index, "hash"))
    shown: set[int] = set()
    for user in map(context.view, context.plan.having("format", "binary", "call")):
        shown.update(user.arguments if isinstance(user, Call) else user.operands)
    for index in sorted(shown):
        value = context.values[index]
        if not is_plain(value) and len(value - GIVEN) == 1 and _shows_address(context, value):
            found += [State(context, edge.at, "repr") for edge in edges_from(context, index) if _shows_whole(edge)]
    return found


def _shows_whole(edge: FlowEdge) -> bool:
    """A template such as `"{user.name}"` may show only a part."""
    call = call_at(edge.context.ops, edge.at)
    template = text_of(edge.context.values[call.callee]) if call and call.method == "format" else None
    return edge.kind == "text" and not re.search(r"\{\w*[.\[]", template or "")


def _shows_address(context: Context, value: ValueSet) -> bool:
    (kind,) = value - GIVEN
    if type(kind) is not Instance:
        return type(kind) is Function or kind == BARE_OBJECT
    scope = kind.scope
    is_decorated = any(each.code.graph.decorators for each in scope.order) and kind.origin != "workflow"
    if kind.origin not in ("built", "workflow") or scope.library_bases or scope.has_unknown_base or is_decorated:
        return False
    return not any(classes.owner_of(context, scope, name) for name in ("__format__", "__str__", "__repr__"))
