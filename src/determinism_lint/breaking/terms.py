"""A term is a symbolic value: it says where a value comes from, in a form that no renaming or moving of code changes.

For example, `order.total > 100` is a `test` of an `attribute` of the `input`, whatever the parameter is called. Equal
terms are one object. Two values may share a term, such as all results of one activity. That hides some paths from the
comparison, and invents none.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from enum import IntEnum
from functools import cache, lru_cache, reduce
from typing import Any

Label = str | int | float | bool | None


class Clarity(IntEnum):
    """Says how much it proves that the other revision lacks a term."""

    RECORDED = 0
    """The value is a part of a payload as it is, so another term means another value."""
    COMPUTED = 1
    """Another spelling may give the same."""
    HIDDEN = 2


_RECORDED = frozenset(
    {"constant", "input", "result", "attribute", "element", "turn", "offset", "fails", "patched", "choice", "test"}
)
_HIDDEN = frozenset({"hidden", "sealed", "state", "shared", "key", "raises"})
_CLARITY = dict.fromkeys(_RECORDED, Clarity.RECORDED) | dict.fromkeys(_HIDDEN, Clarity.HIDDEN)
NUMBERED = frozenset({"object", "function", "coroutine", "task", "manager", "draw"})
"""The label of these forms only tells them apart within one revision."""
_PRESENT = (NUMBERED - {"draw"}) | {"record"}
_CONTAINERS = _PRESENT | {"list", "dict", "shared"}
_UNSPLIT = _CONTAINERS | {"sealed"}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
COMPARISONS: dict[Label, Callable[[Any, Any], Any]] = {"<": operator.lt, ">": operator.gt, "==": operator.eq}
_SAME_LENGTH = frozenset({"sorted", "reversed", "list", "tuple", "enumerate", ".items", ".keys", ".values", ".copy"})
LONGEST_TABLE = 32


class Term:
    __slots__ = ("choices", "clarity", "form", "is_work", "label", "parts", "split")

    def __init__(self, form: str, label: Label, parts: tuple[Term, ...]) -> None:
        self.form, self.label, self.parts = form, label, parts
        self.clarity: Clarity = max([_CLARITY.get(form, Clarity.COMPUTED), *[each.clarity for each in parts]])
        self.is_work: bool = form in ("coroutine", "task") or (form != "sealed" and any(each.is_work for each in parts))
        splits = (each.split for each in parts if each.split and form not in _UNSPLIT)
        self.split: Term | None = parts[0] if form == "choice" else next(splits, None)
        """This is the condition of the first choice in the term."""
        self.choices: int = sum([each.choices for each in parts]) if self.split else 0
        if form == "choice":
            self.choices += 1

    def __repr__(self) -> str:
        return repr(self.label) if self.form == "constant" else f"{self.form}:{self.label}{self.parts or ''}"


@lru_cache(None, typed=True)
def node(form: str, label: Label = "", *parts: Term) -> Term:
    return Term(form, label, parts)


def constant(value: Label) -> Term:
    return node("constant", value)


def hidden(why: str) -> Term:
    return node("hidden", why)


TRUE, FALSE, NONE, ZERO, EMPTY = constant(True), constant(False), constant(None), constant(0), node("list", "")
TURN = node("turn", "")
"""This stands for the number of any turn of a loop but the first."""
Item = tuple[Term, Term]
"""An item is the condition under which a list has an element, and that element."""


def choice(test: Term, then: Term, otherwise: Term) -> Term:
    if then is otherwise or test.form == "constant":
        return then if test.label else otherwise
    if test.form == "choice" and test.parts[1:] == (FALSE, TRUE):
        return choice(test.parts[0], otherwise, then)
    if then is TRUE and otherwise is FALSE:
        return test
    if then.form == otherwise.form == "list" and len(then.parts) + len(otherwise.parts) <= 4 * LONGEST_TABLE:
        return listed(_merged(test, items(then), items(otherwise)))
    return node("choice", "", test, then, otherwise)


def _merged(test: Term, ours: list[Item], theirs: list[Item]) -> Iterator[Item]:
    """Yields the items of one list or the other, as the test decides. An element of both stands once."""
    for guard, value in ours:
        at = next((at for at, (_, other) in enumerate(theirs) if other is value), None)
        yield from ((choice(test, FALSE, own), other) for own, other in theirs[: at or 0])
        yield choice(test, guard, FALSE if at is None else theirs[at][0]), value
        theirs = theirs if at is None else theirs[at + 1 :]
    yield from ((choice(test, FALSE, own), other) for own, other in theirs)


@cache
def cases(term: Term) -> dict[Term, Term]:
    """Maps each value that a choice may give to its condition."""
    if term.form != "choice":
        return {term: TRUE}
    test, then, otherwise = term.parts[0], cases(term.parts[1]), cases(term.parts[2])
    return {each: choice(test, then.get(each, FALSE), otherwise.get(each, FALSE)) for each in then | otherwise}


def negated(test: Term) -> Term:
    return choice(test, FALSE, TRUE)


def both(left: Term, right: Term) -> Term:
    return choice(left, right, FALSE)


def either(left: Term, right: Term) -> Term:
    return choice(left, TRUE, right)


def any_of(tests: Iterable[Term]) -> Term:
    return reduce(either, tests, FALSE)


def listed(elements: Iterable[Item]) -> Term:
    return node("list", "", *[part for each in elements for part in each])


def items(term: Term) -> list[Item]:
    """Returns the items of a list, or the keys and values of a dict or a record."""
    return list(zip(term.parts[::2], term.parts[1::2], strict=True))


def unwrapped(term: Term) -> Term:
    """Strips the calls that keep a collection's length, so that `sorted(xs)` gives `xs`."""
    while term.form == "call" and term.label in _SAME_LENGTH and term.parts:
        term = term.parts[0]
    return term


@cache
def truth(term: Term) -> Term:
    term = unwrapped(term.parts[0] if term.form == "length" else term)
    if term.form == "constant":
        return constant(bool(term.label))
    if term.form == "choice":
        return choice(term.parts[0], truth(term.parts[1]), truth(term.parts[2]))
    if term.form == "list":
        return any_of(term.parts[::2])
    if term.form in _PRESENT or term.form == "dict":
        return constant(term.form != "dict" or bool(term.parts))
    return term if term.form in ("test", "relation", "patched", "fails", "raises") else node("test", "truth", term)


def length(term: Term) -> Term:
    term = unwrapped(term)
    if term.form == "list" and all(guard is TRUE for guard in term.parts[::2]):
        return constant(len(term.parts) // 2)
    return node("length", "", term)


def is_number(term: Term) -> bool:
    return term.form == "constant" and type(term.label) in (int, float)


def compared(how: str, left: Term, right: Term) -> Term:
    """Compares by `<`, `>` or `==`. A comparison with a constant is a `test`, whose first part is its subject."""
    flipped = {"<": ">", ">": "<"}.get(how, how)
    if left.form == right.form == "constant":
        is_defined = how == "==" or (is_number(left) and is_number(right))
        return constant(is_defined and COMPARISONS[how](left.label, right.label))
    if left is EMPTY and right.form == "constant":
        return FALSE
    if left.form == "constant" or left is EMPTY:
        return compared(flipped, right, left) if left is not right else constant(how == "==")
    if right.form == "constant":
        return _compared_with_constant(how, left, right)
    if right is EMPTY and how == "==":
        return negated(truth(left))
    return node("relation", "<", right, left) if how == ">" else node("relation", how, left, right)


def _compared_with_constant(how: str, left: Term, right: Term) -> Term:
    if left.form == "offset" and is_number(right):
        return compared(how, left.parts[0], computed("sub", right, constant(left.label)))
    if right is NONE and left.form in _CONTAINERS - {"shared"}:
        return FALSE
    if left.form == "length" and (how, right.label) in ((">", 0), ("==", 0), ("<", 1)):
        return truth(left) if how == ">" else negated(truth(left))
    return node("test", how, left, right)


def contained(element: Term, collection: Term) -> Term:
    if collection.form == "list":
        return any_of(both(guard, compared("==", element, each)) for guard, each in items(collection))
    if collection.form == "dict":
        return any_of(compared("==", element, key) for key in collection.parts[::2])
    return node("relation", "in", element, collection)


def computed(how: str, left: Term, right: Term) -> Term:
    if is_number(left) and is_number(right) and how in _ARITHMETIC:
        return constant(_ARITHMETIC[how](left.label, right.label))
    if how in ("add", "sub") and type(right.label) is int and right.form == "constant":
        base, step = (left.parts[0], left.label) if left.form == "offset" else (left, 0)
        total = _ARITHMETIC[how](step, right.label)
        return node("offset", total, base) if total else base
    if how == "add" and left.form == right.form == "list":
        return node("list", "", *left.parts, *right.parts)
    if how == "add" and any(each.form == "text" or text_of(each) is not None for each in (left, right)):
        return text(left, right)
    return node("binary", how, left, right)


def text(*parts: Term) -> Term:
    joined: list[Term] = []
    for part in (each for outer in parts for each in (outer.parts if outer.form == "text" else (outer,))):
        if part.form != "constant":
            joined.append(part)
        elif joined and joined[-1].form == "constant":
            joined[-1] = constant(f"{joined[-1].label}{part.label}")
        elif part.label != "":
            joined.append(constant(str(part.label)))
    if all(each.form == "constant" for each in joined):
        return joined[0] if joined else constant("")
    return node("text", "", *joined)


def text_of(term: Term) -> str | None:
    return term.label if term.form == "constant" and isinstance(term.label, str) else None


def attribute(owner: Term, name: str) -> Term:
    if owner.form == "constant" and name == "value":  # An enumeration's member stands for its value.
        return owner
    found = dict(items(owner)).get(constant(name)) if owner.form == "record" else None
    return found or node("attribute", name, owner)


def element(owner: Term, key: Term, missing: Term | None = None) -> Term:
    if owner.form == "dict":
        found = missing or hidden("key")
        for known, value in items(owner):
            found = choice(compared("==", key, known), value, found)
        return found
    if length(owner).form == "constant" and owner.form == "list" and key.form == "constant":
        values = owner.parts[1::2]
        if type(key.label) is int and -len(values) <= key.label < len(values):
            return values[key.label]
    # Nothing tells whether an old payload has a key that only the new code reads.
    return node("element" if text_of(key) is None else "key", "", owner, key)


def make(form: str, label: Label, parts: list[Term]) -> Term:
    """Builds a term as `node` does, and simplifies it as far as its parts allow."""
    match form, parts:
        case "choice", [test, then, otherwise]:
            return choice(truth(test), then, otherwise)
        case "test", [subject]:
            return truth(subject)
        case "test" | "relation", [left, right]:
            return contained(left, right) if label == "in" else compared(str(label), left, right)
        case "offset", [base]:
            return computed("add", base, constant(label))
        case "binary", [left, right]:
            return computed(str(label), left, right)
        case "attribute", [owner]:
            return attribute(owner, str(label))
        case "element" | "key", [owner, key]:
            return element(owner, key)
        case "length", [owner]:
            return length(owner)
        case "text", _:
            return text(*parts)
    return node(form, label, *parts)


@cache
def picked(term: Term, test: Term, outcome: bool) -> Term:
    """Returns the term as it is when the test has this outcome."""
    if term.split is None:
        return term
    if term.form == "choice":
        condition, then, otherwise = term.parts
        arm = then if outcome else otherwise
        return picked(arm, test, outcome) if condition is test else term
    return make(term.form, term.label, [picked(each, test, outcome) for each in term.parts])


@cache
def without_failures(term: Term) -> Term:
    """Returns what the term is if no command fails and no code raises. Seals go too, so that equal arms can merge."""
    if term.form == "sealed":
        return without_failures(term.parts[0])
    if term.form == "raises" or (term.form == "fails" and not term.label):
        return FALSE
    return make(term.form, term.label, [without_failures(each) for each in term.parts]) if term.parts else term


@cache
def replaced(term: Term, old: Term, new: Term) -> Term:
    """Replaces one of the values that the term's choices may give."""
    if term.form == "choice":
        return choice(term.parts[0], *[replaced(each, old, new) for each in term.parts[1:]])
    return new if term is old else term


def within(roots: Iterable[Term], seen: dict[Term, int] | None = None) -> Iterator[Term]:
    """Yields each term once, after its parts. `seen` receives their numbers in that order."""
    seen = {} if seen is None else seen
    for root in roots:
        pending = [root]
        while pending:
            term = pending[-1]
            if term in seen:
                pending.pop()
            elif waiting := [each for each in term.parts if each not in seen]:
                pending += waiting
            else:
                seen[pending.pop()] = len(seen)
                yield term
