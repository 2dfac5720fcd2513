"""Says what each hazard is rewritten to, and what can go wrong with that."""

from collections.abc import Callable, Iterator
from random import Random

from msgspec import Struct

from determinism_lint.fixes.api_names import TEMPORAL, Api
from determinism_lint.fixes.conditions import Doubt, NoFixError
from determinism_lint.fixes.edits import Replacement, Splice
from determinism_lint.fixes.evidence import Need, Zone
from determinism_lint.fixes.usages.node_path import NodePath, name_of
from determinism_lint.project.settings import WorkersZone
from determinism_lint.syntax import nodes

NAIVE_CLOCKS = ("datetime.datetime.now", "datetime.datetime.utcnow", "datetime.datetime.today")
HOST_ZONE_CLOCKS = ("datetime.datetime.now", "datetime.datetime.today", "datetime.date.today")
OTHER_EPOCH = ("time.monotonic", "time.perf_counter")
DRAWS = frozenset(f"random.{name}" for name in [*dir(Random), "binomialvariate"] if name[0].islower()) - {
    "random.seed", "random.getstate", "random.setstate",
}  # fmt: skip
NEEDS_NO_API = ("DET301", "DET401")
# These go through their first argument, and through no other.
ORDER_TAKING = frozenset({
    "list", "tuple", "iter", "enumerate", "join", "extend", "deque", "fromkeys", "islice", "batched", "pairwise",
    "combinations", "permutations",
})  # fmt: skip


class Situation(Struct):
    place: NodePath
    subject: str
    zone: Zone
    needs: set[Need]
    """These are the needs of all the clock calls that must become aware together with this one."""
    workers_zone: WorkersZone
    api: Callable[[str, str], Api]
    """It takes an SDK and the member of its `workflow` to call. The empty name stands for the workflow's SDK."""
    is_guarded: bool = False


Rewritten = tuple[Replacement, set[Doubt]]


def rewrite(code: str, situation: Situation) -> Rewritten:
    if not situation.place.functions:
        raise NoFixError(Doubt.AT_IMPORT)
    return _ROWS[code](situation)


def _clock(situation: Situation) -> Rewritten:
    subject, zone, needs = situation.subject, situation.zone, situation.needs
    if subject not in (*NAIVE_CLOCKS, *OTHER_EPOCH, "datetime.date.today", "time.time"):
        raise NoFixError("the SDK has no call that gives the same kind of value")
    call = _library_call(situation)
    doubts = set(_zone_doubts(situation))
    if subject not in NAIVE_CLOCKS:
        member = "now().date" if subject == "datetime.date.today" else "now().timestamp"
        return _swap(situation, call, member), {Doubt.OTHER_ORIGIN} if subject in OTHER_EPOCH else doubts
    is_plain = not situation.place.has_comment(call) and all(
        situation.place.is_imported(each.value) for each in call.arguments
    )
    if zone != "none" and not (zone == "utc" and is_plain):
        return _swap(situation, call, "now().astimezone"), doubts
    suffix = ".replace(tzinfo=None)" if zone == "none" and "naive" in needs and "aware" not in needs else ""
    return _swap(situation, call, "now", suffix, keeps_arguments=not call.arguments), doubts


def _zone_doubts(situation: Situation) -> Iterator[Doubt]:
    subject, needs = situation.subject, situation.needs
    if situation.zone != "none":
        yield from {"named": [Doubt.SANDBOX_ZONE], "unknown": [Doubt.MAYBE_NO_ZONE]}.get(situation.zone, [])
        return
    if subject in NAIVE_CLOCKS and {"naive", "aware"} <= needs:
        yield Doubt.NAIVE_AND_AWARE
    shows_local_time = subject in HOST_ZONE_CLOCKS and (needs - {"aware"} or subject not in NAIVE_CLOCKS)
    # `timestamp()` and `astimezone()` take the naive result of `utcnow()` for a local time.
    passes_for_local_time = subject == "datetime.datetime.utcnow" and "aware" in needs
    if situation.workers_zone == "utc" or not (shows_local_time or passes_for_local_time):
        return
    if situation.workers_zone == "unknown":
        yield Doubt.UNKNOWN_ZONE
    else:
        yield Doubt.MEETS_LOCAL if passes_for_local_time or "local" in needs else Doubt.SHOWS_ZONE


def _uuid(situation: Situation) -> Rewritten:
    if situation.subject not in ("uuid.uuid4", "uuid.uuid1"):
        raise NoFixError("the SDK has no call that makes this kind of ID")
    call = _library_call(situation)
    doubts = {Doubt.OTHER_UUID} if situation.subject == "uuid.uuid1" else set()
    return _swap(situation, call, "uuid4", keeps_arguments=not call.arguments), doubts


def _random(situation: Situation) -> Rewritten:
    if situation.subject not in DRAWS:
        raise NoFixError("only functions such as `random.choice` have a replacement; generate secrets in an activity")
    return _swap(situation, _library_call(situation), situation.subject.replace(".", "().")), set()


def _sleep(situation: Situation) -> Rewritten:
    place = situation.place
    is_statement = isinstance(place.parent, nodes.Evaluate)
    if situation.subject != "time.sleep" or not place.functions[-1].is_async or not is_statement:
        raise NoFixError("only a `time.sleep` statement in an `async def` can become an `await`")
    return _swap(situation, _library_call(situation), "sleep", prefix="await "), {Doubt.NEW_COMMAND}


def _wait(situation: Situation) -> Rewritten:
    name = situation.subject.rpartition(".")[2]
    return _swap(situation, _library_call(situation), name, sdk=TEMPORAL), {Doubt.OTHER_ORDER}


def _sort(situation: Situation) -> Rewritten:
    place = situation.place
    if not situation.subject.startswith("sortable") or place.bindings("sorted") != []:
        raise NoFixError("the linter cannot tell that the elements can be sorted")
    node = _taken_in_order(place) if situation.subject == "sortable argument" else _iterated(place)
    if node is None:
        raise NoFixError("there is no one sequence here to sort")
    if nodes.dotted(node) == "list":
        splices: tuple[Splice, ...] = (Splice(node.start, node.end, "sorted"),)
    else:
        splices = Splice(node.start, node.start, "sorted("), Splice(node.end, node.end, ")")
    return Replacement(place.syntax, splices, (), "Sort the set"), {Doubt.UNORDERED}


def _iterated(place: NodePath) -> nodes.Node | None:
    node, parent = place.node, place.parent
    is_iterated = isinstance(parent, nodes.For | nodes.Clause) and parent.iterable is node
    is_spread = isinstance(parent, nodes.Arg) and parent.star == "*"
    return node if is_iterated or is_spread or isinstance(parent, nodes.AugmentedAssign | nodes.Starred) else None


def _taken_in_order(place: NodePath) -> nodes.Node | None:
    """Returns the argument that is the set, or the `list` that `sorted` can replace."""
    call = place.node
    if not isinstance(call, nodes.Call) or not call.arguments or call.arguments[0].star or call.arguments[0].keyword:
        return None
    if name_of(call) not in ORDER_TAKING:
        return None
    return call.function if nodes.dotted(call.function) == "list" else call.arguments[0].value


def _number(situation: Situation) -> Rewritten:
    call = situation.place.node
    if not isinstance(call, nodes.Call) or situation.subject != "number":
        raise NoFixError("the value may be used as a generator too")
    splice = Splice(call.end, call.end, ".random()")
    return Replacement(situation.place.syntax, (splice,), (), "Draw a number from it"), set()


def _library_call(situation: Situation) -> nodes.Call:
    call = situation.place.node
    if not isinstance(call, nodes.Call) or not situation.place.is_imported(call.function):
        raise NoFixError(Doubt.AS_VALUE)
    if situation.place.has_comment(call.function):
        raise NoFixError("the rewrite would delete a comment")
    return call


def _swap(
    situation: Situation,
    call: nodes.Call,
    member: str,
    suffix: str = "",
    *,
    prefix: str = "",
    keeps_arguments: bool = True,
    sdk: str = "",
) -> Replacement:
    """Calls a member of the SDK's API in place of the function. Arguments are left alone, with all that is in them."""
    place, function = situation.place, call.function
    api = situation.api(sdk, member.partition("(")[0])
    new = f"{prefix}{api.name}.{member}"
    title = f"Replace with `{new}(){suffix}`"
    if not keeps_arguments and place.has_comment(call):
        raise NoFixError("the rewrite would delete a comment")
    if not situation.is_guarded:
        if not keeps_arguments:
            return Replacement(place.syntax, (Splice(call.start, call.end, f"{new}(){suffix}"),), api.imports, title)
        splices = [Splice(function.start, function.end, new)]
        if suffix:
            splices.append(Splice(call.end, call.end, suffix))
        return Replacement(place.syntax, tuple(splices), api.imports, title)
    guard = situation.api(TEMPORAL, "in_workflow")
    choice = f" if {guard.name}.in_workflow() else "
    if keeps_arguments and call.arguments and not prefix:
        splices = [Splice(function.start, function.start, f"({new}{choice}"), Splice(function.end, function.end, ")")]
    else:
        arguments = place.syntax.text[function.end : call.end] if keeps_arguments else "()"
        text = f"{new}{arguments}{suffix}{choice}"
        stands_alone = isinstance(place.parent, nodes.Assign | nodes.Return | nodes.Evaluate | nodes.Arg)
        if stands_alone and place.functions[-1].name:
            splices = [Splice(call.start, call.start, text)]
        else:
            splices = [Splice(call.start, call.start, f"({text}"), Splice(call.end, call.end, ")")]
    return Replacement(place.syntax, tuple(splices), api.imports + guard.imports, f"{title} inside a workflow")


_ROWS: dict[str, Callable[[Situation], Rewritten]] = {
    "DET101": _clock,
    "DET102": _uuid,
    "DET103": _random,
    "DET104": _sleep,
    "DET301": _sort,
    "DET302": _wait,
    "DET401": _number,
}
