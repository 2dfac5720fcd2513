"""What the tests of the core share."""

import re
from pathlib import Path
from textwrap import dedent, indent

from determinism_lint import checker
from determinism_lint.project.discovery import discover
from determinism_lint.project.settings import SettingsFinder

FIXTURES = Path(__file__).parents[1] / "fixtures"
IN_UTC = {"pyproject.toml": '[tool.determinism-lint]\ntimezone = "UTC"\n'}
MARKER = re.compile(r"# expect: ((?:DET\d+ ?)+)")


def write(root, files):
    (root / ".git").mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else dedent(text).lstrip("\n").encode())


def flow(body, head=""):
    """A Temporal workflow whose `run` has this body."""
    return (
        f"{dedent(head).strip()}\n\nfrom temporalio import workflow\n\n\n".lstrip()
        + "@workflow.defn\nclass Flow:\n    @workflow.run\n    async def run(self, arg):\n"
        + indent(dedent(body).strip(), " " * 8)
        + "\n"
    )


def inputs(root, *paths):
    finder = SettingsFinder(working_folder=str(root))
    return discover([str(root / path) for path in paths or ["."]], finder), finder


def lint(root, *paths, use_cache=False, **options):
    return checker.run(*inputs(root, *paths), use_cache=use_cache, **options)


def places(report, root):
    return sorted({(Path(each.path).relative_to(root).as_posix(), each.row, each.code) for each in report.findings})


def codes(report):
    return [finding.code for finding in report.findings]


def marked(root):
    return sorted(
        (path.relative_to(root).as_posix(), row, code)
        for path in root.rglob("*.py")
        for row, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        for marker in MARKER.findall(line)
        for code in marker.split()
    )
