"""Tells whether a call's abstract arguments meet the conditions of a row of the catalog."""

import re

from determinism_lint.catalog import Ban
from determinism_lint.resolve.domain.contexts import Argument, Arguments
from determinism_lint.resolve.domain.value_sets import GIVEN, NONE, one, text_of


def are_met(row: Ban, arguments: Arguments, is_sure: bool = False) -> bool:
    """Tells whether the conditions may be met. With `is_sure`, each string that an argument may be has to meet them."""
    if row.if_argument and not any(_counts(each, row.if_text, is_sure) for each in _passed(arguments, row.if_argument)):
        return False
    is_lifted = any(_counts(each, row.unless_text, not is_sure) for each in _passed(arguments, row.unless_argument))
    return not is_lifted and not _passed(arguments, row.unless_given)


def _passed(arguments: Arguments, keys: tuple[int | str, ...]) -> list[Argument]:
    found: list[Argument] = []
    for key in keys:
        argument = arguments.get(key) if isinstance(key, int) else arguments.keywords.get(key)
        spread = arguments.spread if isinstance(key, int) else arguments.keyword_spread
        found += [argument] if argument else spread
    return found


def _counts(argument: Argument, pattern: str, needs_all: bool) -> bool:
    if not pattern:
        return argument.value != NONE
    texts = [text_of(one(kind)) for kind in argument.value - GIVEN] or [None]
    matches = [text is not None and re.fullmatch(pattern, text) for text in texts]
    return all(matches) if needs_all else any(matches)
