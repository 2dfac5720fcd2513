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
        remembered = lru_cache(_REMEMBERED_NAMES)
        self.canonical = remembered(self._canonical)
        self.bans = remembered(self._bans)
        self.trusted_calls = remembered(self._trusted_calls)
        self.roles = remembered(self._roles)
        self.continues = remembered(self._continues)
        self.knows = remembered(self._knows)
        user = self._respelled(user)
        self._layers = [
            (PatternTable((pattern, True) for pattern in entries.trusted), PatternTable(entries.bans))
            for entries in (user, built_in)
        ]
        self._trusted_rows = [PatternTable(entries.trusted_calls) for entries in (user, built_in)]
        self._role_rows = PatternTable(user.roles + built_in.roles)
        rows = [pattern for pattern, role in user.roles + built_in.roles if role.startswith(ROOT_ROLE)]
        self.root_classes: dict[str, list[str]] = {}
        """This lists, by package, the classes whose subclasses run as workflow code."""
        for name in (name for row in rows for name in expand(row)):
            self.root_classes.setdefault(name.partition(".")[0], []).append(name.rpartition(".")[2])

    def is_trusted(self, name: str) -> bool:
        return self._verdict(name) is None

    def plain_bans(self) -> dict[str, str]:
        """Returns the code of each name that a tool can ban if it sees only imports and attributes."""
        names = {name for _, bans in self._layers for name in bans.patterns()}
        names.update(name for same in self._same for name in same.patterns())
        plain = {}
        for name in sorted(filter(_is_importable, names)):
            bans = self.bans(self.canonical(name))
            if bans and not bans[0].is_conditional and not self.trusted_calls(self.canonical(name)):
                plain[name] = bans[0].code
        return plain

    def _canonical(self, name: str) -> str:
        """Returns the one spelling that the catalog uses for this value."""
        return _rewrite(name, self._same)

    def _bans(self, name: str) -> tuple[Ban, ...]:
        """Returns the bans on a name. The first that applies to a use of it is the one to report."""
        return self._verdict(name) or ()

    def _verdict(self, name: str) -> tuple[Ban, ...] | None:
        """Returns the bans on a name, or None if it is trusted."""
        steps = steps_of(name)
        for trusted, bans in self._layers:
            if trusted.best(steps):
                return None
            if found := bans.best(steps):
                return tuple(found)
        return ()

    def _trusted_calls(self, name: str) -> tuple[Ban, ...]:
        """A call that meets the conditions of one of these is harmless, and so is all use of its result."""
        steps, (user, built_in) = steps_of(name), self._trusted_rows
        is_banned_by_user = self._layers[0][1].best(steps)
        return (*user.every(steps), *(() if is_banned_by_user else built_in.every(steps)))

    def _roles(self, name: str) -> frozenset[str]:
        return frozenset(self._role_rows.every(steps_of(name)))

    def _continues(self, name: str) -> bool:
        """Tells whether there is anything to say about an attribute, an item or the result of this value."""
        steps = steps_of(name)
        has_ban = any(bans.continues(steps) for _, bans in self._layers)
        return has_ban or self._role_rows.continues(steps) or any(same.continues(steps) for same in self._same)

    def _knows(self, name: str) -> bool:
        """Tells whether silence about this name means that it is harmless."""
        package = next(iter(steps_of(name)), "")
        tables = [self._role_rows, *self._same, *[table for layer in self._layers for table in layer]]
        return package in sys.stdlib_module_names or any(table.has_package(package) for table in tables)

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
    """Applies, after each step of the name, the row of the first table that has one."""
    rewritten, steps = "", list[str]()
    for step in steps_of(name):
        rewritten = with_step(rewritten, step)
        steps.append(step)
        for table in tables:
            if targets := table.best(steps):
                steps = steps_of(rewritten := targets[-1])
                break
    return rewritten


def _rewrite_parent(name: str, table: PatternTable[str]) -> str:
    """Returns the spelling that the name has when `_rewrite` looks it up."""
    last = steps_of(name)[-1]
    return with_step(_rewrite(name.removesuffix(last), [table]), last)


def _is_importable(name: str) -> bool:
    return not name.startswith("builtins.") and all(part.isidentifier() for part in name.split("."))
