"""Looks names up in the sources and stubs of installed packages, without running any of them."""

import ast
import builtins
import importlib
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import NamedTuple

Function = ast.FunctionDef | ast.AsyncFunctionDef
# What these do to a module's names shows only when it runs.
_DYNAMIC = re.compile(r"globals\(\)|sys\.modules\[[^]]*\] ?=|setattr\(sys\.modules|^__getattr__\b", re.MULTILINE)
_WRAPPERS = ("Optional", "Awaitable", "Final", "ClassVar", "Annotated", "ContextManager")


class Module(NamedTuple):
    root: Path
    name: str


class Definition(NamedTuple):
    module: Module
    node: ast.ClassDef | Function
    is_instance: bool = False


OPEN = "open"
"""Anything may lie below it: it is compiled, untyped or made at run time."""
Thing = Module | Definition | str
Things = list[Thing]
_asked: set[object] = set()


def top_level(root: Path, name: str) -> Things:
    exists = (root / name.replace(".", "/")).is_dir() or _files(Module(root, name))
    return [Module(root, name)] if exists else []


def after(things: Iterable[Thing], step: str) -> Things:
    """What an attribute, `()` or `[]` leads to. Nothing, if it does not exist."""
    found: Things = []
    for thing in things:
        if (thing, step) not in _asked:  # modules import each other
            _asked.add((thing, step))
            found += _after(thing, step)
            _asked.remove((thing, step))
    return list(dict.fromkeys(found))


def parameters(things: Things) -> Iterator[ast.arguments]:
    """Of each definition or overload that a call may reach."""
    for thing in things:
        if isinstance(thing, Definition) and not isinstance(thing.node, ast.ClassDef):
            yield thing.node.args
        elif isinstance(thing, Definition) and not thing.is_instance:
            yield from parameters(after([thing], "__init__") + after([thing], "__new__"))


def _after(thing: Thing, step: str) -> Things:
    if isinstance(thing, str) or step in ("[]", "**"):
        return [OPEN]
    if isinstance(thing, Module):
        return _in_module(thing, step) if step != "()" else [OPEN]
    if not isinstance(thing.node, ast.ClassDef):
        return _described(thing.module, thing.node.returns) if step == "()" else [OPEN]
    if step == "()":
        return [OPEN] if thing.is_instance else [thing._replace(is_instance=True)]
    return _in_class(thing, thing.node, step)


def _in_module(module: Module, name: str) -> Things:
    bindings = _of_module(module)
    found = _named(module, bindings, name) + top_level(module.root, f"{module.name}.{name}")
    for star in () if found else bindings.get("*", ()):
        assert isinstance(star, ast.ImportFrom)
        found += after(_imported(module, star), name)
    return found or ([OPEN] if "__getattr__" in bindings else [])


def _in_class(owner: Definition, node: ast.ClassDef, name: str) -> Things:
    bindings = _of_class(node)
    if found := _named(owner.module, bindings, name):
        return found
    for base in (each.value if isinstance(each, ast.Subscript) else each for each in node.bases):
        if (standard := _standard_class(owner.module, base)) is not None:
            found += [OPEN] if hasattr(standard, name) else []
        else:
            found += after(_value(owner.module, base), name)
    return found or ([OPEN] if "__getattr__" in bindings else [])


def _standard_class(module: Module, base: ast.expr) -> object:
    first, *rest = ast.unparse(base).split(".")
    node = _of_module(module).get(first, [None])[0]
    if isinstance(node, ast.ImportFrom | ast.Import):
        alias = node.names[0].name
        path = [node.module or "", alias] if isinstance(node, ast.ImportFrom) else [alias]
        path[0] = path[0].replace("typing_extensions", "typing")
        if path[0].partition(".")[0] in sys.stdlib_module_names and not getattr(node, "level", 0):
            return getattr(importlib.import_module(path[0]), [*path, *rest][-1], None)
    return None if node else getattr(builtins, first, None)


def _named(module: Module, bindings: dict[str, list[ast.AST]], pattern: str) -> Things:
    if "*" in pattern:
        return [OPEN] if any(fnmatchcase(name, pattern) for name in bindings) else []
    return [thing for node in bindings.get(pattern, ()) for thing in _bound(module, node)]


def _bound(module: Module, node: ast.AST) -> Things:
    match node:
        case ast.ClassDef():
            return [Definition(module, node)]
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            return _described(module, node.returns) if is_property else [Definition(module, node)]
        case ast.Import(names=[alias]):
            return top_level(module.root, alias.name if alias.asname else alias.name.partition(".")[0]) or [OPEN]
        case ast.ImportFrom(names=[alias]):
            sources = _imported(module, node)
            return after(sources, alias.name) or ([] if sources == [module] else [OPEN])
        case ast.AnnAssign():
            return _described(module, node.annotation)
        case ast.Assign():
            return _value(module, node.value)
    return [OPEN]


def _imported(module: Module, node: ast.ImportFrom) -> Things:
    parts = module.name.split(".") + ["__init__"] * any(path.stem == "__init__" for path in _files(module))
    name = ".".join([*(parts[: -node.level] if node.level else ()), *filter(None, [node.module])])
    return top_level(module.root, name) or [OPEN]


def _value(module: Module, node: ast.expr) -> Things:
    match node:
        case ast.Name():
            return after([module], node.id) or [OPEN]
        case ast.Attribute():
            return after(_value(module, node.value), node.attr) or [OPEN]
        case ast.Call():
            return after(_value(module, node.func), "()") or [OPEN]
    return [OPEN]


def _described(module: Module, annotation: ast.expr | None) -> Things:
    """The objects that an annotation stands for."""
    match annotation:
        case ast.Constant(value=None):
            return []
        case ast.Constant(value=str(text)) if re.fullmatch(r"[\w.]*\w", text):
            return _described(module, ast.parse(text, mode="eval").body)
        case ast.BinOp():
            return _described(module, annotation.left) + _described(module, annotation.right)
        case ast.Subscript():
            is_wrapper = ast.unparse(annotation.value).endswith(_WRAPPERS)
            return _described(module, annotation.slice if is_wrapper else annotation.value)
        case ast.Name() | ast.Attribute():
            return after(_value(module, annotation), "()") or [OPEN]
    return [OPEN]


@cache
def _files(module: Module) -> list[Path]:
    path = module.root / module.name.replace(".", "/")
    options = [path.parent / f"{path.name}.{suffix}" for suffix in ("py", "pyi")]
    options += [path / "__init__.py", path / "__init__.pyi", *path.parent.glob(f"{path.name}.*so")]
    return [each for each in options if each.is_file()]


@cache
def _of_module(module: Module) -> dict[str, list[ast.AST]]:
    found: dict[str, list[ast.AST]] = {}
    sources = [path.read_bytes() for path in _files(module) if path.suffix != ".so"]
    for source in sources:
        with warnings.catch_warnings(action="ignore"):
            _collect(ast.parse(source).body, found)
    if (_files(module) and not sources) or any(_DYNAMIC.search(each.decode("latin-1")) for each in sources):
        found["__getattr__"] = []
    return found


@cache
def _of_class(node: ast.ClassDef) -> dict[str, list[ast.AST]]:
    found: dict[str, list[ast.AST]] = {}
    _collect(node.body, found)
    for each in ast.walk(node):
        if isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store):
            found.setdefault(each.attr, [each])
    return found


def _collect(statements: Iterable[ast.AST], found: dict[str, list[ast.AST]]) -> None:
    for node in statements:
        match node:
            case ast.ClassDef() | ast.FunctionDef() | ast.AsyncFunctionDef():
                found.setdefault(node.name, []).append(node)
            case ast.Import() | ast.ImportFrom():
                for alias in node.names:
                    single = type(node)(**{**dict(ast.iter_fields(node)), "names": [alias]})
                    found.setdefault(alias.asname or alias.name.partition(".")[0], []).append(single)
            case ast.Name(ctx=ast.Store()):
                found.setdefault(node.id, []).append(node)
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                found.setdefault(name, []).append(node)
            case _:
                _collect(ast.iter_child_nodes(node), found)
