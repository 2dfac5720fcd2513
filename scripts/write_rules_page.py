"""Writes docs/rules.md from the rules' own descriptions: `python scripts/write_rules_page.py`."""

from pathlib import Path

from determinism_lint.descriptions import RULES

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
_INTRODUCTION = """\
<!-- Written by scripts/write_rules_page.py from src/determinism_lint/descriptions/. -->

# Rules

Every rule is on by default. `determinism-lint rule DET101` prints one rule's section, and
[Commands and settings](settings.md) says how to choose rules and silence a finding.

| Code | Name | Reports |
|---|---|---|
"""
_IMPACTS = """\
## Impact

The rule says what is wrong. A finding's impact says the worst that it can do in that workflow, and where in doubt the
linter says the worse.

| Impact | The hazard | [Replay](replay.md) would say |
|---|---|---|
| `commands` | Can change which commands are issued, their order or a child's id, or whether the run fails. A timer \
that may be zero counts. | diverged |
| `side-effect` | Acts on the outside world again at each replay. | effect |
| `unknown` | Has a value that goes where the analysis cannot follow. | |
| `data` | Only reaches arguments, results, timeouts, timer lengths or a query's answer. | drifted |
| `logs` | Only reaches logs, metrics or traces, or nothing. | deterministic |

A call that the sandbox refuses fails the task whatever its impact, so it ranks with `commands`.
[`min-impact`](settings.md#choosing-by-impact) chooses what is reported.
"""


def render() -> str:
    rows = [
        f"| [{code}](#{code.lower()}-{rule.name}) | {rule.name} | {rule.summary} |\n" for code, rule in RULES.items()
    ]
    return "\n".join([_INTRODUCTION + "".join(rows), _IMPACTS, *(rule.markdown for rule in RULES.values())])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
