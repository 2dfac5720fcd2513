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


def render() -> str:
    rows = [
        f"| [{code}](#{code.lower()}-{rule.name}) | {rule.name} | {rule.summary} |\n" for code, rule in RULES.items()
    ]
    return "\n".join([_INTRODUCTION + "".join(rows), *(rule.markdown for rule in RULES.values())])


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
