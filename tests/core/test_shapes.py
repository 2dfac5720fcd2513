"""Small workflows, each with one way to hide a hazard or to look like one.

In fixtures/shapes, `#### title: CODE` or `#### title: quiet` starts a case. Its definitions follow, then `== name.py`
for each other file, and after `--` the body of the workflow.
"""

import re

import pytest
from support import FIXTURES, codes, flow, lint, write

IMPORTS = (
    "import abc, asyncio, collections, contextlib, dataclasses, enum, functools, heapq, itertools, operator, os\n"
    "import random, sys, time, types, typing\n"
)
CASES = {
    f"{path.stem}: {title}": (expected, text)
    for path in sorted((FIXTURES / "shapes").iterdir())
    for case in path.read_text(encoding="utf-8").split("#### ")[1:]
    for title, expected, text in re.findall(r"\A(.*): (.*)((?s:.*))", case)
}


@pytest.mark.parametrize("title", CASES)
def test_a_shape_gets_its_code_and_no_other(title, tmp_path):
    expected, text = CASES[title]
    definitions, body = text.split("\n--\n")
    own, *others = re.split(r"^== (\S+)\n", definitions, flags=re.MULTILINE)
    files = {name: IMPORTS + each for name, each in zip(others[::2], others[1::2], strict=True)}
    write(tmp_path, {"flow.py": flow(body, f"{IMPORTS}from temporalio import workflow\n{own}"), **files})
    assert " ".join(sorted(set(codes(lint(tmp_path))))) == expected.replace("quiet", "")
