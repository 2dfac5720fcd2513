"""Writes docs/rules.md from the rules' own descriptions: `python scripts/write_rules_page.py`."""

from pathlib import Path

from determinism_lint.descriptions import RULES

PAGE = Path(__file__).parents[1] / "docs" / "rules.md"
_INTRODUCTION = """\
<!-- Written by scripts/write_rules_page.py from src/determinism_lint/descriptions/. -->

# Rules

Use this page to look up a code from the linter's report. `determinism-lint rule DET101` prints one rule's section.
Every rule is on by default, and [Commands and settings](settings.md) says how to choose rules and silence a line.

A **hazard** is code that may behave differently on replay, and a **finding** is a place in a workflow that leads to
one. A **command** is what a workflow asks of the server, such as an activity, a timer or a child workflow. A run is
**open** until it completes, and is stuck if its replay issues other commands than its history holds. `--fix` applies
a **safe** fix. An **unsafe** fix may change behaviour or break open runs, and also needs `--unsafe-fixes`.

| Code | Name | Reports |
|---|---|---|
"""
_IMPACTS = """\
## Impact

`time.time()` gets DET101 whether it goes into a log line or decides whether an activity runs. The finding's
**impact** tells the two apart: it is the worst that the hazard can do in that workflow. In doubt, the linter chooses
the worse one.

| Impact | The hazard | Verdict of [`replay`](replay.md) |
|---|---|---|
| `commands` | Can change which commands are issued, their order or a child workflow's id, or whether the run fails. \
A sleep that may be zero counts, since it may start no timer. | diverged |
| `side-effect` | Acts on the outside world again at each replay. | effect |
| `unknown` | Gives a value that goes where the linter cannot follow it. | |
| `data` | Only reaches arguments, results, timeouts, timer lengths or a query's answer. | drifted |
| `logs` | Only reaches logs, metrics or traces, or nothing. | deterministic |

A call that the SDK's sandbox refuses fails the workflow task whatever its impact, so it ranks with `commands`.
[`min-impact`](settings.md#choosing-by-impact) chooses what is reported.
"""


def render() -> str:
    rows = [
        f"| [{code}](#{code.lower()}-{rule.name}) | {rule.name} | {rule.summary} |\n" for code, rule in RULES.items()
    ]
    return "\n".join([_INTRODUCTION + "".join(rows), _IMPACTS, *(rule.markdown for rule in RULES.values())])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
