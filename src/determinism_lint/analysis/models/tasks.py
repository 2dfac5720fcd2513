"""asyncio's functions over several tasks."""

from determinism_lint.analysis import containers
from determinism_lint.analysis.facts import Act
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.models.model import Model, each_of
from determinism_lint.analysis.values import Arguments, Collection, Items, Library, Value, items, join, join_all, single
from determinism_lint.syntax import nodes


def _gather(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    if arguments.spread is None:
        return items(arguments.positional)
    return containers.build(frame, "list", node, join_all([*arguments.positional, arguments.spread]))


def _wait(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    tasks = join(containers.members(frame, arguments.first, node), single(Library("asyncio.Task()")))
    count = _written_length(arguments.first)
    sets = []
    for part, is_single in (("done", count == 1), ("pending", count in (1, 2))):
        collection = frame.new_collection("set", node, part)
        containers.add(frame, collection, tasks)
        collection.wait, collection.is_single = frame.site(node), is_single
        sets.append(single(collection))
    return items(sets)


def _written_length(value: Value) -> int | None:
    """The length of a display that is written as the argument."""
    atom = value.atoms[0] if len(value.atoms) == 1 else None
    if type(atom) is Items:
        return len(atom.values)
    if type(atom) is Collection and not atom.was_changed and isinstance(display := atom.site.node, nodes.Display):
        return None if any(isinstance(item, nodes.Starred) for item in display.items) else len(display.items)
    return None


def _as_completed(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    frame.act(Act.UNORDERED_WAIT, "asyncio.as_completed", node)
    return containers.build(frame, "iterator", node, containers.members(frame, arguments.first, node))


def _all_tasks(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return containers.build(frame, "set", node, single(Library("asyncio.Task()")))


MODELS: dict[str, Model] = {
    **each_of("asyncio.all_tasks", _all_tasks),
    **each_of("asyncio.gather", _gather),
    **each_of("asyncio.wait asyncio.tasks.wait", _wait),
    **each_of("asyncio.as_completed asyncio.tasks.as_completed", _as_completed),
}
