"""Writes docs/roles.md from the list of roles: `python scripts/write_roles_page.py`."""

from pathlib import Path

from determinism_lint.catalog.roles import ROLES_BY_TOPIC

PAGE = Path(__file__).parents[1] / "docs" / "roles.md"
_INTRODUCTION = """\
<!-- Written by scripts/write_roles_page.py from src/determinism_lint/catalog/roles.py. -->

# Roles in the catalog

A role tells the linter what a library's function or class does. This [catalog](catalog.md#roles) says that the
arguments of `acme.audit` are only logged:

```yaml
roles:
  logging: [acme.audit.**]
```

These are all the roles. A word in capitals stands for an argument, as in `runs method close`.
"""


def render() -> str:
    sections = [_INTRODUCTION]
    for topic, roles in ROLES_BY_TOPIC.items():
        rows = "".join(f"| `{role}` | {meaning} |\n" for role, meaning in roles.items())
        sections.append(f"## {topic}\n\n| Role | What it says of a name |\n|---|---|\n{rows}")
    return "\n".join(sections)


if __name__ == "__main__":
    PAGE.write_text(render(), encoding="utf-8", newline="\n")
