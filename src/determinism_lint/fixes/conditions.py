"""The conditions for a fix. A fix is safe only where none of these doubts is left; docs/fixes.md lists them all.

The checks that raise them list what is known to be harmless, so whatever they do not know is a doubt too.
"""

from collections.abc import Iterable
from enum import Enum


class Doubt(Enum):
    """The value ends the sentence "The fix is unsafe, because", or for the first ones "There is no fix, because"."""

    IN_THREAD = "it runs in another thread, where the workflow API raises"
    IN_CONVERTER = "a converter also runs where the workflow API raises"
    AT_IMPORT = "it is written outside any function, so other code may run it too"
    CACHED = "the value is cached, so other runs would get the one of this run"
    AS_VALUE = "the function is passed around as a value, and other callers may rely on that"
    ACTS_IN_QUERY = "a query or validator reaches it, and those may neither draw nor start a timer"
    SPINS = "it ends a loop that never suspends, and workflow time stands still there"
    MEETS_IMPORT = "it meets a reading that was taken at import"
    MEETS_UNFIXED = "it meets a reading that is silenced or has no fix"
    MEETS_LOCAL = "it meets another local time or leaves the workflow, and the workers' `timezone` is not UTC"
    SANDBOX_ZONE = "the sandbox rejects `astimezone` with a `ZoneInfo`, unless a passed-through module builds it"
    SEEDED = "the workflow seeds `random`; use a `random.Random(seed)` of its own"
    OLD_BRANCH = "it is the old code behind a `patched` gate, which open runs still need"
    SECRET = "what goes into or comes out of an activity is kept in the history as plain text"
    NOT_SELF_CONTAINED = "the code around it also uses the workflow's state or API"
    CANNOT_AWAIT = "it is not in an `async` method of the workflow, or in a helper that one calls by name"
    IN_HANDLER = "a signal, update or query handler reaches it, and a new `await` there lets other code in"
    CAUGHT = "a handler waits for its exception, and would not match an `ActivityError`"
    NOT_SERIALISABLE = "a value that goes in or comes out is not evidently one that serialises"
    NO_WORKER = "it is not evident which `Worker` has to list the activity"

    NEW_COMMAND = "a run that is open has no such command in its history"
    OTHER_ORDER = "open runs may have taken another order, and the code gets a list in place of a set"
    UNORDERED = "the elements may not be comparable, and open runs may have taken another order"
    OTHER_ORIGIN = "workflow time has another origin, and stands still between suspensions"
    OTHER_UUID = "the new ID is of version 4, and holds no time"
    UNFINISHED = "the workflow reaches more code than could be followed to the end"
    STANDS_IN_QUERY = "a query reads it, and there the workflow's clock stands at the last task"
    MAY_SPIN = "it may end a loop that does not suspend on every turn, and workflow time stands still there"
    MUST_DIFFER = "it serves as a key, a name or an order, and all readings in one task are equal"
    MAY_BE_ZERO = "the elapsed time is zero within one task, and its use may not allow that"
    UNKNOWN_USE = "the value goes where it could not be followed"
    DYNAMIC = "the value may be reached by a computed name, as with `setattr`, `vars` or `locals`"
    UNKNOWN_ZONE = 'the value shows the workers\' time zone, which is unknown; if it is UTC, set `timezone = "UTC"`'
    SHOWS_ZONE = "the value shows the host's zone, and the workers' `timezone` is not UTC"
    MAYBE_NO_ZONE = "the zone may be None, which gives a naive value today and an aware one afterwards"
    NAIVE_AND_AWARE = "some uses need an aware value and others a naive one"
    SHIFTS_DRAWS = "the workflow may already draw or start a child without an id, and a new draw shifts those"
    SHARED = "other code than workflows may run it, so the old call stays for use outside a workflow"
    UNSEEN_WORKFLOW = "a workflow outside the checked files uses it too"
    SEEDED_ELSEWHERE = "the project seeds `random`, and the workflow's generator ignores that seed"
    FAKED = "a test freezes or patches what it calls"
    STAR_IMPORT = "an `import *` may bind its name to something else"
    LOADS_SDK = "its module would import the SDK, which some importer lacks or has to set up first"
    MEETS_UNSAFE = "it meets a reading whose fix is unsafe or in another file"

    def __lt__(self, other: "Doubt") -> bool:
        return _RANKS[self] < _RANKS[other]

    @property
    def bars_the_fix(self) -> bool:
        return self < Doubt.NEW_COMMAND


# These are about runs that have passed the call, and about the local time that it gave them.
ABOUT_EARLIER_RUNS = frozenset(
    {Doubt.NEW_COMMAND, Doubt.OLD_BRANCH, Doubt.SHIFTS_DRAWS, Doubt.UNKNOWN_ZONE, Doubt.SHOWS_ZONE, Doubt.MEETS_LOCAL}
)
_RANKS = {doubt: rank for rank, doubt in enumerate(Doubt)}


class NoFixError(Exception):
    """Its text says why: a doubt, or that the SDK has nothing to put there."""

    def __init__(self, reason: Doubt | str) -> None:
        super().__init__(reason.value if isinstance(reason, Doubt) else reason)


def admitted(doubts: Iterable[Doubt]) -> set[Doubt]:
    """The doubts, if they only make a fix unsafe."""
    found = set(doubts)
    if found and min(found).bars_the_fix:
        raise NoFixError(min(found))
    return found
