"""Works out which rules and impacts `select`, `extend-select`, `ignore` and `min-impact` leave on."""

from collections.abc import Iterable, Sequence

from determinism_lint.descriptions import RULES
from determinism_lint.errors import UsageError
from determinism_lint.findings import WORST_FIRST, Impact

ALL_CODES = frozenset(RULES)


def expand(selectors: Iterable[str], origin: str) -> frozenset[str]:
    """Returns the codes that some codes, prefixes or `ALL` stand for."""
    codes: set[str] = set()
    for selector in selectors:
        prefix = _prefix(selector)
        matching = [code for code in ALL_CODES if code.startswith(prefix)]
        if not matching or not (selector == "ALL" or selector.startswith("DET")):
            raise UsageError(f"{origin}: unknown rule code `{selector}` (`determinism-lint rule` lists them)")
        codes.update(matching)
    return frozenset(codes)


def apply_selection(
    disabled: frozenset[str], select: Sequence[str] | None, extend: Sequence[str], ignore: Sequence[str], origin: str
) -> frozenset[str]:
    """Returns the codes that are off after one more layer of settings. The longer prefix wins, and `ignore` a tie."""
    if select is not None:
        disabled = ALL_CODES
    steps = [(selector, False) for selector in (*(select or ()), *extend)] + [(selector, True) for selector in ignore]
    for selector, switches_off in sorted(steps, key=lambda step: len(_prefix(step[0]))):
        codes = expand([selector], origin)
        disabled = disabled | codes if switches_off else disabled - codes
    return disabled


def impact_named(name: str, origin: str) -> Impact:
    if name not in WORST_FIRST:
        raise UsageError(f"{origin}: `min-impact` is `{name}`, but must be one of {', '.join(WORST_FIRST)}")
    return name


def _prefix(selector: str) -> str:
    return "" if selector == "ALL" else selector
