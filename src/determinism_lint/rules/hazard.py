"""What a rule finds, before it has a trace."""

import re

from msgspec import Struct

from determinism_lint.findings import Impact
from determinism_lint.flow.program import Program
from determinism_lint.flow.slices import State, TaintPolicy
from determinism_lint.ir.files import Site
from determinism_lint.resolve.domain.contexts import Context

_LONGEST_QUOTE = 60
_BRACKETS = re.compile(r"\(.+\)|\[.+\]|\{.+\}")


class Hazard(Struct):
    code: str
    context: Context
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
    starts: tuple[State, ...] = ()
    """The values that differ in a replay, from which its impact is followed."""
    policy: TaintPolicy | None = None
    """How they are followed, where not as all that depends on them."""
    least: Impact = "logs"
    harm: str = ""
    """Its impact wherever the value goes, and the words for that, which go on from "It"."""
    may_raise: bool = False


def quoted(site: Site) -> str:
    """Names are never cut. Of a long expression the arguments are left out."""
    text = " ".join(site.text.split())
    return f"`{text if len(text) <= _LONGEST_QUOTE else _BRACKETS.sub(_emptied, text)}`"


def _emptied(brackets: re.Match[str]) -> str:
    return f"{brackets[0][0]}...{brackets[0][-1]}"


def callee_site(context: Context, index: int) -> Site:
    """A call without its arguments, or any other operation whole."""
    site, op = context.site(index), context.ops[index]
    return Site(site.file, site.start, context.code.base + op.number) if op.code == "call" else site


def short_name(name: str) -> str:
    return name.removeprefix("builtins.").removesuffix(".__iter__").replace("datetime.date", "date").replace("()", "")
