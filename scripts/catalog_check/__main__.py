"""Holds the catalog against the packages that it names, and against the list of Temporal's sandbox.

Usage: python scripts/catalog_check FOLDER

The newest wheel of each package is unpacked into FOLDER, unless that exists. The packages are read and never run.
It needs Python 3.12 or later, to parse them. The standard library is left to tests/test_catalog.py.
"""

import ast
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

import sandbox
import sources
import yaml

from determinism_lint.catalog import Ban, load_catalog
from determinism_lint.catalog.loader import built_in_entries
from determinism_lint.catalog.patterns import expand, steps_of, with_step

HERE = Path(__file__).parent
ENTRIES = built_in_entries()
TESTED_ELSEWHERE = {*sys.stdlib_module_names, "compression", "crypt", "nntplib", "telnetlib", "determinism_runtime"}


class Reasons:
    """One section of reasons.yaml."""

    def __init__(self, section: str) -> None:
        written = yaml.safe_load((HERE / "reasons.yaml").read_text())[section]
        self._patterns = {name: each for patterns in written.values() for each in patterns for name in expand(each)}
        self._unused = set(self._patterns.values())

    def cover(self, name: str) -> bool:
        found = {written for pattern, written in self._patterns.items() if fnmatchcase(name, pattern)}
        self._unused -= found
        return bool(found)

    def stale(self) -> list[str]:
        return [f"{pattern}: has a reason, and needs none" for pattern in sorted(self._unused)]


def install(folder: Path) -> None:
    """Wheels only, since building a source distribution runs it."""
    options = ["--quiet", "--no-deps", "--only-binary", ":all:", "--no-compile", "--target", str(folder)]
    packages = (HERE / "packages.txt").read_text().split()
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *packages], check=True)


def look_up(folder: Path, name: str) -> tuple[sources.Things, str]:
    """What the name stands for, or else its path up to the first step that does not exist."""
    path, *steps = steps_of(name)
    things = sources.top_level(folder, path)
    for step in steps:
        if things:
            things, path = (
                sources.after(things, step) or ([sources.OPEN] if step == "()" else []),
                with_step(path, step),
            )
    return things, path


def check_names(folder: Path, counts: Counter[str]) -> Iterator[str]:
    patterns = [pattern for rows in (ENTRIES.bans, ENTRIES.trusted_calls, ENTRIES.roles) for pattern, _ in rows]
    patterns += [*ENTRIES.trusted, *(side for row in ENTRIES.same for side in row)]
    reasons, missing = Reasons("not-found"), set()
    for name in sorted({name for pattern in patterns for name in expand(pattern)}):
        if steps_of(name)[0] not in TESTED_ELSEWHERE:
            things, path = look_up(folder, name)
            if things:
                parent = name.removesuffix("()").removesuffix(".**").rpartition(".")[0]
                is_seen = not parent or _is_closed(look_up(folder, parent)[0]) or things != [sources.OPEN]
                counts["found" if is_seen else "below something that cannot be read"] += 1
            elif reasons.cover(path):
                counts["absent for a stated reason"] += 1
            else:
                missing.add(path)
    yield from (f"{path}: does not exist" for path in sorted(missing))
    yield from reasons.stale()


def _is_closed(things: sources.Things) -> bool:
    return not sources.after(things, "a name that nothing has")


def check_arguments(folder: Path, counts: Counter[str]) -> Iterator[str]:
    reasons = Reasons("other-arguments")
    for pattern, row in ENTRIES.bans + ENTRIES.trusted_calls:
        for name in expand(pattern) if row.is_conditional else ():
            if signatures := list(sources.parameters(look_up(folder, name)[0])):
                counts["signatures"] += 1
                if not any(_fits(row, each) for each in signatures) and not reasons.cover(name):
                    yield f"{name}: the row's arguments are not those of ({ast.unparse(signatures[-1])})"
    yield from reasons.stale()


def _fits(row: Ban, signature: ast.arguments) -> bool:
    positional = [each.arg for each in (*signature.posonlyargs, *signature.args) if each.arg not in ("self", "cls")]
    known = {*positional, *(each.arg for each in signature.kwonlyargs)}
    for keys in (row.if_argument, row.unless_argument, row.unless_given):
        keywords = {key for key in keys if isinstance(key, str)}
        if not signature.kwarg and not keywords <= known:
            return False
        for position in (key for key in keys if isinstance(key, int)):
            if position >= len(positional) and not signature.vararg:
                return False
            if keywords and position < len(positional) and positional[position] not in keywords:
                return False
    return True


def check_sandbox(counts: Counter[str]) -> Iterator[str]:
    catalog, quiet, unmarked = (
        load_catalog(),
        Reasons("restricted-without-a-ban"),
        Reasons("restricted-without-the-role"),
    )
    for name in sandbox.restricted_names():
        counts["names of the sandbox"] += 1
        owner, _, member = name.rpartition(".")
        spellings = [catalog.canonical(each) for each in (name, f"{owner}().{member}")]
        if not any(map(catalog.bans, spellings)):
            yield from () if quiet.cover(name) else [f"{name}: the sandbox refuses it, and it has no ban"]
        elif not any("sandbox-refuses" in catalog.roles(each) for each in spellings) and not unmarked.cover(name):
            yield f"{name}: the sandbox refuses it, and it lacks the role `sandbox-refuses`"
    yield from quiet.stale() + unmarked.stale()


def main() -> int:
    if len(sys.argv) != 2 or sys.argv[1].startswith("-") or sys.version_info < (3, 12):
        sys.exit(__doc__)
    folder, counts = Path(sys.argv[1]), Counter[str]()
    if not folder.exists():
        install(folder)
    faults = [*check_names(folder, counts), *check_arguments(folder, counts), *check_sandbox(counts)]
    print(*faults, "; ".join(f"{what}: {count}" for what, count in counts.items()), f"faults: {len(faults)}", sep="\n")
    return bool(faults)


sys.exit(main())
