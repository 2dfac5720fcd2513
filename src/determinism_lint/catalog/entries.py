"""Holds the rows of a catalog file, with their patterns as they are written."""

from typing import Literal, NamedTuple

from determinism_lint.descriptions import RULES

# The rules from 300 on look at the structure of code, so no name can stand for them.
BANNABLE_CODES = tuple([code for code in RULES if int(code[-3:]) < 300])


class Ban(NamedTuple):
    code: str
    when: Literal["call", "read"] = "call"
    unless_argument: tuple[int | str, ...] = ()
    """The ban does not apply to a call that passes one of these positions or keywords, other than as `None`."""
    if_argument: tuple[int | str, ...] = ()
    """Where there are any, the ban applies only to a call that passes one of them, other than as `None`."""
    unless_text: str = ""
    if_text: str = ""
    """With one of these regular expressions, an argument counts only if it is a text that matches whole."""
    unless_given: tuple[int | str, ...] = ()
    """This works like `unless_argument`, but `None` counts too."""

    @property
    def is_conditional(self) -> bool:
        return bool(self.unless_argument or self.if_argument or self.unless_given)


class Entries(NamedTuple):
    bans: list[tuple[str, Ban]]
    trusted: list[str]
    same: list[tuple[str, str]]
    roles: list[tuple[str, str]]
    trusted_calls: list[tuple[str, Ban]]
    """These rows of `trust` have conditions, and are kept as bans without a code."""

    @classmethod
    def merged(cls, files: list["Entries"]) -> "Entries":
        return cls(
            bans=[row for file in files for row in file.bans],
            trusted=[row for file in files for row in file.trusted],
            same=[row for file in files for row in file.same],
            roles=[row for file in files for row in file.roles],
            trusted_calls=[row for file in files for row in file.trusted_calls],
        )
