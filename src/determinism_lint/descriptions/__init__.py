"""Lists the rules by code. Importing this package reads no description."""

from determinism_lint.descriptions.rule import Rule, described_codes

RULES: dict[str, Rule] = {code: Rule(code) for code in described_codes()}

__all__ = ["RULES", "Rule"]
