"""DET304 reports state that outlives the run, and that a replay in another process finds different."""

from collections.abc import Iterator

from determinism_lint.flow.edges import is_workflow
from determinism_lint.flow.order import precedes
from determinism_lint.flow.program import Program, facts_of
from determinism_lint.flow.slices import Slice, State, Use
from determinism_lint.ir.origins import changed_by, lineage
from determinism_lint.ir.queries import assigned_value, worked_on
from determinism_lint.resolve.domain.abstract_values import ValueSet
from determinism_lint.resolve.domain.contexts import Context, Function, HeapLocation, Point, Scope
from determinism_lint.resolve.domain.facts import CallEdge, Link, Read, SetUp, Write
from determinism_lint.resolve.domain.value_sets import library_names
from determinism_lint.rules.banned_name import banned_uses
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.memoisation import is_log_once, is_memoisation
from determinism_lint.rules.objects import Object, may_be_changed, readings_of_changed

ON_SELF = "keep the state on `self`"


def check(program: Program) -> Iterator[Hazard]:
    of_run = program.issuing("command", "context", "draw")
    for context, index, edge in program.facts(CallEdge):
        if edge.is_cached and of_run.in_context(edge.callee):
            site = context.site(index)
            problem = f"{quoted(site)} caches a value of one run for others"
            yield Hazard("DET304", context, index, site, problem, ON_SELF, starts=(State(context, index, "cached"),))
    changes = program.once(_shared_changes)
    for context, index in changes:
        if not is_memoisation(context, index, of_run) and not is_log_once(context, index):
            variable = context.site(_changed_variable(context, index))
            problem = f"the workflow changes {quoted(variable)}, which all runs on a worker share"
            starts = readings_of_changed(program, context, index)
            yield Hazard("DET304", context, index, context.site(index), problem, ON_SELF, starts=starts)
    yield from _written_by_activities(program, changes)


def _shared_changes(program: Program) -> list[Point]:
    found = {(context, index): None for context, index, write in program.facts(Write) if _is_shared(write.location)}
    shared = Slice(program, Object(program), program.gather(_shared_objects))
    stores = [use for use in shared.uses if use.edge.location and is_workflow(use.edge.location[0])]
    for use in shared.uses:
        if use.edge.kind == "changes" and use.edge.context in program.reached and not _is_early(shared, use, stores):
            found[use.edge.context, use.edge.at] = None
    # `shared.items += [1]` changes the list, and then assigns it: that is one mistake.
    return [(context, at) for context, at in found if (context, assigned_value(context.ops, at)) not in found]


def remembering(program: Program) -> list[Context]:
    """Lists the functions that compute a value once for all runs."""
    of_run = program.issuing("command", "context", "draw")
    cached = [edge.callee for _, _, edge in program.facts(CallEdge) if edge.is_cached]
    return cached + [context for context, at in program.once(_shared_changes) if is_memoisation(context, at, of_run)]


def _is_early(shared: Slice, change: Use, stores: list[Use]) -> bool:
    """Tells whether the changed attribute gets the shared object only afterwards."""
    leading = shared.reaching([change]) if stores else {}
    at = change.edge
    later = [each.edge for each in stores if each.state in leading]
    return bool(later) and all(precedes(shared.program, at.context, at.at, edge.context, edge.at) for edge in later)


def _changed_variable(context: Context, index: int) -> int:
    op = context.ops[index]
    if op.code in ("set-attribute", "set-name"):
        return index
    return changed_by(context.ops, op) or (worked_on(context.ops, index) if op.code == "call" else index)


def _is_shared(location: HeapLocation) -> bool:
    return isinstance(location[0], Scope | Context) and location[0].phase != "run"


def _shared_objects(context: Context) -> list[State]:
    found = [(context, at) for at in _shared_reads(context)]
    for _, at, edge in facts_of(context, CallEdge):
        if edge.is_cached:
            found.append((context, at))
        if (outer := edge.callee.outer) and outer.phase != "run":
            mutable = [own for default, own in edge.defaults if may_be_changed(outer, outer.values[default])]
            found += [(edge.callee, own) for own in mutable]
    return [State(owner, at, "shared") for owner, at in dict.fromkeys(found) if may_be_changed(owner, owner.values[at])]


def _shared_reads(context: Context) -> list[int]:
    """Lists the operations that read a global, or anything else that was made outside the run."""
    links = [(at, link) for _, at, link in facts_of(context, Link) if link.context.phase != "run" and not link.is_copy]
    linked = {at for at, _ in links}
    links = [(at, link) for at, link in links if not _is_plain_function(link.context.values[link.source])]
    # An unseeded generator differs between workers whether or not it is shared, which DET305 reports.
    found = [at for at, link in links if not (library_names(context.values[at]) and banned_uses(link.context))]
    found += [at for _, at, read in facts_of(context, Read) if _is_shared(read.location) and at not in linked]
    # The object of a method is read apart, and a descriptor gives what its own code does.
    called = {at for _, at, edge in facts_of(context, CallEdge) if edge.callee.code.graph.name == "__get__"}
    return [at for at in found if context.ops[at].code != "call" and at not in called]


def _is_plain_function(value: ValueSet) -> bool:
    """In a class, `alias = method` is a plain function, whichever object it is bound to later."""
    return all(type(kind) is Function and kind.receiver is None for kind in value)


def _written_by_activities(program: Program, changes: list[Point]) -> Iterator[Hazard]:
    """A replay runs no activity, so the write is missing."""
    reads = [each for each in program.facts(SetUp) if each[2].activity]
    reached = {context.code for context in program.reached} if reads else set()
    changed = {(context, each) for context, at in changes for each in lineage(context.ops, worked_on(context.ops, at))}
    for context, index, set_up in reads:
        # A change by the workflow itself is reported as that.
        if set_up.context.code not in reached and (context, index) not in changed:
            problem = f"`{set_up.name}` is written by the activity `{set_up.activity}`, which a replay does not run"
            way_out = "return the value from the activity"
            starts = (State(context, index, "missing"),)
            yield Hazard("DET304", context, index, context.site(index), problem, way_out, starts=starts)
