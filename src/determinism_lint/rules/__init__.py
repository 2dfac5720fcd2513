"""The rules, by code. Importing this package reads no description and loads no checker."""

from determinism_lint.rules.description import Rule, described_codes

RULES: dict[str, Rule] = {code: Rule(code) for code in described_codes()}

__all__ = ["RULES", "Rule"]
