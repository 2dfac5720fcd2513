"""DET301 and DET302: an order that differs between processes reaches something that a replay compares."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from determinism_lint.flow.awaited import possible_commands
from determinism_lint.flow.edge_kinds import FlowEdge
from determinism_lint.flow.edges import edges_from
from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.flow.slices import Slice, State, TaintPolicy, Use
from determinism_lint.ir.model import BLOCKS, ENTRY, Op
from determinism_lint.ir.origins import APPENDING, ELEMENT, EXTENDING, dependencies, is_inside, lineage
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ABSENT, STR, VAGUE, Container, ValueSet, library_names
from determinism_lint.resolve.domain.contexts import Argument, Context
from determinism_lint.resolve.domain.facts import CallEdge, LibraryCall
from determinism_lint.resolve.models.standard_library import Waited
from determinism_lint.resolve.python.container_ops import ONLY_ONE
from determinism_lint.rules.hashing import has_stable_hash, is_of_recorded_numbers
from determinism_lint.rules.hazard import Hazard, quoted

# What is followed: a sequence in the order of a set, a dict whose keys are, or a value that such an order chose.
ORDER, KEY_ORDER, PICKED = "order", "key order", "picked"
FIRST_FEW = "first few"
"""Of such a sequence. Sorting them does not hide which they are."""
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
_HIDING = frozenset(
    {"member", "unordered", "ranked", "extreme", "counted", "summed", "searched", "identical", "log", "raised"}
)
_HIDING_THE_CHOICE = ("counted", "test", "truth", "identical", "log", "raised", "fills", "stores", "enters")
_TAKING = ("recollected", "picked", "text", "joined", "paired", "keyed", "mapped", "repeats")
_PER_ELEMENT = ("derived", "effect", "text", "numeric")  # as a library's function is applied to each
_LISTING = ("builtins.list", "builtins.tuple", "builtins.str", "itertools.chain")
_SHOWING = ("command", "result", "effect", "guards", "callee")


class _Order(TaintPolicy):
    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        label, kind = state.label, edge.kind
        if label == ORDER and (edge.location or edge.is_change) and _is_sorted_in_place(edge):
            return None
        if state.context.ops[max(state.index, 0)].code == "loop" or edge.option == "in order":
            return edge.detail or label
        if label == FIRST_FEW or (label == ORDER and not state.path and _takes_first_few(edge)):
            return None if kind in _HIDING_THE_CHOICE else FIRST_FEW
        if label == ORDER and not state.path and _maps_one_sequence(edge):
            return ORDER
        if (
            kind in ("ranked", "extreme")
            and not state.path
            and label == ORDER
            and _evidently_ties(edge.context, edge.at)
        ):
            return ORDER if kind == "ranked" else PICKED
        if kind in _HIDING and (len(state.path) < 2 or kind in ("log", "raised")):
            return None
        if kind == "text" and label == KEY_ORDER and "sort_keys" in edge.context.ops[edge.at].labels:
            return None
        if edge.take == ELEMENT and kind in _PER_ELEMENT and edge.option != "*" and not state.path:
            return None
        if state.path:
            if kind in ("text", "joined"):
                return PICKED
            is_flattened = kind in ("derived", "method", "arithmetic", "compared", "numeric", "key", "contained")
            return (
                None if label == KEY_ORDER and (is_flattened or kind in _SHOWING) else PICKED if is_flattened else label
            )
        if label == PICKED:
            return None if kind in ("fills", "stores", "enters") else label
        return _OF_KEY_ORDER.get(kind) if label == KEY_ORDER else _OF_ORDER.get(kind, label)

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        context, index = state.context, state.index
        if state.label == ORDER and context.ops[index].code in BLOCKS:
            witness = possible_commands(program).under(context, index, is_lexical=True)
            return (
                [FlowEdge("guards", context, index, witness=witness)]
                if witness
                else list(_left_by_loop(context, index))
            )
        return super().edges(program, state)


class _Start(TaintPolicy):
    """From a set, only the steps that take its order."""

    may_spread = False

    def __init__(self) -> None:
        self._order = _Order()

    def carry(self, state: State, edge: FlowEdge) -> Hashable | None:
        return self._order.carry(replace(state, label=ORDER) if isinstance(state.label, int) else state, edge)

    def edges(self, program: Program, state: State) -> list[FlowEdge]:
        if isinstance(state.label, int):
            own = [edge for edge in _taking(state.context, state.index) if edge.at == state.label]
            is_set = containers.holds(state.context.values[state.index], "set")
            return own if is_set else [FlowEdge("recollected", state.context, state.label, state.label)]
        return self._order.edges(program, state)


def check(program: Program) -> Iterator[Hazard]:
    for context, index, call in program.facts(LibraryCall):
        if call.name.startswith("asyncio.") and call.name.endswith(".as_completed"):
            problem = "`asyncio.as_completed` starts and returns its tasks in an order that differs between processes"
            way_out, harm = "use Temporal's `workflow.as_completed`", "decides the order in which its tasks start"
            yield Hazard(
                "DET302",
                context,
                index,
                context.site(index),
                problem,
                way_out,
                subject="asyncio.as_completed",
                least="commands",
                harm=harm,
            )
    starts = [
        *program.gather(_sources),
        *[each for context in program.outside for each in worked_out(context, _sources, _sources)],
    ]
    policy = _Start()
    shown = Slice(
        program, policy, starts, lambda use: use.edge.kind in _SHOWING and use.edge.context.phase == "run"
    ).enough
    for start in (each for each in starts if each in shown):
        if not is_of_recorded_numbers(start.context, start.index):
            yield replace(_hazard(program, start, shown[start]), starts=(start,), policy=policy)


def _hazard(program: Program, start: State, use: Use) -> Hazard:
    context, at = start.context, start.label
    assert isinstance(at, int)
    op, value = context.ops[at], context.values[start.index]
    is_spread = op.code in ("display", "binary", "unpack") or (
        op.code == "call" and not _takes_first(context, op, start.index)
    )
    site = context.site(start.index if is_spread and op.code != "unpack" and _is_starred(op, start.index) else at)
    owner, index = (context, at) if context in program.reached else (use.edge.context, use.edge.at)
    for note in (kind.note for kind in _unstable_sets(context, value)):
        if isinstance(note, Waited):
            problem = "`asyncio.wait` returns sets, whose order differs between processes"
            via = ((site, "uses the order of its result"),)
            waited = note.code.site(note.index)
            return Hazard(
                "DET302", owner, index, waited, problem, "use Temporal's `workflow.wait`", via, subject="asyncio.wait"
            )
    items = containers.elements(value) - ABSENT
    is_sortable = all(
        kind in VAGUE or kind in STR or (type(kind) is Container and kind.collection == "tuple") for kind in items
    )
    # In `for x in f(y)` the set is either what `f` returns or what it is given, and the fix must know which.
    subject = (
        "" if not is_sortable else "sortable argument" if op.code == "call" and site == context.site(at) else "sortable"
    )
    problem = f"{quoted(site)} depends on the order of a set, which differs between processes"
    return Hazard("DET301", owner, index, site, problem, "sort the set, or keep a list or a dict", subject=subject)


def _takes_first(context: Context, op: Op, operand: int) -> bool:
    return op.inputs[1:2] == (operand,) and op.labels[0] == ""


def _is_starred(op: Op, operand: int) -> bool:
    inputs = op.inputs[1:] if op.code == "call" else op.inputs
    return (op.code == "binary" and bool(op.number)) or ("*", operand) in zip(op.labels, inputs, strict=False)


def _sources(context: Context) -> list[State]:
    """Each is a set, labelled with the operation that takes its order."""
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
    """Whether a call takes the order of a set that lies in an operand."""
    if argument.key == ELEMENT:  # `chain(*sets)` and `map(list, sets)`
        return call.name in _LISTING and bool(_unstable_sets(context, argument.value))
    is_listing = not set(library_names(call.arguments.value(None, "default"))).isdisjoint(_LISTING)
    if argument.key is not None or not (is_listing or "orders-inner" in context.heap.project.catalog.roles(call.name)):
        return False
    return bool(_unstable_sets(context, containers.item(argument.value)))


def _taking(context: Context, index: int) -> list[FlowEdge]:
    def takes_order(edge: FlowEdge) -> bool:
        is_sorting = edge.kind in ("ranked", "extreme") and _evidently_ties(context, edge.at)
        return (
            is_sorting
            or (edge.kind in _TAKING and (edge.kind != "mapped" or context.ops[edge.at].code == "call"))
            or edge.detail.endswith("reduce")
        )

    return list(filter(takes_order, edges_from(context, index)))


def _unstable_sets(context: Context, value: ValueSet) -> list[Container]:
    sets = [kind for kind in containers.containers_in(value) if kind.collection == "set"]
    several = [
        kind for kind in sets if kind.note != ONLY_ONE and not (isinstance(kind.note, Waited) and kind.note.is_single)
    ]
    return (
        sorted(several, key=repr)
        if several and not has_stable_hash(context, frozenset([each.item for each in sets]))
        else []
    )


def _is_counted(context: Context, index: int) -> bool:
    """Whether the function compares its length with one."""
    ops = context.ops

    def identity(at: int) -> Hashable:
        while ops[at].code in ("narrow", "declare"):
            at = ops[at].inputs[0]
        return (ops[at].name, *map(identity, ops[at].inputs)) if ops[at].code in ("attribute", "name") else at

    for _, at, call in facts_of(context, LibraryCall):
        if call.name == "builtins.len" and identity(ops[at].inputs[-1]) == identity(index):
            for test in (ops[user] for user in context.plan.users[at] if ops[user].code == "compare"):
                if (test.name, ops[test.inputs[1]].number) in {
                    ("==", 1),
                    ("!=", 1),
                    (">", 1),
                    ("<=", 1),
                    ("<", 2),
                    (">=", 2),
                }:
                    return True
    return False


def _takes_first_few(edge: FlowEdge) -> bool:
    op = edge.context.ops[edge.at]
    if edge.kind != "recollected":
        return False
    return op.name == "head" if op.code == "slice" else edge.detail == "itertools.islice" and len(op.labels) == 2


def _maps_one_sequence(edge: FlowEdge) -> bool:
    return edge.kind == "paired" and edge.detail == "builtins.map" and edge.context.ops[edge.at].labels == ("", "")


def _evidently_ties(context: Context, at: int) -> bool:
    """Whether a sort's key is one that many elements share."""
    op = context.ops[at]
    op = context.ops[op.inputs[1]] if op.code == "sorted" else op
    if "key" not in op.labels:
        return False
    ops, key = context.ops, context.ops[op.inputs[op.labels.index("key") + 1]]
    if key.code == "function":
        graph = context.code.graph.children[key.number]
        ops, key = graph.ops, graph.ops[graph.ops[graph.result].inputs[0]]
        key = ops[key.inputs[0]] if key.code == "unary" else key
        if key.code in ("compare", "constant", "not"):
            return True
        key = ops[key.inputs[0]] if key.code == "call" and not key.name else ops[ENTRY]
    return key.code == "name" and key.name in ("len", "bool")


def _is_sorted_in_place(edge: FlowEdge) -> bool:
    """An attribute is assigned or added to, and before anything reads it, `self.names.sort()` runs on every path."""
    ops, store = edge.context.ops, edge.context.ops[edge.at]
    place = store if edge.target is None else ops[edge.target]
    later = range(edge.at + 1, len(ops)) if place.code in ("attribute", "set-attribute", "set-name") else ()
    reads = [at for at in later if ops[at].code in ("attribute", "name") and ops[at].name == place.name]
    uses = [ops[user] for at in reads for user in edge.context.plan.users[at]]
    first = next((op for op in uses if op.name not in (*APPENDING, *EXTENDING)), None)
    return first is not None and first.name == "sort" and is_inside(ops, store.block, first.block)


def _left_by_loop(context: Context, loop: int) -> Iterator[FlowEdge]:
    """What a loop leaves behind that shows the order of its turns."""
    ops = context.ops
    element = ops[loop].inputs[0] if loop else ENTRY

    def edge(owner: Context, at: int, target: int, label: str, is_change: bool = False) -> FlowEdge:
        return FlowEdge("derived", owner, at, target, detail=label, option="in order", is_change=is_change)

    def is_per_turn(index: int) -> bool:
        return element in dependencies(ops, (index,))

    for at, op in enumerate(ops):
        if op.code == "phi":
            yield from [edge(context, at, at, PICKED)] if loop and _keeps_one_element(context, at, loop) else ()
        if at <= loop or not context.values[op.block] or not is_inside(ops, op.block, loop):
            continue
        if label := _filling(context, at):
            origins = lineage(ops, op.inputs[0])
            is_fresh = any(
                each > loop
                and ops[each].code in ("display", "dict", "call")
                and ops[each].name not in ("get", "setdefault")
                for each in origins
            )
            is_local = all(ops[each].code not in ("name", "attribute", "parameter") for each in origins)
            is_own_place = any(ops[each].code in ("item", "call", "each") and is_per_turn(each) for each in origins)
            if not is_fresh and not is_own_place and (is_local or label == ORDER):
                yield edge(context, at, op.inputs[0], label, is_change=True)
        elif op.code == "binary" and op.number and context.values[at] == STR:
            yield edge(context, at, at, PICKED)
        for call in (fact for fact in context.facts.get(at, ()) if type(fact) is CallEdge and fact.how == "call"):
            inner = call.callee
            for own, each in enumerate(inner.ops) if op.name and not is_per_turn(op.inputs[0]) else ():
                if (
                    _filling(inner, own) == ORDER
                    and inner.ops[each.inputs[0]].code == "attribute"
                    and 1 in lineage(inner.ops, each.inputs[0])
                ):
                    yield edge(inner, own, each.inputs[0], ORDER, is_change=True)


def _filling(context: Context, at: int) -> str | None:
    """The label of the collection that an operation adds to, if it keeps an order."""
    op = context.ops[at]
    is_added = op.code == "append" or (op.code == "call" and op.name in (*APPENDING, *EXTENDING, "setdefault"))
    if not (
        is_added
        or op.code == "set-item"
        or (op.code == "binary" and op.number and containers.containers_in(context.values[at]))
    ):
        return None
    owner = context.values[op.inputs[0]]
    if (
        not context.values[op.block]
        or containers.holds(owner, "set")
        or any(type(fact) is CallEdge for fact in context.facts.get(at, ()))
    ):
        return None
    return (
        KEY_ORDER
        if op.code == "set-item" or op.name in ("update", "setdefault") or containers.holds(owner, "dict")
        else ORDER
    )


def _keeps_one_element(context: Context, at: int, loop: int) -> bool:
    """Whether a variable or the result keeps the element of the turn that left the loop, or of the last one."""
    ops, phi = context.ops, context.ops[at]
    if is_inside(ops, phi.block, loop):
        return False
    element = ops[loop].inputs[0]
    for value, block in zip(phi.inputs[::2], phi.inputs[1::2], strict=True):
        found = dependencies(ops, (value,)) if context.values[block] and is_inside(ops, block, loop) else ()
        is_of_every_turn = value == element or ops[value].block == loop
        if element in found and (phi.name != "carried" or (is_of_every_turn and at not in found)):
            return True
    return False
