"""Makes up a value for an annotation: small, so that loops end, and often one that the code compares with."""

import ast
import sys
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import cache
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any, get_origin

from determinism_runtime import payloads

_WORDS = ("oak", "elm", "ash", "fir", "yew", "box", "bay", "fig", "lime", "pine", "teak", "palm")
_URL = "https://made-up.invalid/"
# With five items, two orders of a set seldom agree by chance.
_FIRST_LENGTH = 5
_MAX_PARTS = 1_000


class Constants:
    """Holds the literals of the user's files that a branch is likely to wait for."""

    def __init__(self) -> None:
        self.strings: list[str] = []
        self.numbers: list[float] = []
        self.keys: list[str] = []
        self._files: set[str] = set()
        self._undrawn: dict[type, list[Any]] = {}

    def read(self, files: set[str]) -> None:
        for path in sorted(files - self._files):
            compared, keys = _literals(path)
            numbers = [each for each in compared if type(each) in (int, float) and abs(each) < 1e15]
            self.strings += [each for each in compared if isinstance(each, str)]
            self.numbers += [each + step for each in numbers for step in (-1, 0, 1)]
            self.keys += [each for each in keys if isinstance(each, str) and each not in self.keys]
        self._files |= files

    def draw(self, kind: type, random: Random, *others: Any) -> Any:
        """Draws a constant. Each comes once before any comes again."""
        if not self._undrawn.get(kind):
            self._undrawn[kind] = list(dict.fromkeys([*(self.strings if kind is str else self.numbers), *others]))
            random.shuffle(self._undrawn[kind])
        return kind(self._undrawn[kind].pop())


def _literals(path: str) -> tuple[list[Any], list[Any]]:
    """Returns the literals that a file compares with, and the keys that it looks up."""
    tree = ast.parse(Path(path).read_bytes())
    named = {ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)}
    compared: list[ast.AST | None] = []
    keys: list[ast.AST | None] = []
    for node in ast.walk(tree):
        match node:
            case ast.Compare(left=left, comparators=others):
                compared += [left, *others]
            case ast.MatchValue(value=value) | ast.Call(ast.Attribute(attr="startswith" | "endswith"), [value]):
                compared.append(value)
            case ast.Subscript(slice=key, ctx=ast.Load()) | ast.Call(ast.Attribute(attr="get"), [key, *_]):
                keys.append(key)
                if isinstance(node, ast.Subscript) and isinstance(node.value, ast.Name):
                    compared += getattr(named.get(node.value.id), "keys", [])

    def literals(nodes: list[ast.AST | None]) -> list[Any]:
        resolved = [named.get(node.id) if isinstance(node, ast.Name) else node for node in nodes]
        items = [item for node in resolved for item in getattr(node, "elts", [node])]
        return list(dict.fromkeys(item.value for item in items if isinstance(item, ast.Constant)))

    return literals(compared), literals(keys)


class Inventor:
    """Makes up values. A `plain` inventor leaves defaults alone, gives no None, and fills collections."""

    def __init__(self, random: Random, constants: Constants, now: datetime, *, plain: bool) -> None:
        self.random = random
        self.plain = plain
        self._constants = constants
        self._now = now.astimezone(UTC)
        self._parts = 0
        self.made: list[Any] = []

    def value(self, hint: Any, name: str = "") -> Any:
        """Returns a made-up value as JSON, or None for a type that nothing can be made of."""
        for longest in (_FIRST_LENGTH if self.plain else 3, 1, 1, 0):
            self._parts = 0
            with suppress(Exception):
                self.made.append(payloads.encode(_build(self, hint, name, longest if self.plain else 0, longest)))
                return self.made[-1]
        return None

    def leaves_default(self) -> bool:
        return self.plain or self.random.random() < 0.4

    def simple(self, hint: Any, name: str, make_item: Any) -> Any:
        """Returns a small value of a common type, or `NotImplemented` for a type that is left to polyfactory."""
        self._parts += 1
        if self._parts > _MAX_PARTS:
            raise RecursionError(hint)
        known = self._constants
        if hint is Any or hint is object:
            hint = self._any_type()
        if hint is dict or (get_origin(hint) in (dict, Mapping) and hint.__args__[:1] == (str,) and known.keys):
            keys = known.keys or _WORDS[:2]
            return {key: make_item() for key in keys[:40] if self.plain or self.random.random() < 0.9}
        if hint in (list, set, tuple):
            return self.random.sample(_WORDS, _FIRST_LENGTH if self.plain else self.random.randint(0, 3))
        return self._scalar(hint, name)

    def _any_type(self) -> type:
        if self._parts > 2:
            return self.random.choice([str, int, bool])
        mappings = [dict, dict] if self._constants.keys else []
        return self.random.choice([*mappings, str, str, int, int, bool, list])

    def _scalar(self, hint: Any, name: str) -> Any:
        pick = self.random.choice
        known = self._constants
        is_unusual = not self.plain and self.random.random() < 0.6
        if hint is str:
            if name.endswith(("url", "uri")):
                return _URL
            return known.draw(str, self.random, "") if is_unusual and known.strings else pick(_WORDS)
        if hint in (int, float):
            tomorrow = [self._now.timestamp() + 86_400] if hint is float else []
            return known.draw(hint, self.random, 0, *tomorrow) if is_unusual else hint(pick(range(1, 9)))
        moment = self._now + timedelta(days=pick([-400, -1, 1, 30]))
        times = {datetime: moment, date: moment.date(), timedelta: timedelta(seconds=pick([1, 60, 86_400]))}
        return next((value for kind, value in times.items() if hint is kind), NotImplemented)


def _build(inventor: Inventor, hint: Any, name: str, shortest: int, longest: int) -> Any:
    root, field_meta = _factories()
    _PlainData.inventor = inventor
    root.__random__ = inventor.random
    root.__faker__.seed_instance(inventor.random.random())
    root.__faker__.url = lambda *_: _URL
    root.__allow_none_optionals__ = not inventor.plain
    root.__randomize_collection_length__ = True
    root.__min_collection_length__, root.__max_collection_length__ = shortest, longest
    return root.get_field_value(field_meta.from_type(hint, name=name))


class _PlainData:
    """Makes polyfactory's factories return fields and not objects, so that the workflow's run applies the defaults."""

    inventor: Inventor

    @classmethod
    def build(cls: Any, **options: Any) -> Any:
        fields = cls.process_kwargs(**options)
        return fields["root"] if getattr(cls.__model__, "__pydantic_root_model__", False) else fields

    @classmethod
    def should_use_default_value(cls: Any, field_meta: Any) -> bool:
        declared = getattr(cls.__model__, "model_fields", {}).get(field_meta.name)
        has_default = not declared.is_required() if declared else field_meta.default is not cls.no_default
        return has_default and bool(cls.inventor.leaves_default())

    @classmethod
    def get_field_value(cls: Any, field_meta: Any, *args: Any, **options: Any) -> Any:
        def make_item() -> Any:
            item = field_meta.children[1] if field_meta.children else field_meta.from_type(Any)
            return cls.get_field_value(item, *args, **options)

        if not field_meta.constraints:
            made = cls.inventor.simple(field_meta.annotation, field_meta.name, make_item)
            if made is not NotImplemented:
                return made
        return super().get_field_value(field_meta, *args, **options)  # type: ignore[misc]


@cache
def _factories() -> tuple[Any, Any]:
    # polyfactory imports these if it can. That is slow, and whether the code uses pydantic decides its converter.
    unused = [name for name in ("pydantic", "beanie", "odmantic") if name not in sys.modules]
    sys.modules.update(dict.fromkeys(unused))  # type: ignore[arg-type]
    try:
        bases = import_module("polyfactory").BaseFactory._base_factories
    finally:
        for name in unused:
            del sys.modules[name]
    fields = import_module("polyfactory.field_meta")
    members = {"__is_base_factory__": True, "no_default": fields.Null}
    made = {base.__name__: type(base)(base.__name__, (_PlainData, base), members) for base in list(bases)}
    return made.get("ModelFactory") or made["DataclassFactory"], fields.FieldMeta
