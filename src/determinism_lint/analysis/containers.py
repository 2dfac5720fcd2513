"""Lists, sets and dicts: what goes in, what comes out, and when a set's order shows."""

from typing import Literal

from determinism_lint.analysis import bans, classes
from determinism_lint.analysis.facts import Birth, Write
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import ORDERING, Mark, Marks, Trait, merged, only, picked, without
from determinism_lint.analysis.scopes import ProjectClass
from determinism_lint.analysis.values import (
    NONES,
    NOTHING,
    STR,
    UNKNOWN,
    Arguments,
    Atom,
    Collection,
    CollectionKind,
    Constant,
    Instance,
    Items,
    Library,
    Special,
    Value,
    join,
    join_all,
    single,
    text_constant,
)
from determinism_lint.syntax import nodes

# Using one of these as a key, or putting it in a set, lets nothing of it show.
HIDDEN_BY_HASHING = (*ORDERING, Trait.IDENTITY)


def build(frame: Frame, kind: CollectionKind, node: nodes.Node, content: Value, part: str = "") -> Value:
    collection = frame.new_collection(kind, node, part)
    add(frame, collection, content)
    return single(collection)


def add(frame: Frame, collection: Collection, value: Value) -> None:
    if collection.kind == "set":
        value = value.without(*HIDDEN_BY_HASHING)
    frame.store(collection, collection.items, value)


def put(frame: Frame, collection: Collection, key: Value, value: Value) -> None:
    frame.store(collection, collection.items, value)
    if collection.kind == "dict":
        name = text_constant(key)
        frame.store(collection, collection.unnamed if name is None else collection.named[name], value)
        # A dict's order shows only when it is iterated, so that mark stays with the keys.
        frame.store(collection, collection.keys, key.without(*HIDDEN_BY_HASHING))
        frame.machine.grow(collection.keys, Value((), only(key.marks, Trait.ORDER)))


def update(frame: Frame, collection: Collection, source: Value, node: nodes.Node) -> None:
    """As `dict.update`."""
    for atom in frame.concrete(source).atoms:
        if type(atom) is Collection and atom.kind == "dict":
            frame.read(atom.items)
            for name, cell in list(atom.named.items()):
                if (value := frame.read(cell)) is not NOTHING:
                    put(frame, collection, single(Constant(name, "str")), value.marked(source.marks))
            if (rest := frame.read(atom.unnamed)) is not NOTHING:
                put(frame, collection, frame.read(atom.keys), rest.marked(source.marks))
        elif type(atom) is Collection or type(atom) is Items:
            pairs = elements(frame, single(atom), node)
            key, value = unpack(frame, pairs.without(Trait.ORDER), 2, node)
            put(frame, collection, key.marked(only(pairs.marks, Trait.ORDER)), value)
        elif atom not in NONES:
            put(frame, collection, UNKNOWN, UNKNOWN.marked(frame.deep_marks(source)))


def keywords_of(frame: Frame, value: Value) -> Arguments:
    """A mapping as keyword arguments."""
    result = Arguments()
    for atom in frame.concrete(value).atoms or UNKNOWN.atoms:
        if type(atom) is Collection and atom.kind == "dict":
            frame.read(atom.items)
            for name, cell in list(atom.named.items()):
                if (each := frame.read(cell)) is not NOTHING:
                    result.keywords[name] = join(result.keywords.get(name, NOTHING), each)
            rest = frame.read(atom.unnamed)
        else:
            rest = UNKNOWN.marked(value.marks)
        if rest is not NOTHING:
            result.keyword_spread = join(result.keyword_spread or NOTHING, rest)
    return result


def content(frame: Frame, collection: Collection, keys: bool = False, name: str | None = None) -> Value:
    if name is None or collection.kind != "dict":
        value = frame.read(collection.keys if keys else collection.items)
    else:
        value = join(frame.read(collection.named[name]), frame.read(collection.unnamed))
    if collection.declared and (not value.atoms or Special.UNKNOWN in value.atoms):
        for atom in frame.concrete(single(collection.declared)).atoms:
            if type(atom) is Collection and (declared := frame.read(atom.keys if keys else atom.items)).atoms:
                value = value.with_atoms(
                    [*[each for each in value.atoms if each is not Special.UNKNOWN], *declared.atoms]
                )
    return value.without(*ORDERING) if collection.is_sorted else value


def elements(frame: Frame, value: Value, node: nodes.Node) -> Value:
    """What iterating gives. Its ORDER marks are about the iteration, not about one element."""
    return join_all([_elements(frame, atom, node) for atom in frame.concrete(value).atoms]).marked(value.marks)


def members(frame: Frame, value: Value, node: nodes.Node) -> Value:
    """The elements, for a use to which their order means nothing."""
    found = elements(frame, value, node)
    return found.without(*ORDERING)


def one_element(frame: Frame, value: Value, node: nodes.Node) -> Value:
    found = elements(frame, value, node)
    return found.with_marks(picked(found.marks))


def unpack(frame: Frame, value: Value, count: int, node: nodes.Node) -> list[Value]:
    value = frame.concrete(value)
    fitting = [atom for atom in value.atoms if type(atom) is Items and len(atom.values) == count]
    others = value.with_atoms([atom for atom in value.atoms if atom not in fitting])
    rest = (members if count == 1 else one_element)(frame, others, node)
    return [join_all([rest, *[atom.values[index] for atom in fitting]]) for index in range(count)]


def get_item(frame: Frame, owner: Value, key: Value, node: nodes.Subscript) -> Value:
    is_slice = isinstance(node.index, nodes.Display) and node.index.kind == "slice"
    result = NOTHING
    for atom in owner.atoms:
        if is_slice and (type(atom) is Collection or type(atom) is Items):
            found = build(frame, "list", node, elements(frame, single(atom), node))
        elif type(atom) is Collection:
            found = content(frame, atom, name=text_constant(key))
            found = found.with_marks(picked(found.marks))
        elif type(atom) is Items:
            index = node.index.value if isinstance(node.index, nodes.Constant) else None
            is_known = isinstance(index, int) and index < len(atom.values)
            found = atom.values[index] if isinstance(index, int) and is_known else join_all(atom.values)
        elif type(atom) is Instance:
            method = classes.special_method(frame, atom, atom.cls, ("__getitem__",), node)
            found = frame.call(method, Arguments([key]), node) if method else _opaque_content(frame, atom)
        elif isinstance(atom, ProjectClass):
            found = single(atom)
        elif type(atom) is Library:
            found = STR if atom in STR.atoms else _library_item(frame, atom)
        else:
            found = NOTHING if atom in NONES else UNKNOWN
        result = join(result, found)
    is_lookup = all(type(atom) is Collection and atom.kind == "dict" for atom in owner.atoms)
    shown = without(key.marks, Trait.IDENTITY) if is_lookup or not _is_computed(node.index) else key.marks
    return result.marked(merged(owner.marks if is_slice else picked(owner.marks), frame.derived(shown, node)))


def changed(
    frame: Frame,
    collection: Collection,
    variable: nodes.Node,
    kind: Literal["store", "append", "change"],
    node: nodes.Node,
) -> None:
    collection.was_changed = True
    if frame.in_run:
        frame.emit(Write(node, collection, variable, kind))


def loop_order(frame: Frame, collection: Collection, variable: nodes.Node) -> Marks:
    """The order of the loops over sets that fill this collection, one element after the other."""
    marks: Marks = ()
    for loop in frame.loops:
        if loop.order:
            is_fresh = (
                collection.creator is frame.activation and loop.node.start <= collection.site.node.start < loop.node.end
            )
            is_per_element = any(
                type(each) is nodes.Name and each.id in loop.targets for each in nodes.walk([variable])
            )
            if not is_fresh and not is_per_element:
                marks = merged(marks, loop.order)
    return marks


def has_kind(value: Value, *kinds: CollectionKind) -> bool:
    return any(type(atom) is Collection and atom.kind in kinds for atom in value.atoms)


def set_order(frame: Frame, collection: Collection, node: nodes.Node) -> Marks:
    """The mark for a use of this collection's order, if that differs between processes."""
    if collection.kind != "set" or (collection.is_single and (collection.wait or not collection.was_changed)):
        return ()
    if collection.wait:
        mark = Mark(Trait.ORDER, frame.site(node), "asyncio.wait", (collection.wait,))
        frame.emit(Birth(node, mark))
        return (mark,)
    found = frame.concrete(content(frame, collection))
    if has_stable_hash(frame, found):
        return ()
    if frame.counted and any(nodes.dotted(each) in frame.counted for each in nodes.walk([node])):
        return ()
    is_sortable = all(atom is Special.UNKNOWN or atom in STR.atoms or type(atom) is Items for atom in found.atoms)
    # In `for x in f(y)` the set is either what `f` returns or what it is given, and the fix must know which.
    label = "sortable argument" if node is frame.direct_call else "sortable"
    return frame.new_mark(Trait.ORDER, node, label if is_sortable else "")


def _elements(frame: Frame, atom: Atom, node: nodes.Node) -> Value:
    if type(atom) is Collection:
        return content(frame, atom, keys=atom.kind == "dict").marked(set_order(frame, atom, node))
    if type(atom) is Items:
        return join_all(atom.values)
    if type(atom) is Instance:
        if step := classes.special_method(frame, atom, atom.cls, ("__next__", "__anext__"), node):
            return frame.call(step, Arguments(), node)
        if start := classes.special_method(frame, atom, atom.cls, ("__iter__", "__aiter__"), node):
            iterator = frame.call(start, Arguments(), node)
            return elements(
                frame, iterator.with_atoms([each for each in iterator.atoms if type(each) is not Instance]), node
            )
        return _opaque_content(frame, atom)
    if type(atom) is Library and atom not in STR.atoms:
        ban = bans.ban_on_call(frame, atom.name + ".__iter__", Arguments())
        return _library_item(frame, atom).marked(bans.hazard(frame, atom.name, ban.code, node) if ban else ())
    if atom in NONES:
        return NOTHING
    return STR if type(atom) is Library or type(atom) is Constant else UNKNOWN


def _opaque_content(frame: Frame, instance: Instance) -> Value:
    return UNKNOWN.marked(frame.deep_marks(single(instance)))


def _library_item(frame: Frame, atom: Library) -> Value:
    if atom.name == "builtins.range()":
        return single(Library("builtins.int()"))
    return UNKNOWN if atom.name.count("[]") > 1 else single(Library(frame.catalog.canonical(atom.name + "[]")))


def _is_computed(index: nodes.Expression) -> bool:
    """`shards[hash(key) % 4]` chooses by the number, where `seen[id(node)]` only files under it."""
    return isinstance(index, nodes.Operation)


def has_stable_hash(frame: Frame, value: Value) -> bool:
    for atom in frame.concrete(value).atoms:
        if type(atom) is Items:
            is_stable = all(has_stable_hash(frame, part) for part in atom.values)
        elif type(atom) is Instance:
            classes.ancestry(frame, atom.cls)
            is_stable = any("stable-hash" in frame.catalog.roles(f"{base}()") for base in atom.cls.library_bases)
        elif type(atom) is Constant:
            is_stable = atom.type != "str"
        else:
            is_stable = atom in NONES or (type(atom) is Library and "stable-hash" in frame.catalog.roles(atom.name))
        if not is_stable:
            return False
    return True
