"""Lists the doubts that make a fix unsafe, or rule it out. docs/fixes.md explains each.

The checks that raise them list what is known to be harmless, so whatever they do not know is a doubt too.
"""

from collections.abc import Iterable
from enum import Enum


class Doubt(Enum):
    """Each value completes "There is no fix, because" or, from `NEW_COMMAND` on, "The fix is unsafe, because"."""

    IN_THREAD = "the call runs in another thread, where the `workflow` functions raise an error"
    IN_CONVERTER = "the call is in a payload converter, which also runs where the `workflow` functions raise an error"
    AT_IMPORT = "the call is outside any function, so it also runs when other code imports the module"
    CACHED = "the value is cached, so other runs would get the value from this run"
    AS_VALUE = "the function is stored or passed as a value, so the linter cannot tell who else calls it"
    ACTS_IN_QUERY = "a query or an update validator runs it, and those may neither make random values nor start a timer"
    SPINS = "the time ends a loop that never suspends, and `workflow.now()` would never advance in that loop"
    MEETS_IMPORT = "the time is compared or combined with one that was read when a module was imported"
    MEETS_UNFIXED = "the time is compared or combined with that of another clock call, which is silenced or has no fix"
    MEETS_LOCAL = (
        "the time is combined with a local time or leaves the workflow, and your `timezone` setting is not UTC"
    )
    SANDBOX_ZONE = "the sandbox rejects `astimezone` with a `ZoneInfo`, unless a passed-through module builds it"
    SEEDED = "the workflow seeds `random`, which `workflow.random()` would ignore; use a `random.Random(seed)`"
    OLD_BRANCH = "this is the old branch of a `workflow.patched()` test, which open runs still need"
    SECRET = "the value looks like a secret, and the history keeps an activity's input and result as plain text"
    NOT_SELF_CONTAINED = "the code around the I/O uses the workflow's state or API, which an activity cannot reach"
    CANNOT_AWAIT = "the I/O is neither in an `async` method of the workflow, nor in a function that one calls directly"
    IN_HANDLER = "a signal, update or query handler runs it, and other code could run during a new `await` there"
    CAUGHT = "an `except` or a `suppress` expects its exception, and would not match an `ActivityError`"
    NOT_SERIALISABLE = "the linter cannot tell that the activity's arguments and result could be serialised"
    NO_WORKER = "the linter cannot tell which `Worker` has to list the new activity"

    NEW_COMMAND = "it adds a timer or an activity that open runs do not have in their histories"
    OTHER_ORDER = "open runs may have used another order, and the code gets a list in place of a set"
    UNORDERED = "the elements may not be comparable, and open runs may have used another order"
    OTHER_ORIGIN = "`workflow.now()` counts from another starting point, and advances only while the workflow waits"
    OTHER_UUID = "the new ID is a version 4 UUID, which holds no timestamp"
    UNFINISHED = "the workflow runs too much code for the linter to check every use of the value"
    STANDS_IN_QUERY = "a query reads the time, and `workflow.now()` does not advance in a query"
    MAY_SPIN = "the time may end a loop that does not wait in every iteration, and `workflow.now()` would not advance"
    AS_KEY = "the time is a dict key or a set member, and `workflow.now()` repeats itself until the workflow waits"
    AS_NAME = "the time is part of a name or an ID, and `workflow.now()` repeats itself until the workflow waits"
    AS_ORDER = "the time decides which comes first, and `workflow.now()` repeats itself until the workflow waits"
    MAY_BE_ZERO = "the elapsed time becomes zero unless the workflow waits in between, and the code may not expect that"
    UNKNOWN_USE = "the time is passed to code that the linter cannot follow, which may need the real clock"
    DYNAMIC = "the time may be read through `getattr`, `vars`, `locals` or the like, where the linter cannot follow it"
    UNKNOWN_ZONE = 'it changes local time to UTC; if your workers run in UTC, set `timezone = "UTC"`'
    SHOWS_ZONE = "it changes local time to UTC, and your `timezone` setting says that the two differ"
    MAYBE_NO_ZONE = "the `tz` argument may be None, which gives a naive datetime now and an aware one after the fix"
    NAIVE_AND_AWARE = "some uses of the time need an aware datetime, and others a naive one"
    SHIFTS_DRAWS = "the workflow may already use its random generator, and one more use changes the values of open runs"
    SHARED = "code outside workflows may run it too, so the fix keeps the old call behind `in_workflow()`"
    UNSEEN_WORKFLOW = "a workflow outside the checked files runs it too; check the whole project"
    SEEDED_ELSEWHERE = "the project seeds `random`, and `workflow.random()` ignores that seed"
    FAKED = "a test freezes the clock or patches this function, which would no longer affect the workflow"
    STAR_IMPORT = "an `import *` may have replaced the function with another of the same name"
    LOADS_SDK = "this module would import the SDK, which code that imports the module may lack or have to set up first"
    MEETS_UNSAFE = "the time is compared or combined with that of another call, whose fix is unsafe or in another file"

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
    """Returns the doubts if they only make a fix unsafe, and raises `NoFixError` otherwise."""
    found = set(doubts)
    if found and min(found).bars_the_fix:
        raise NoFixError(min(found))
    return found
