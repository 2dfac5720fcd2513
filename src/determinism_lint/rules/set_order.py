"""DET301 and DET302: an order that differs between processes reaches something that a replay compares."""

from collections.abc import Hashable, Iterator

from msgspec.structs import replace

from determinism_lint.flow.awaited import possible_commands
from determinism_lint.flow.edge_kinds import Hop
from determinism_lint.flow.edges import hops_from
from determinism_lint.flow.program import Program, facts_of, worked_out
from determinism_lint.flow.slices import Slice, State, Trait, Use
from determinism_lint.ir.model import BLOCKS, ENTRY, Op
from determinism_lint.ir.origins import APPENDING, ELEMENT, EXTENDING, dependencies, is_inside, lineage
from determinism_lint.resolve.domain import containers
from determinism_lint.resolve.domain.abstract_values import ABSENT, STR, VAGUE, Holder, Value, library_names
from determinism_lint.resolve.domain.contexts import Argument, Frame
from determinism_lint.resolve.domain.facts import Edge, LibraryCall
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


class _Order(Trait):
    def carry(self, state: State, hop: Hop) -> Hashable | None:
        label, way = state.label, hop.way
        if label == ORDER and (hop.cell or hop.is_change) and _is_sorted_in_place(hop):
            return None
        if state.frame.ops[max(state.index, 0)].code == "loop" or hop.option == "in order":
            return hop.detail or label
        if label == FIRST_FEW or (label == ORDER and not state.path and _takes_first_few(hop)):
            return None if way in _HIDING_THE_CHOICE else FIRST_FEW
        if label == ORDER and not state.path and _maps_one_sequence(hop):
            return ORDER
        if way in ("ranked", "extreme") and not state.path and label == ORDER and _evidently_ties(hop.frame, hop.at):
            return ORDER if way == "ranked" else PICKED
        if way in _HIDING and (len(state.path) < 2 or way in ("log", "raised")):
            return None
        if way == "text" and label == KEY_ORDER and "sort_keys" in hop.frame.ops[hop.at].labels:
            return None
        if hop.take == ELEMENT and way in _PER_ELEMENT and hop.option != "*" and not state.path:
            return None
        if state.path:
            if way in ("text", "joined"):
                return PICKED
            is_flattened = way in ("derived", "method", "arithmetic", "compared", "numeric", "key", "contained")
            return (
                None if label == KEY_ORDER and (is_flattened or way in _SHOWING) else PICKED if is_flattened else label
            )
        if label == PICKED:
            return None if way in ("fills", "stores", "enters") else label
        return _OF_KEY_ORDER.get(way) if label == KEY_ORDER else _OF_ORDER.get(way, label)

    def hops(self, program: Program, state: State) -> list[Hop]:
        frame, index = state.frame, state.index
        if state.label == ORDER and frame.ops[index].code in BLOCKS:
            witness = possible_commands(program).under(frame, index, is_lexical=True)
            return [Hop("guards", frame, index, witness=witness)] if witness else list(_left_by_loop(frame, index))
        return super().hops(program, state)


class _Start(Trait):
    """From a set, only the steps that take its order."""

    may_spread = False

    def __init__(self) -> None:
        self._order = _Order()

    def carry(self, state: State, hop: Hop) -> Hashable | None:
        return self._order.carry(replace(state, label=ORDER) if isinstance(state.label, int) else state, hop)

    def hops(self, program: Program, state: State) -> list[Hop]:
        if isinstance(state.label, int):
            own = [hop for hop in _taking(state.frame, state.index) if hop.at == state.label]
            is_set = containers.holds(state.frame.values[state.index], "set")
            return own if is_set else [Hop("recollected", state.frame, state.label, state.label)]
        return self._order.hops(program, state)


def check(program: Program) -> Iterator[Hazard]:
    for frame, index, call in program.facts(LibraryCall):
        if call.name.startswith("asyncio.") and call.name.endswith(".as_completed"):
            problem = "`asyncio.as_completed` starts and returns its tasks in an order that differs between processes"
            way_out, harm = "use Temporal's `workflow.as_completed`", "decides the order in which its tasks start"
            yield Hazard(
                "DET302",
                frame,
                index,
                frame.site(index),
                problem,
                way_out,
                subject="asyncio.as_completed",
                least="commands",
                harm=harm,
            )
    starts = [
        *program.gather(_sources),
        *[each for frame in program.outside for each in worked_out(frame, _sources, _sources)],
    ]
    trait = _Start()
    shown = Slice(program, trait, starts, lambda use: use.hop.way in _SHOWING and use.hop.frame.phase == "run").enough
    for start in (each for each in starts if each in shown):
        if not is_of_recorded_numbers(start.frame, start.index):
            yield replace(_hazard(program, start, shown[start]), starts=(start,), trait=trait)


def _hazard(program: Program, start: State, use: Use) -> Hazard:
    frame, at = start.frame, start.label
    assert isinstance(at, int)
    op, value = frame.ops[at], frame.values[start.index]
    is_spread = op.code in ("display", "binary", "unpack") or (
        op.code == "call" and not _takes_first(frame, op, start.index)
    )
    site = frame.site(start.index if is_spread and op.code != "unpack" and _is_starred(op, start.index) else at)
    owner, index = (frame, at) if frame in program.reached else (use.hop.frame, use.hop.at)
    for note in (kind.note for kind in _unstable_sets(frame, value)):
        if isinstance(note, Waited):
            problem = "`asyncio.wait` returns sets, whose order differs between processes"
            via = ((site, "uses the order of its result"),)
            waited = note.code.site(note.index)
            return Hazard(
                "DET302", owner, index, waited, problem, "use Temporal's `workflow.wait`", via, subject="asyncio.wait"
            )
    items = containers.elements(value) - ABSENT
    is_sortable = all(
        kind in VAGUE or kind in STR or (type(kind) is Holder and kind.collection == "tuple") for kind in items
    )
    # In `for x in f(y)` the set is either what `f` returns or what it is given, and the fix must know which.
    subject = (
        "" if not is_sortable else "sortable argument" if op.code == "call" and site == frame.site(at) else "sortable"
    )
    problem = f"{quoted(site)} depends on the order of a set, which differs between processes"
    return Hazard("DET301", owner, index, site, problem, "sort the set, or keep a list or a dict", subject=subject)


def _takes_first(frame: Frame, op: Op, operand: int) -> bool:
    return op.inputs[1:2] == (operand,) and op.labels[0] == ""


def _is_starred(op: Op, operand: int) -> bool:
    inputs = op.inputs[1:] if op.code == "call" else op.inputs
    return (op.code == "binary" and bool(op.number)) or ("*", operand) in zip(op.labels, inputs, strict=False)


def _sources(frame: Frame) -> list[State]:
    """Each is a set, labelled with the operation that takes its order."""
    unstable = {value for value in set(frame.values) if containers.holds(value, "set") and _unstable_sets(frame, value)}
    sets = [index for index, value in enumerate(frame.values) if value in unstable] if unstable else []
    found = [
        State(frame, index, hop.at) for index in sets if not _is_counted(frame, index) for hop in _taking(frame, index)
    ]
    for _, at, call in facts_of(frame, LibraryCall):
        given = [each for each in call.arguments.all() if each.source and containers.holders(each.value)]
        found += [State(frame, each.source or ENTRY, at) for each in given if _orders_inner_set(frame, call, each)]
    return list(dict.fromkeys(found))


def _orders_inner_set(frame: Frame, call: LibraryCall, argument: Argument) -> bool:
    """Whether a call takes the order of a set that lies in an operand."""
    if argument.key == ELEMENT:  # `chain(*sets)` and `map(list, sets)`
        return call.name in _LISTING and bool(_unstable_sets(frame, argument.value))
    is_listing = not set(library_names(call.arguments.value(None, "default"))).isdisjoint(_LISTING)
    if argument.key is not None or not (is_listing or "orders-inner" in frame.heap.project.catalog.roles(call.name)):
        return False
    return bool(_unstable_sets(frame, containers.item(argument.value)))


def _taking(frame: Frame, index: int) -> list[Hop]:
    def takes_order(hop: Hop) -> bool:
        is_sorting = hop.way in ("ranked", "extreme") and _evidently_ties(frame, hop.at)
        return (
            is_sorting
            or (hop.way in _TAKING and (hop.way != "mapped" or frame.ops[hop.at].code == "call"))
            or hop.detail.endswith("reduce")
        )

    return list(filter(takes_order, hops_from(frame, index)))


def _unstable_sets(frame: Frame, value: Value) -> list[Holder]:
    sets = [kind for kind in containers.holders(value) if kind.collection == "set"]
    several = [
        kind for kind in sets if kind.note != ONLY_ONE and not (isinstance(kind.note, Waited) and kind.note.is_single)
    ]
    return (
        sorted(several, key=repr)
        if several and not has_stable_hash(frame, frozenset([each.item for each in sets]))
        else []
    )


def _is_counted(frame: Frame, index: int) -> bool:
    """Whether the function compares its length with one."""
    ops = frame.ops

    def identity(at: int) -> Hashable:
        while ops[at].code in ("narrow", "declare"):
            at = ops[at].inputs[0]
        return (ops[at].name, *map(identity, ops[at].inputs)) if ops[at].code in ("attribute", "name") else at

    for _, at, call in facts_of(frame, LibraryCall):
        if call.name == "builtins.len" and identity(ops[at].inputs[-1]) == identity(index):
            for test in (ops[user] for user in frame.plan.users[at] if ops[user].code == "compare"):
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


def _takes_first_few(hop: Hop) -> bool:
    op = hop.frame.ops[hop.at]
    if hop.way != "recollected":
        return False
    return op.name == "head" if op.code == "slice" else hop.detail == "itertools.islice" and len(op.labels) == 2


def _maps_one_sequence(hop: Hop) -> bool:
    return hop.way == "paired" and hop.detail == "builtins.map" and hop.frame.ops[hop.at].labels == ("", "")


def _evidently_ties(frame: Frame, at: int) -> bool:
    """Whether a sort's key is one that many elements share."""
    op = frame.ops[at]
    op = frame.ops[op.inputs[1]] if op.code == "sorted" else op
    if "key" not in op.labels:
        return False
    ops, key = frame.ops, frame.ops[op.inputs[op.labels.index("key") + 1]]
    if key.code == "function":
        graph = frame.code.graph.children[key.number]
        ops, key = graph.ops, graph.ops[graph.ops[graph.result].inputs[0]]
        key = ops[key.inputs[0]] if key.code == "unary" else key
        if key.code in ("compare", "constant", "not"):
            return True
        key = ops[key.inputs[0]] if key.code == "call" and not key.name else ops[ENTRY]
    return key.code == "name" and key.name in ("len", "bool")


def _is_sorted_in_place(hop: Hop) -> bool:
    """An attribute is assigned or added to, and before anything reads it, `self.names.sort()` runs on every path."""
    ops, store = hop.frame.ops, hop.frame.ops[hop.at]
    place = store if hop.target is None else ops[hop.target]
    later = range(hop.at + 1, len(ops)) if place.code in ("attribute", "set-attribute", "set-name") else ()
    reads = [at for at in later if ops[at].code in ("attribute", "name") and ops[at].name == place.name]
    uses = [ops[user] for at in reads for user in hop.frame.plan.users[at]]
    first = next((op for op in uses if op.name not in (*APPENDING, *EXTENDING)), None)
    return first is not None and first.name == "sort" and is_inside(ops, store.block, first.block)


def _left_by_loop(frame: Frame, loop: int) -> Iterator[Hop]:
    """What a loop leaves behind that shows the order of its turns."""
    ops = frame.ops
    element = ops[loop].inputs[0] if loop else ENTRY

    def hop(owner: Frame, at: int, target: int, label: str, is_change: bool = False) -> Hop:
        return Hop("derived", owner, at, target, detail=label, option="in order", is_change=is_change)

    def is_per_turn(index: int) -> bool:
        return element in dependencies(ops, (index,))

    for at, op in enumerate(ops):
        if op.code == "phi":
            yield from [hop(frame, at, at, PICKED)] if loop and _keeps_one_element(frame, at, loop) else ()
        if at <= loop or not frame.values[op.block] or not is_inside(ops, op.block, loop):
            continue
        if label := _filling(frame, at):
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
                yield hop(frame, at, op.inputs[0], label, is_change=True)
        elif op.code == "binary" and op.number and frame.values[at] == STR:
            yield hop(frame, at, at, PICKED)
        for edge in (fact for fact in frame.facts.get(at, ()) if type(fact) is Edge and fact.how == "call"):
            inner = edge.callee
            for own, each in enumerate(inner.ops) if op.name and not is_per_turn(op.inputs[0]) else ():
                if (
                    _filling(inner, own) == ORDER
                    and inner.ops[each.inputs[0]].code == "attribute"
                    and 1 in lineage(inner.ops, each.inputs[0])
                ):
                    yield hop(inner, own, each.inputs[0], ORDER, is_change=True)


def _filling(frame: Frame, at: int) -> str | None:
    """The label of the collection that an operation adds to, if it keeps an order."""
    op = frame.ops[at]
    is_added = op.code == "append" or (op.code == "call" and op.name in (*APPENDING, *EXTENDING, "setdefault"))
    if not (
        is_added
        or op.code == "set-item"
        or (op.code == "binary" and op.number and containers.holders(frame.values[at]))
    ):
        return None
    owner = frame.values[op.inputs[0]]
    if (
        not frame.values[op.block]
        or containers.holds(owner, "set")
        or any(type(fact) is Edge for fact in frame.facts.get(at, ()))
    ):
        return None
    return (
        KEY_ORDER
        if op.code == "set-item" or op.name in ("update", "setdefault") or containers.holds(owner, "dict")
        else ORDER
    )


def _keeps_one_element(frame: Frame, at: int, loop: int) -> bool:
    """Whether a variable or the result keeps the element of the turn that left the loop, or of the last one."""
    ops, phi = frame.ops, frame.ops[at]
    if is_inside(ops, phi.block, loop):
        return False
    element = ops[loop].inputs[0]
    for value, block in zip(phi.inputs[::2], phi.inputs[1::2], strict=True):
        found = dependencies(ops, (value,)) if frame.values[block] and is_inside(ops, block, loop) else ()
        is_of_every_turn = value == element or ops[value].block == loop
        if element in found and (phi.name != "carried" or (is_of_every_turn and at not in found)):
            return True
    return False
