"""The fix table: what each hazard is rewritten to, and what can go wrong with that."""

from collections.abc import Callable
from random import Random

from msgspec import Struct

from determinism_lint.fixes.api_names import TEMPORAL, Api
from determinism_lint.fixes.edits import Replacement, Splice
from determinism_lint.fixes.place import Place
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


class NoFixError(Exception):
    """Its text says why."""


class Situation(Struct):
    place: Place
    subject: str
    zone: str
    circumstances: frozenset[str]
    is_naive: bool
    """Whether a naive reading has to stay naive."""
    is_guarded: bool
    api: Callable[[str], Api]
    """By SDK; the empty name stands for the workflow's own."""


Rewritten = tuple[Replacement, list[str]]
"""With the reasons for which it is unsafe."""


def rewrite(code: str, situation: Situation) -> Rewritten:
    if "in-thread" in situation.circumstances:
        raise NoFixError("it runs in another thread, where the workflow API raises")
    if "not-a-workflow" in situation.circumstances:
        raise NoFixError("a converter also runs where the workflow API raises")
    if "remembered" in situation.circumstances and code not in NEEDS_NO_API:
        raise NoFixError("the value is cached, so other runs would get the one of this run")
    if not situation.place.functions:
        raise NoFixError("it is written outside any function, so other code may run it too")
    replacement, risks = _ROWS[code](situation)
    if "cut-short" in situation.circumstances:
        risks.append("the workflow reaches more code than could be followed to the end")
    return replacement, risks


def _clock(situation: Situation) -> Rewritten:
    subject, circumstances = situation.subject, situation.circumstances
    if subject not in (*NAIVE_CLOCKS, *OTHER_EPOCH, "datetime.date.today", "time.time"):
        raise NoFixError("the SDK has no call that gives the same kind of value")
    call = _library_call(situation)
    if "spins" in circumstances:
        raise NoFixError("it ends a loop that never suspends, and workflow time stands still there")
    if "meets-import" in circumstances:
        raise NoFixError("it meets a reading that was taken at import")
    risks = [reason for need, reason in _CLOCK_RISKS.items() if need in circumstances]
    if subject in OTHER_EPOCH:
        risks.append("workflow time has another origin, and stands still between suspensions")
    if subject not in NAIVE_CLOCKS:
        return _swap(situation, call, "now().date" if subject == "datetime.date.today" else "now().timestamp"), risks
    is_plain = not situation.place.has_comment(call) and all(
        situation.place.is_imported(each.value) for each in call.arguments
    )
    if situation.zone == "unknown":
        risks.append("the zone may be None, which gives a naive value today and an aware one afterwards")
    if situation.zone != "none" and not (situation.zone == "utc" and is_plain):
        return _swap(situation, call, "now().astimezone"), risks
    if situation.zone == "none" and {"naive", "aware"} <= circumstances:
        risks.append("some uses need an aware value and others a naive one")
    suffix = ".replace(tzinfo=None)" if situation.zone == "none" and situation.is_naive else ""
    return _swap(situation, call, "now", suffix, keeps_arguments=not call.arguments), risks


_CLOCK_RISKS = {
    "divisor": "workflow time may not have moved, and the elapsed time is a divisor",
    "names-child": "it names a child, and children that start together would get one name",
}


def _uuid(situation: Situation) -> Rewritten:
    if situation.subject not in ("uuid.uuid4", "uuid.uuid1"):
        raise NoFixError("the SDK has no call that makes this kind of ID")
    call, risks = _library_call(situation), _draw_risks(situation)
    if situation.subject == "uuid.uuid1":
        risks.append("the new ID is of version 4, and holds no time")
    return _swap(situation, call, "uuid4", keeps_arguments=not call.arguments), risks


def _random(situation: Situation) -> Rewritten:
    if situation.subject not in DRAWS:
        raise NoFixError("only the plain draws of `random` are rewritten; a secret belongs in an activity")
    if "seeded" in situation.circumstances:
        raise NoFixError("the workflow calls `random.seed`; use a `random.Random(seed)` of its own")
    call, risks = _library_call(situation), _draw_risks(situation)
    return _swap(situation, call, situation.subject.replace(".", "().")), risks


def _draw_risks(situation: Situation) -> list[str]:
    _refuse_query(situation)
    if "draws" in situation.circumstances:
        return ["the workflow already draws, or starts a child without an id, and a new draw shifts those in open runs"]
    return []


def _refuse_query(situation: Situation) -> None:
    if "in-query" in situation.circumstances:
        raise NoFixError("a query or validator reaches it, and those may neither draw nor start a timer")


def _sleep(situation: Situation) -> Rewritten:
    _refuse_query(situation)
    place = situation.place
    if (
        situation.subject != "time.sleep"
        or not place.functions[-1].is_async
        or not isinstance(place.parent, nodes.Evaluate)
    ):
        raise NoFixError("only a `time.sleep` statement in an `async def` can become an `await`")
    return _swap(situation, _library_call(situation), "sleep", prefix="await "), ["an open run has no timer here"]


def _wait(situation: Situation) -> Rewritten:
    name = situation.subject.rpartition(".")[2]
    risk = "it gives lists in place of sets, and open runs may have taken another order"
    return _swap(situation, _library_call(situation), name, sdk=TEMPORAL), [risk]


def _sort(situation: Situation) -> Rewritten:
    place = situation.place
    if not situation.subject.startswith("sortable") or place.bindings("sorted") != []:
        raise NoFixError("the elements have no evident order of their own")
    node = _taken_in_order(place) if situation.subject == "sortable argument" else _iterated(place)
    if node is None:
        raise NoFixError("there is no one sequence here to sort")
    if place.module.text_of(node) == "list":
        splices: tuple[Splice, ...] = (Splice(node.start, node.end, "sorted"),)
    else:
        splices = Splice(node.start, node.start, "sorted("), Splice(node.end, node.end, ")")
    risk = "the elements may not be comparable, and open runs may have taken another order"
    return Replacement(place.module, splices, (), "Sort the set"), [risk]


def _iterated(place: Place) -> nodes.Node | None:
    node, parent = place.node, place.parent
    if isinstance(node, nodes.Starred):
        return node.value
    is_iterated = isinstance(parent, nodes.For | nodes.Clause) and parent.iterable is node
    is_spread = isinstance(parent, nodes.Argument) and parent.star == "*"
    return node if is_iterated or is_spread or isinstance(parent, nodes.AugmentedAssign) else None


def _taken_in_order(place: Place) -> nodes.Node | None:
    """The argument that is the set, or the `list` that `sorted` can replace."""
    call = place.node
    if not isinstance(call, nodes.Call) or not call.arguments or call.arguments[0].star or call.arguments[0].keyword:
        return None
    called = place.module.text_of(call.function)
    if called.rpartition(".")[2] not in ORDER_TAKING:
        return None
    return call.function if called == "list" else call.arguments[0].value


def _number(situation: Situation) -> Rewritten:
    _refuse_query(situation)
    call = situation.place.node
    if not isinstance(call, nodes.Call) or situation.subject != "number":
        raise NoFixError("the value may be used as a generator too")
    return Replacement(
        situation.place.module, (Splice(call.end, call.end, ".random()"),), (), "Draw a number from it"
    ), []


def _library_call(situation: Situation) -> nodes.Call:
    call = situation.place.node
    if (
        "indirect" in situation.circumstances
        or not isinstance(call, nodes.Call)
        or not situation.place.is_imported(call.function)
    ):
        raise NoFixError("the function is passed around as a value, and other callers may rely on that")
    if situation.place.has_comment(call.function):
        raise NoFixError("a comment is in the way")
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
    place, function, api = situation.place, call.function, situation.api(sdk)
    new = f"{prefix}{api.name}.{member}"
    title = f"Replace with `{new}(){suffix}`"
    if not keeps_arguments and place.has_comment(call):
        raise NoFixError("a comment is in the way")
    if not situation.is_guarded:
        splices = (
            [Splice(function.start, function.end, new)]
            if keeps_arguments
            else [Splice(call.start, call.end, f"{new}(){suffix}")]
        )
        splices += [Splice(call.end, call.end, suffix)] if keeps_arguments and suffix else []
        return Replacement(place.module, tuple(splices), api.imports, title)
    guard = situation.api("guard")
    choice = f" if {guard.name}.in_workflow() else "
    if keeps_arguments and call.arguments and not prefix:
        splices = [Splice(function.start, function.start, f"({new}{choice}"), Splice(function.end, function.end, ")")]
    else:
        arguments = place.module.source.text[function.end : call.end] if keeps_arguments else "()"
        is_bare = (
            isinstance(place.parent, nodes.Assign | nodes.Return | nodes.Evaluate | nodes.Argument)
            and place.functions[-1].name
        )
        splices = [Splice(call.start, call.start, f"{'' if is_bare else '('}{new}{arguments}{suffix}{choice}")]
        splices += [] if is_bare else [Splice(call.end, call.end, ")")]
    return Replacement(place.module, tuple(splices), api.imports + guard.imports, f"{title} inside a workflow")


_ROWS: dict[str, Callable[[Situation], Rewritten]] = {
    "DET101": _clock,
    "DET102": _uuid,
    "DET103": _random,
    "DET104": _sleep,
    "DET301": _sort,
    "DET302": _wait,
    "DET401": _number,
}
