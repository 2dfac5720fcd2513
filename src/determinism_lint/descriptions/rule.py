"""Reads a rule's description from CODE.yaml when it is first needed."""

import os
from functools import cached_property

_FOLDER = os.path.dirname(__file__)
_SUFFIX = ".yaml"

_PAGE = """\
## {code}: {name}

{summary}

### Why

{why}

### Stays quiet on

{quiet}

{before}### Example

```python
{example}```

### Replacement

```python
{replacement}```

### Fix safety

{fix_safety}
"""


def described_codes() -> list[str]:
    return sorted(name.removesuffix(_SUFFIX) for name in os.listdir(_FOLDER) if name.endswith(_SUFFIX))


class Rule:
    """The prose attributes are Markdown without a final line end."""

    def __init__(self, code: str) -> None:
        self.code = code

    def __repr__(self) -> str:
        return f"Rule({self.code!r})"

    @property
    def name(self) -> str:
        return self._fields["name"]

    @property
    def summary(self) -> str:
        """The summary is one line."""
        return self._fields["summary"]

    @property
    def why(self) -> str:
        return self._fields["why"].rstrip()

    @property
    def quiet(self) -> str:
        return self._fields["quiet"].rstrip()

    @property
    def before(self) -> str:
        """Returns the earlier revision of the example for a rule of `breaking`, and no text for the others."""
        return self._fields.get("before", "")

    @property
    def example(self) -> str:
        """Returns a whole module that is reported under this code and no other."""
        return self._fields["example"]

    @property
    def replacement(self) -> str:
        """Returns the example's module, mended so that nothing is reported."""
        return self._fields["replacement"]

    @property
    def fix_safety(self) -> str:
        return self._fields["fix-safety"].rstrip()

    @property
    def markdown(self) -> str:
        """Returns the rule's section of the manual."""
        return _PAGE.format(
            code=self.code,
            name=self.name,
            summary=self.summary,
            why=self.why,
            quiet=self.quiet,
            before=f"### Before the edit\n\n```python\n{self.before}```\n\n" if self.before else "",
            example=self.example,
            replacement=self.replacement,
            fix_safety=self.fix_safety,
        )

    @cached_property
    def _fields(self) -> dict[str, str]:
        # This is imported late, because most runs need only the codes.
        import yaml

        with open(os.path.join(_FOLDER, self.code + _SUFFIX), "rb") as file:
            fields: dict[str, str] = yaml.load(file, getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return fields
