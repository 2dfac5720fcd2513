"""Summaries are held against Python's own parser, on modules of the standard library."""

import ast
import importlib
import inspect
import io
import tokenize

import pytest
from support import write

from determinism_lint.ir.files import Code, File
from determinism_lint.ir.lowering import lower
from determinism_lint.project.cache import Cache
from determinism_lint.project.modules import Modules
from determinism_lint.project.store import Store
from determinism_lint.project.workspace import Workspace
from determinism_lint.syntax import nodes

AWKWARD = '''\
from . import (a,  # a comment with a "string" and a (
    b as c)
if i: x = not n or (r for r in (o) if f)  # i
def outer(a="):#", *, b=lambda: {1: 2}) -> "list[int]":  # def inner():
    text = """
def not_a_function():
# not a comment
"""
    value = (1 +
2) \\
+ -f"{a!r:#>{b}} # {{"
    match value:
        case {"a": [first, *rest], **others} | Point(x=0, y=first) if first:
            return (yield)
class Holder((Base)):
    def one_line(self): return call(self, "a string that is long enough for this body to be left out of the outline")
# a comment at the margin
    async def after(self):
        return [await (each).field[1:2] for each in "another string that is long enough to be left out"]
'''
SOURCES = {"awkward": AWKWARD} | {
    name: inspect.getsource(importlib.import_module(name)) for name in ("dataclasses", "asyncio.tasks", "tokenize")
}


@pytest.fixture(params=SOURCES)
def module(request, tmp_path):
    write(tmp_path, {"sample.py": SOURCES[request.param].encode()})
    return Modules(Workspace({}, {}, Cache(None)), Store(Cache(None))).load(str(tmp_path / "sample.py"))


def spans(roots):
    kinds = (nodes.Call, nodes.Name, nodes.Attribute, nodes.Subscript, nodes.Await)
    return {(type(node).__name__, node.start, node.end) for node in nodes.walk(roots) if isinstance(node, kinds)}


def test_positions_and_comments_are_pythons(module):
    source, tree = module.source, ast.parse(module.source.text)
    found = {
        (kind, *(f"{at.row}:{at.column - 1}" for at in map(source.position, ends)))
        for kind, *ends in spans(module.summary.body)
    }
    inside_strings = {part for node in ast.walk(tree) if isinstance(node, ast.JoinedStr) for part in ast.walk(node)}
    expected = {
        (type(node).__name__, f"{node.lineno}:{node.col_offset}", f"{node.end_lineno}:{node.end_col_offset}")
        for node in set(ast.walk(tree)) - inside_strings
        if isinstance(node, ast.Call | ast.Name | ast.Attribute | ast.Subscript | ast.Await)
    }
    assert expected - found == set()
    tokens = tokenize.generate_tokens(io.StringIO(source.text).readline)
    comments = [(at.row, at.column - 1) for at in map(source.position, module.summary.comments)]
    assert comments == [token.start for token in tokens if token.type == tokenize.COMMENT]


def calls_in(code):
    code = code.complete if code.graph.kind == "function" else code
    if code.graph.kind == "class":
        return {call for unit in code.body.units for call in calls_in(unit.code)}
    own = {(code.site(at).start, code.site(at).end) for at, op in enumerate(code.ops) if op.code == "call"}
    return own.union(*(calls_in(code.child(at)) for at in range(len(code.graph.children))))


def test_a_file_that_is_lowered_piece_by_piece_is_the_whole_file(module):
    file = File(module)
    whole = [Code(lower([statement]), file, 0, None) for statement in module.summary.body]
    pieces = [unit.code for unit in file.body.units]
    assert set().union(*map(calls_in, pieces)) == set().union(*map(calls_in, whole)) != set()
    assert not file.is_broken
