"""What a rule finds, before it has a trace."""

from msgspec import Struct

from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import State
from determinism_lint.graph.files import Site
from determinism_lint.resolve.frames import Frame

MAX_QUOTED = 40


class Hazard(Struct):
    code: str
    frame: Frame
    index: int
    """The operation at which the workflow meets it."""
    site: Site
    problem: str
    way_out: str
    """May hold `{workflow}`, for the name of the SDK's API."""
    via: tuple[tuple[Site, str], ...] = ()
    """Steps between the operation and `site`."""
    only_from: Program | None = None
    """The part of the workflow in which it is a hazard, where it is none in the others."""
    subject: str = ""
    """The library's name or the kind of use, from which a fix is chosen."""
    start: State | None = None


def quoted(site: Site) -> str:
    text = " ".join(site.text.split())
    return f"`{text}`" if len(text) <= MAX_QUOTED else f"`{text[: MAX_QUOTED - 3]}...`"


def short_name(name: str) -> str:
    return name.removeprefix("builtins.").removesuffix(".__iter__").replace("datetime.date", "date").replace("()", "")
