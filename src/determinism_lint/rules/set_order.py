"""DET301 and DET302 report an order that differs between processes, and that reaches what a replay compares."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from determinism_lint.flow.awaited import possible_commands
from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import edges_from
from determinism_lint.flow.edges_at_methods import GROWING
from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.ir.model import BLOCKS, ENTRY
from determinism_lint.ir.origins import ELEMENT, is_inside, key_of
from determinism_lint.ir.queries import call_at, returned_values, same_place
from determinism_lint.ir.views import Binary, Call, CollectionLiteral, Definition, Sorted, View, Wrapper, view
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import Container, ValueSet
from determinism_lint.resolve.domain.contexts import Argument, Context
from determinism_lint.resolve.domain.facts import LibraryCall
from determinism_lint.resolve.domain.value_sets import ABSENT, STR, VAGUE, library_names
from determinism_lint.resolve.models.standard_library import Waited
from determinism_lint.resolve.python.container_ops import ONLY_ONE
from determinism_lint.rules.hashing import has_stable_hash, is_of_recorded_numbers
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.loop_order import BY_LOOP, KEY_ORDER, ORDER, PICKED, left_by_loop

FIRST_FEW = "first few"
"""This labels the first elements of a sequence in the order of a set. Sorting them does not hide which they are."""
_OF_ORDER = {
    **dict.fromkeys(["item", "picked", "text", "joined", "compared", "paired", "attribute"], PICKED),
    **dict.fromkeys(["mapped", "keyed"], KEY_ORDER),
    **dict.fromkeys(["each", "test", "truth"], None),
}
_OF_KEY_ORDER = {
    **dict.fromkeys(["recollected", "repeats"], ORDER),
    **dict.fromkeys(["picked", "text", "joined", "paired"], PICKED),
    **dict.fromkeys(["same", "copied", "put", "mapped", "keyed"], KEY_ORDER),
}
_HIDING = {"member", "unordered", "ranked", "extreme", "counted", "summed", "searched", "identical", "log", "raised"}
_HIDING_THE_CHOICE = ("counted", "test", "truth", "identical", "log", "raised", "fills", "stores", "enters")
_TAKING = ("recollected", "picked", "text", "joined", "paired", "keyed", "mapped", "repeats")
_PER_ELEMENT = ("derived", "effect", "text", "numeric")  # A library's function may be applied to each element.
_FLATTENING = ("derived", "method", "arithmetic", "compared", "numeric", "key", "contained")
_COMPARISONS_WITH_ONE = {("==", 1), ("!=", 1), (">", 1), ("<=", 1), ("<", 2), (">=", 2)}
_SINKS = ("command", "result", "effect", "guards", "callee")


class _Order(TaintPolicy):
    """A source is labelled with the index of the operation that takes its order, and is left only by that."""

    may_spread = False

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        label = ORDER if isinstance(state.label, int) else state.label
        if label == ORDER and (edge.location or edge.is_change) and _is_sorted_in_place(edge):
            return None
        if state.context.ops[max(state.index, 0)].code == "loop" or edge.option == BY_LOOP:
            return edge.detail or label
        if label == FIRST_FEW:
            return None if edge.kind in _HIDING_THE_CHOICE else FIRST_FEW
        if edge.kind == "text" and label == KEY_ORDER and _sorts_keys(edge):
            return None
        return _after_holder(state, edge) if state.path else _after_whole(label, edge)

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        context, index = state.context, state.index
        if isinstance(state.label, int):
            if containers.holds(context.values[index], "set"):
                return [edge for edge in _taking(context, index) if edge.at == state.label]
            return [FlowEdge("recollected", context, state.label, state.label)]
        if state.label != ORDER or context.ops[index].code not in BLOCKS:
            return super().edges(program, state)
        if witness := program.once(possible_commands).under(context, index, is_lexical=True):
            return [FlowEdge("guards", context, index, witness=witness)]
        return list(left_by_loop(context, index))


def _after_whole(label: Hashable, edge: FlowEdge) -> Hashable | None:
    """Returns the label after an edge from the tainted value itself."""
    kind = edge.kind
    if label == ORDER:
        if _takes_first_few(edge):
            return FIRST_FEW
        if _maps_one_sequence(edge):
            return ORDER
        if _sorts_with_ties(edge):
            return ORDER if kind == "ranked" else PICKED
    if kind in _HIDING or (edge.take == ELEMENT and kind in _PER_ELEMENT and edge.option != "*"):
        return None
    if label == PICKED:
        return None if kind in ("fills", "stores", "enters") else label
    return _OF_KEY_ORDER.get(kind) if label == KEY_ORDER else _OF_ORDER.get(kind, label)


def _after_holder(state: State, edge: FlowEdge) -> Hashable | None:
    """Returns the label after an edge from something that holds the tainted value."""
    kind = edge.kind
    if kind in ("log", "raised") or (kind in _HIDING and len(state.path) < 2):
        return None
    if state.label == KEY_ORDER and (kind in _FLATTENING or kind in _SINKS):
        return None
    return PICKED if kind in _FLATTENING or kind in ("text", "joined") else state.label


def check(program: Program) -> Iterator[Hazard]:
    for context, index, _ in program.calls("unordered-completion"):
        problem = "`asyncio.as_completed` starts and returns its tasks in an order that differs between processes"
        way_out = "use Temporal's `workflow.as_completed`"
        hazard = Hazard("DET302", context, index, context.site(index), problem, way_out, subject="asyncio.as_completed")
        yield replace(hazard, least="commands", harm="decides the order in which its tasks start")
    outside = [each for context in program.outside for each in worked_out(context, _sources, _sources)]
    starts = program.gather(_sources) + outside
    policy = _Order()
    shown = Slice(program, policy, starts, lambda use: use.edge.kind in _SINKS and use.edge.context.phase == "run")
    for start in starts:
        if start in shown.enough and not is_of_recorded_numbers(start.context, start.index):
            yield replace(_hazard(program, start, shown.enough[start]), starts=(start,), policy=policy)


def _hazard(program: Program, start: State, use: Use) -> Hazard:
    context, at = start.context, start.label
    assert isinstance(at, int)
    value = context.values[start.index]
    site = context.site(start.index if _is_spread(context.view(at), start.index) else at)
    owner, index = (context, at) if context in program.reached else (use.edge.context, use.edge.at)
    for note in (kind.note for kind in _unstable_sets(context, value)):
        if isinstance(note, Waited):
            problem = "`asyncio.wait` returns sets, whose order differs between processes"
            via = ((site, "uses the order of its result"),)
            way_out = "use Temporal's `workflow.wait`"
            waited = note.code.site(note.index)
            return Hazard("DET302", owner, index, waited, problem, way_out, via, subject="asyncio.wait")
    items = containers.elements(value) - ABSENT
    is_sortable = all(type(kind) is Container and kind.collection == "tuple" for kind in items.difference(VAGUE, STR))
    # In `for x in f(y)` the set is either what `f` returns or what it is given, and the fix must know which.
    subject = ""
    if is_sortable:
        subject = "sortable argument" if context.ops[at].code == "call" and site == context.site(at) else "sortable"
    problem = f"{quoted(site)} depends on the order of a set, which differs between processes"
    return Hazard("DET301", owner, index, site, problem, "sort the set, or keep a list or a dict", subject=subject)


def _is_spread(user: View, operand: int) -> bool:
    """Tells whether a set is used as in `f(*items)`, `[*items]` or `others += items`."""
    if isinstance(user, Call):
        return user.argument(0) != operand and operand in user.starred
    return operand in user.starred if isinstance(user, CollectionLiteral) else user.op.is_augmented


def _sources(context: Context) -> list[State]:
    """Lists the sets whose order differs, each labelled with an operation that takes its order."""
    unstable = {
        value for value in set(context.values) if containers.holds(value, "set") and _unstable_sets(context, value)
    }
    sets = [index for index, value in enumerate(context.values) if value in unstable] if unstable else []
    found = [
        State(context, index, edge.at)
        for index in sets
        if not _is_counted(context, index)
        for edge in _taking(context, index)
    ]
    for _, at, call in facts_of(context, LibraryCall):
        given = [each for each in call.arguments.all() if each.source and containers.containers_in(each.value)]
        found += [State(context, each.source or ENTRY, at) for each in given if _orders_inner_set(context, call, each)]
    return list(dict.fromkeys(found))


def _orders_inner_set(context: Context, call: LibraryCall, argument: Argument) -> bool:
    """Tells whether a call takes the order of a set that lies in an argument."""
    roles = context.heap.project.catalog.roles
    if argument.key == ELEMENT:  # This covers `chain(*sets)` and `map(list, sets)`.
        return "lists-elements" in roles(call.name) and bool(_unstable_sets(context, argument.value))
    is_listing = any("lists-elements" in roles(name) for name in library_names(call.arguments.value(None, "default")))
    if argument.key is not None or not (is_listing or "orders-inner" in roles(call.name)):
        return False
    return bool(_unstable_sets(context, containers.item(argument.value)))


def _taking(context: Context, index: int) -> list[FlowEdge]:
    def takes_order(edge: FlowEdge) -> bool:
        is_taking = edge.kind in _TAKING and (edge.kind != "mapped" or context.ops[edge.at].code == "call")
        return is_taking or _sorts_with_ties(edge) or edge.detail.endswith("reduce")

    return list(filter(takes_order, edges_from(context, index)))


def _unstable_sets(context: Context, value: ValueSet) -> list[Container]:
    sets = [kind for kind in containers.containers_in(value) if kind.collection == "set"]
    several = [kind for kind in sets if kind.note != ONLY_ONE]
    several = [kind for kind in several if not (isinstance(kind.note, Waited) and kind.note.is_single)]
    if not several or has_stable_hash(context, frozenset([each.item for each in sets])):
        return []
    return sorted(several, key=repr)


def _is_counted(context: Context, index: int) -> bool:
    """Tells whether the function compares the length of a set with one."""
    ops = context.ops
    for _, at, call in facts_of(context, LibraryCall):
        if call.name == "builtins.len" and same_place(ops, context.view(at).operands[-1], index):
            tests = [Binary(ops, user) for user in context.plan.users[at] if ops[user].code == "compare"]
            if any(test.right and (test.operator, key_of(ops[test.right])) in _COMPARISONS_WITH_ONE for test in tests):
                return True
    return False


def _takes_first_few(edge: FlowEdge) -> bool:
    if edge.kind != "recollected":
        return False
    taking = edge.context.view(edge.at)
    if isinstance(taking, Call):
        return edge.detail == "itertools.islice" and len(taking.arguments) == 2
    return taking.op.code == "slice" and taking.op.name == "head"


def _maps_one_sequence(edge: FlowEdge) -> bool:
    call = call_at(edge.context.ops, edge.at) if edge.kind == "paired" and edge.detail == "builtins.map" else None
    return call is not None and len(call.arguments) == len(call.positional) == 2


def _sorts_keys(edge: FlowEdge) -> bool:
    call = call_at(edge.context.ops, edge.at)
    return call is not None and "sort_keys" in call.keywords


def _sorts_with_ties(edge: FlowEdge) -> bool:
    """Tells whether an edge sorts by a key that many elements share, such as `len`, so that their order stays."""
    if edge.kind not in ("ranked", "extreme"):
        return False
    context = edge.context
    sorting = context.view(edge.at)
    call = call_at(context.ops, sorting.call if isinstance(sorting, Sorted) else edge.at)
    if call is None or "key" not in call.keywords:
        return False
    key = context.view(call.keywords["key"])
    if isinstance(key, Definition) and key.op.code == "function":
        graph = context.code.graph.children[key.child]
        result = view(graph.ops, returned_values(graph)[0])
        if isinstance(result, Wrapper) and result.op.code == "unary":
            result = view(graph.ops, result.value)
        if not isinstance(result, Call) or result.method:
            return result.op.code in ("compare", "constant", "not")
        key = view(graph.ops, result.callee)
    return key.op.code == "name" and key.op.name in ("len", "bool")


def _is_sorted_in_place(edge: FlowEdge) -> bool:
    """Tells whether an attribute is stored to, and `self.names.sort()` surely runs before anything reads it."""
    ops, store = edge.context.ops, edge.context.ops[edge.at]
    place = store if edge.target is None else ops[edge.target]
    if place.code not in ("attribute", "set-attribute", "set-name"):
        return False
    later = range(edge.at + 1, len(ops))
    reads = [at for at in later if ops[at].code in ("attribute", "name") and ops[at].name == place.name]
    uses = [ops[user] for at in reads for user in edge.context.plan.users[at]]
    first = next((op for op in uses if op.name not in GROWING), None)
    return first is not None and first.name == "sort" and is_inside(ops, store.block, first.block)
