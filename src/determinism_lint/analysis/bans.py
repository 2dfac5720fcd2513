"""Where a name that the catalog bans is used."""

from determinism_lint.analysis.facts import Banned, Phase, Zone
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Mark, Marks, Trait
from determinism_lint.analysis.values import NONE, UNKNOWN, Arguments, Library, Value, join
from determinism_lint.catalog import Ban
from determinism_lint.syntax import nodes

# What these give is a handle or nothing, not a value that differs from one import to the next.
VALUELESS = ("DET104", "DET206")
IN_MEMORY_FILES = {Library("io.StringIO()"), Library("io.BytesIO()")}


def ban_on_call(frame: Frame, name: str, arguments: Arguments) -> Ban | None:
    for ban in frame.catalog.bans(name):
        if ban.when == "call" and _applies(ban, arguments):
            return ban
    return None


def hazard(frame: Frame, name: str, code: str, node: nodes.Node, is_direct: bool = False, zone: Zone = "none") -> Marks:
    """Notes the use, and returns the marks of its result."""
    if frame.phase is Phase.IMPORT and code not in VALUELESS:
        return (Mark(Trait.IMPORTED, frame.site(node), name, code=code, from_import=True),)
    if frame.in_run:
        frame.emit(Banned(node, name, code, is_direct, zone))
        if code == "DET101":
            return (Mark(Trait.CLOCK, frame.site(node)),)
    return ()


def checked_read(frame: Frame, value: Value, node: nodes.Node) -> Value:
    """Reports values such as `os.environ`, for which looking is enough."""
    for atom in value.atoms:
        if type(atom) is Library:
            for ban in frame.catalog.bans(atom.name):
                if ban.when == "read":
                    rest = value.with_atoms([each for each in value.atoms if each is not atom])
                    return join(rest, UNKNOWN).marked(hazard(frame, atom.name, ban.code, node))
    return value


def _applies(ban: Ban, arguments: Arguments) -> bool:
    if ban.code == "DET201" and any(each.atoms and set(each.atoms) <= IN_MEMORY_FILES for each in arguments.values()):
        return False
    is_demanded = not ban.if_argument or _passes_any(arguments, ban.if_argument)
    return is_demanded and not _passes_any(arguments, ban.unless_argument)


def _passes_any(arguments: Arguments, keys: tuple[int | str, ...]) -> bool:
    for key in keys:
        value = arguments.get(key) if isinstance(key, int) else arguments.keywords.get(key)
        if value is None:
            value = arguments.spread if isinstance(key, int) else arguments.keyword_spread
        if value is not None and value.atoms != NONE.atoms:
            return True
    return False
