"""Writes new definitions. LibCST moves a block to another depth without touching the lines of its strings."""

import libcst as cst


def with_body(text: str) -> str:
    """`text` is a function, a NUL, and the lines that go into it in place of `pass`, however far they are indented."""
    function, _, lines = text.partition("\0")
    module = cst.parse_module(function)
    definition = cst.ensure_type(module.body[0], cst.FunctionDef)
    moved = cst.ensure_type(cst.parse_module(f"if 1:\n{lines}\n").body[0], cst.If).body.body
    body = [
        each
        for statement in definition.body.body
        for each in (moved if module.code_for_node(statement) == "pass\n" else [statement])
    ]
    return module.with_changes(body=[definition.with_changes(body=definition.body.with_changes(body=body))]).code
