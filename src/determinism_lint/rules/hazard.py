"""What a rule finds, before it has a trace."""

from msgspec import Struct

from determinism_lint.analysis.facts import Activation
from determinism_lint.analysis.marks import Site

MAX_QUOTED = 40


class Hazard(Struct):
    code: str
    activation: Activation
    site: Site
    problem: str
    way_out: str
    """May hold `{workflow}`, for the name of the SDK's API."""
    via: tuple[tuple[Site, str], ...] = ()
    """Steps between the activation and `site`."""
    only_from: Activation | None = None
    """The entry point from which it is a hazard, where it is none from the others."""
    subject: str = ""
    """The library's name or the kind of use, from which a fix is chosen."""


def quoted(site: Site) -> str:
    text = " ".join(site.text.split())
    return f"`{text}`" if len(text) <= MAX_QUOTED else f"`{text[: MAX_QUOTED - 3]}...`"


def short_name(name: str) -> str:
    return name.removeprefix("builtins.").replace("datetime.date", "date").replace("()", "")
