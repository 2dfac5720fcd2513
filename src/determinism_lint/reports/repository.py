"""Tells a code host a file's name, and how to recognise a finding in a later commit."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256

from determinism_lint.findings import Finding
from determinism_lint.project.gitignore import repository_of
from determinism_lint.project.globs import with_slashes
from determinism_lint.reports.context import Sources


def repository_path(path: str) -> str:
    """Returns the path from the top of the repository, also when the job runs in a folder below it."""
    return with_slashes(path.removeprefix(_top(os.getcwd())))


@cache
def _top(working_folder: str) -> str:
    return os.path.join(repository_of(working_folder) or working_folder, "")


def fingerprinted(findings: Iterable[Finding], sources: Sources) -> Iterator[tuple[Finding, str]]:
    """Adds a fingerprint of the source text, which survives moved lines. Findings with the same text are numbered."""
    seen: Counter[str] = Counter()
    for finding in findings:
        places = [
            (repository_path(where.path), sources.line(where.path, where.start.row).strip())
            for where in (finding, finding.trace[-1] if finding.trace else finding)
        ]
        identity = ascii((finding.code, places))
        seen[identity] += 1
        yield finding, sha256(f"{identity}{seen[identity]}".encode()).hexdigest()
