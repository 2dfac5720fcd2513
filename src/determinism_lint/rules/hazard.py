"""A hazard is what a rule finds, before it has a trace."""

import re

from msgspec import Struct

from determinism_lint.findings import Impact
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import State, TaintPolicy
from determinism_lint.ir.files import Site
from determinism_lint.ir.queries import call_at
from determinism_lint.resolve.domain.contexts import Context

_LONGEST_QUOTE = 60
_BRACKETS = re.compile(r"\(.+\)|\[.+\]|\{.+\}")


class Hazard(Struct):
    code: str
    context: Context
    index: int
    """The workflow meets the hazard at this operation."""
    site: Site
    problem: str
    way_out: str
    """This is the remedy. It may hold `{workflow}`, for the name of the SDK's API."""
    via: tuple[tuple[Site, str], ...] = ()
    """These steps of the trace lie between the operation and `site`."""
    only_from: Program | None = None
    """If this is set, the operation is a hazard only in this part of the workflow."""
    subject: str = ""
    """A fix is chosen by this, which is the library's name or the kind of use."""
    starts: tuple[State, ...] = ()
    """These values differ in a replay. They are the sources of the taint that tells the impact."""
    policy: TaintPolicy | None = None
    """Without a policy, all that depends on them is tainted."""
    least: Impact = "logs"
    """The hazard has at least this impact, wherever its value goes."""
    harm: str = ""
    """This describes that impact, as in "fails the workflow's task"."""
    may_raise: bool = False


def quoted(site: Site) -> str:
    """Quotes source text in a message. A long expression loses its arguments, and names are never cut."""
    text = " ".join(site.text.split())
    if len(text) > _LONGEST_QUOTE:
        text = _BRACKETS.sub(lambda brackets: f"{brackets[0][0]}...{brackets[0][-1]}", text)
    return f"`{text}`"


def callee_site(context: Context, index: int) -> Site:
    """Returns the place of a call without its arguments, or of any other operation whole."""
    site = context.site(index)
    call = call_at(context.ops, index)
    return Site(site.file, site.start, context.code.base + call.callee_end) if call else site


def short_name(name: str) -> str:
    return name.removeprefix("builtins.").removesuffix(".__iter__").replace("datetime.date", "date").replace("()", "")
