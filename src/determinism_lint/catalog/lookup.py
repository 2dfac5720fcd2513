"""Answers the analyzer's questions about a name."""

import sys
from functools import lru_cache

from determinism_lint.catalog.entries import Ban, Entries
from determinism_lint.catalog.patterns import expand, steps_of, with_step
from determinism_lint.catalog.table import PatternTable

# Bounded, because a language server meets new names for as long as it runs.
_REMEMBERED_NAMES = 65_536
ROOT_ROLE = "runs as "


class Catalog:
    """Apart from `canonical` itself, every method expects a name that `canonical` has returned."""

    def __init__(self, built_in: Entries, user: Entries) -> None:
        built_in_same = PatternTable(built_in.same)
        user_same = PatternTable(
            (_rewrite_parent(name, built_in_same), _rewrite(target, [built_in_same]))
            for pattern, target in user.same
            for name in expand(pattern)
        )
        self._same = [user_same, built_in_same]
        self._canonical = lru_cache(_REMEMBERED_NAMES)(self._find_canonical)
        self._verdict = lru_cache(_REMEMBERED_NAMES)(self._find_verdict)
        self._roles_of = lru_cache(_REMEMBERED_NAMES)(self._find_roles)
        self._continues = lru_cache(_REMEMBERED_NAMES)(self._find_continuation)
        user = self._respelled(user)
        self._layers = [
            (PatternTable((pattern, True) for pattern in entries.trusted), PatternTable(entries.bans))
            for entries in (user, built_in)
        ]
        self._trusted_calls = [PatternTable(entries.trusted_calls) for entries in (user, built_in)]
        self._trusted_calls_of = lru_cache(_REMEMBERED_NAMES)(self._find_trusted_calls)
        self._roles = PatternTable(user.roles + built_in.roles)
        rows = [pattern for pattern, role in user.roles + built_in.roles if role.startswith(ROOT_ROLE)]
        self.root_classes: dict[str, list[str]] = {}
        """By package, the classes whose subclasses run as workflow code."""
        for name in (name for row in rows for name in expand(row)):
            self.root_classes.setdefault(name.partition(".")[0], []).append(name.rpartition(".")[2])

    def canonical(self, name: str) -> str:
        """The one spelling that the catalog uses for this value."""
        return self._canonical(name)

    def bans(self, name: str) -> tuple[Ban, ...]:
        """The first of these that applies to a use of the name is the one to report."""
        return self._verdict(name) or ()

    def is_trusted(self, name: str) -> bool:
        return self._verdict(name) is None

    def trusted_calls(self, name: str) -> tuple[Ban, ...]:
        """A call that meets the conditions of one of these is harmless, and so is all use of its result."""
        return self._trusted_calls_of(name)

    def roles(self, name: str) -> frozenset[str]:
        return self._roles_of(name)

    def continues(self, name: str) -> bool:
        """Whether there is anything to say about an attribute, an item or the result of this value."""
        return self._continues(name)

    def knows(self, name: str) -> bool:
        """Whether silence about this name means that it is harmless."""
        package = next(iter(steps_of(name)), "")
        return (
            package in sys.stdlib_module_names
            or self._roles.has_package(package)
            or any(same.has_package(package) for same in self._same)
            or any(table.has_package(package) for layer in self._layers for table in layer)
        )

    def plain_bans(self) -> dict[str, str]:
        """Name to code, for the bans that a tool which sees only imports and attributes can enforce."""
        names = {name for _, bans in self._layers for name in bans.patterns()}
        names.update(name for same in self._same for name in same.patterns())
        plain = {}
        for name in sorted(filter(_is_importable, names)):
            bans = self.bans(self.canonical(name))
            if bans and not bans[0].is_conditional and not self.trusted_calls(self.canonical(name)):
                plain[name] = bans[0].code
        return plain

    def _find_canonical(self, name: str) -> str:
        return _rewrite(name, self._same)

    def _find_verdict(self, name: str) -> tuple[Ban, ...] | None:
        """`None` for a trusted name."""
        steps = steps_of(name)
        for trusted, bans in self._layers:
            if trusted.best(steps):
                return None
            if found := bans.best(steps):
                return tuple(found)
        return ()

    def _find_trusted_calls(self, name: str) -> tuple[Ban, ...]:
        steps, (user, built_in) = steps_of(name), self._trusted_calls
        is_banned_by_user = self._layers[0][1].best(steps)
        return (*user.every(steps), *(() if is_banned_by_user else built_in.every(steps)))

    def _find_continuation(self, name: str) -> bool:
        steps = steps_of(name)
        has_ban = any(bans.continues(steps) for _, bans in self._layers)
        return has_ban or self._roles.continues(steps) or any(same.continues(steps) for same in self._same)

    def _find_roles(self, name: str) -> frozenset[str]:
        return frozenset(self._roles.every(steps_of(name)))

    def _respelled(self, entries: Entries) -> Entries:
        """Users cannot know which of a library's spellings is the canonical one."""
        return entries._replace(
            bans=[(self.canonical(name), ban) for pattern, ban in entries.bans for name in expand(pattern)],
            trusted=[self.canonical(name) for pattern in entries.trusted for name in expand(pattern)],
            trusted_calls=[
                (self.canonical(name), row) for pattern, row in entries.trusted_calls for name in expand(pattern)
            ],
            roles=[(self.canonical(name), role) for pattern, role in entries.roles for name in expand(pattern)],
        )


def _rewrite(name: str, tables: list[PatternTable[str]]) -> str:
    """After each step, applies the row of the first table that has one."""
    rewritten = ""
    for step in steps_of(name):
        rewritten = with_step(rewritten, step)
        steps = steps_of(rewritten)
        for table in tables:
            if targets := table.best(steps):
                rewritten = targets[-1]
                break
    return rewritten


def _rewrite_parent(name: str, table: PatternTable[str]) -> str:
    """The spelling that the name has when `_rewrite` looks it up."""
    last = steps_of(name)[-1]
    return with_step(_rewrite(name.removesuffix(last), [table]), last)


def _is_importable(name: str) -> bool:
    return not name.startswith("builtins.") and all(part.isidentifier() for part in name.split("."))
