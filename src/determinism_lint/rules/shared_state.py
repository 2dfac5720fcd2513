"""DET304: state that outlives the run, and that a replay in another process finds different."""

from collections.abc import Iterator

from determinism_lint.analysis.facts import Activation, Edge, Phase, Write
from determinism_lint.analysis.names import phase_of
from determinism_lint.analysis.reach import Reach, explore
from determinism_lint.analysis.scopes import Scope
from determinism_lint.analysis.values import HeapObject
from determinism_lint.rules import activity_writes
from determinism_lint.rules.hazard import Hazard, quoted
from determinism_lint.rules.memoisation import is_log_once, is_memoisation

ON_SELF = "keep the state on `self`"


def check(reach: Reach) -> Iterator[Hazard]:
    cached: dict[HeapObject, Activation] = {}
    for caller, edge in reach.events(Edge):
        if edge.is_cached and edge.callee.function:
            cached.update(dict.fromkeys(reach.objects_in(edge.callee.result.value), edge.callee))
            if reach.depends_on_run(edge.callee, edge.callee.function.start, edge.callee.function.end):
                site = caller.site(edge.node)
                yield Hazard("DET304", caller, site, f"{quoted(site)} caches a value of one run for others", ON_SELF)
    for activation, write in reach.events(Write):
        if not _is_shared(write, activation, cached):
            continue
        if not is_memoisation(activation, write, reach.depends_on_run) and not is_log_once(activation, write):
            problem = f"changes {quoted(activation.site(write.variable))}, which all runs on a worker share"
            yield Hazard("DET304", activation, activation.site(write.node), f"the workflow {problem}", ON_SELF)
    yield from activity_writes.check(reach)


def remembering(reach: Reach) -> list[Activation]:
    """The functions that compute a value once for all runs."""
    return [edge.callee for _, edge in reach.events(Edge) if edge.is_cached] + [
        activation
        for activation, write in reach.events(Write)
        if _is_shared(write, activation, {}) and is_memoisation(activation, write, reach.depends_on_run)
    ]


def _is_shared(write: Write, writer: Activation, cached: dict[HeapObject, Activation]) -> bool:
    target = write.target
    if target is None:
        return True
    if isinstance(target, Scope):
        return phase_of(target) is Phase.IMPORT
    if target.creator.phase is Phase.IMPORT:
        return True
    builders = explore([cached[target]]) if target in cached else {}
    return target.creator in builders and writer not in builders
