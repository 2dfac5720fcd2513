"""What can be said of any call whose body we do not read: where its arguments go, and what it calls back."""

from determinism_lint.analysis.facts import Phase
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Marks, Trait, merged, without
from determinism_lint.analysis.values import (
    NOTHING,
    Arguments,
    Atom,
    Collection,
    Library,
    Partial,
    Routine,
    Tools,
    Value,
    any_arguments,
    single,
)
from determinism_lint.syntax import nodes

# Replay does not compare these options, so a setting may go straight into them.
UNCOMPARED_OPTIONS = ("timeout", "retry_policy", "task_queue", "retry_delay")


# How a client connects is not in the history.
CONNECTION_OPTIONS = ("api_key", "base_url", "server_url", "endpoint", "api_version", "credentials")


def result_of(frame: Frame, name: str) -> Value:
    result = frame.catalog.canonical(name + "()")
    is_shared = frame.phase is Phase.IMPORT and "stateful" in frame.catalog.roles(result)
    return single(Library(result, "shared" if is_shared else ""))


def argument_marks(frame: Frame, arguments: Arguments, node: nodes.Node) -> Marks:
    marks = frame.all_marks([*arguments.positional, arguments.spread or NOTHING, arguments.keyword_spread or NOTHING])
    for keyword, value in arguments.keywords.items():
        own = frame.deep_marks(value)
        if own and keyword.removesuffix("_seconds").endswith(UNCOMPARED_OPTIONS + CONNECTION_OPTIONS):
            own = without(own, Trait.IMPORTED, Trait.IMPORT_READ)
        marks = merged(marks, own)
    return marks


def pass_on(frame: Frame, callee: Value, arguments: Arguments, node: nodes.Node, calls_back: bool) -> Marks:
    """The result depends on all that goes in. Where there is no result, the call is made for an effect."""
    marks = merged(callee.marks, argument_marks(frame, arguments, node))
    if calls_back and frame.in_run:
        marks = merged(marks, call_back(frame, arguments, node))
    if node is frame.discarded:
        frame.escape(without(marks, Trait.GENERATOR) if arguments.values() else (), "unknown", node)
    return frame.derived(marks, node)


def call_back(frame: Frame, arguments: Arguments, node: nodes.Node) -> Marks:
    found = callbacks(frame, arguments, into_lists=False) if frame.in_run else []
    if not found:
        return ()
    frame.direct_call = None
    return frame.call(Value(tuple(found)), any_arguments(), node).marks


def callbacks(frame: Frame, arguments: Arguments, into_lists: bool) -> list[Atom]:
    atoms = [atom for value in arguments.values() for atom in value.atoms]
    lists = atoms if into_lists else arguments.keywords.get("tools", NOTHING).atoms
    atoms += [each for atom in lists if type(atom) is Collection for each in frame.read(atom.items).atoms]
    atoms += [each for atom in atoms if type(atom) is Tools for each in atom.functions.atoms]
    return [
        atom
        for atom in dict.fromkeys(atoms)
        if (type(atom) is Routine and "activity" not in atom.roles)
        or type(atom) is Partial
        or (type(atom) is Library and _is_banned_function(frame, atom.name))
    ]


def _is_banned_function(frame: Frame, name: str) -> bool:
    """Not a class, which is more often passed as a type, and not a value that a pattern happens to match."""
    return "()" not in name and name.rpartition(".")[2][:1].islower() and bool(frame.catalog.bans(name))
