"""Neither the layout of the code nor the cache changes a result."""

import ast
import json
import random
import re
import shutil
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from fix_attempts import ATTEMPTS
from relayout import relaid
from support import FIXTURES, flow, lint, write

from determinism_lint.cli import main
from determinism_lint.syntax.masking import masked

sys.path.append(str(Path(__file__).parents[1] / "breaking"))
from edits import EDITS, module

FOLDERS = {path.name: path for path in [*sorted((FIXTURES / "findings").iterdir()), FIXTURES / "fix_rows"]}
TOKEN = re.compile(r"\w+|[<>+-]| ")
OPPOSITES = {"<": ">", ">": "<", "+": "-", "-": "+", " ": "-", "0": "1", "True": "False", "False": "True"}
TIMING = "start = time.time()\nawait workflow.sleep(1)\n"
PROGRAMS = {
    "endless loop": flow("end = time.time() + 5\nwhile True:\n    if time.time() > end:\n        break", "import time"),
    "else of a loop": flow(
        "end = time.time() + 5\nwhile time.time() < end:\n    pass\nelse:\n    await workflow.sleep(1)", "import time"
    ),
    "field over two lines": flow(
        TIMING + "return Span(took=time.time() - start)",
        "import time\nfrom pydantic import BaseModel, Field\n"
        "class Span(BaseModel):\n    took: float = Field(\n        default=1,\n    )",
    ),
    "setting read by a helper": flow(
        "return region()", "import os\ndef region() -> str:\n    return os.environ['REGION']"
    ),
    "file that is read in a block": flow("with open('a') as file:\n    alias = file.read()\nreturn alias"),
    "name in an f-string": flow(
        'names = []\nfor item in arg:\n    now = time.time()\n    names.append(f"{item} {now}")\n'
        'await workflow.execute_activity("store", names)',
        "import time",
    ),
}


def lay_out(name, root):
    """Writes a project, and returns the paths in it that are to be checked."""
    if name in FOLDERS:
        shutil.copytree(FOLDERS[name], root, dirs_exist_ok=True)
        write(root, {})
    else:
        write(root, {"flow.py": PROGRAMS[name]} if name in PROGRAMS else ATTEMPTS[name].files)
    return ATTEMPTS[name].paths if name in ATTEMPTS else ()


def verdicts(report):
    return [
        (each.path, each.row, each.code, each.impact, each.fix and each.fix.applicability, reasons(each.help))
        for each in report.findings
    ]


def reasons(help_text):
    return re.findall(r"(?:no fix|unsafe), because [^.]*", help_text)


@pytest.mark.parametrize("name", [*FOLDERS, *PROGRAMS, *ATTEMPTS])
def test_layout_changes_no_finding_and_no_grade(name, tmp_path):
    paths = lay_out(name, tmp_path)
    before = verdicts(lint(tmp_path, *paths))
    for path in tmp_path.rglob("*.py"):
        path.write_text(relaid(path.read_text(encoding="utf-8")), encoding="utf-8")
    assert verdicts(lint(tmp_path, *paths)) == before


@pytest.mark.parametrize("name", EDITS)
def test_layout_changes_no_verdict_on_an_edit(name, tmp_path, monkeypatch):
    edit = EDITS[name]
    old, new = (relaid(module(text, edit.sdk)).encode() for text in (edit.before, edit.after))
    for folder, text in (("old", old), ("new", new)):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "flow.py").write_bytes(text)
    monkeypatch.chdir(tmp_path / "new")
    done = CliRunner().invoke(main, ["breaking", "--against=../old", "--output-format=json", "--no-cache"])
    assert {each["code"] for each in json.loads(done.stdout)} == ({edit.code} if edit.code else set())


def with_one_token_changed(text, chance, prefers_strings):
    """Yields valid programs in a seeded order. A space counts as a token inside a string."""
    code, words = masked(text), sorted(set(re.findall(r"\w+", text)))
    tokens = [each for each in TOKEN.finditer(text, max(text.find("\nclass "), 0)) if code[each.start()] != " "]
    chance.shuffle(tokens)
    if prefers_strings:
        tokens.sort(key=lambda each: (code[each.start()] != "$", each[0].isalnum()))
    for token in tokens:
        changed = text[: token.start()] + (OPPOSITES.get(token[0]) or chance.choice(words)) + text[token.end() :]
        try:
            ast.parse(changed)
        except SyntaxError:
            continue
        yield changed


@pytest.mark.parametrize("name", [*FOLDERS, *PROGRAMS, *random.Random(3).sample(sorted(ATTEMPTS), 20)])
def test_the_cache_changes_nothing_after_a_change_of_one_token(name, tmp_path):
    paths, chance = lay_out(name, tmp_path), random.Random(name)
    files = sorted({Path(each.path) for each in lint(tmp_path, *paths, use_cache=True).findings}) or [
        max(tmp_path.rglob("*.py"), key=lambda path: path.stat().st_size)
    ]
    for prefers_strings in (True, False, False):
        path = chance.choice(files)
        changed = next(with_one_token_changed(path.read_text(encoding="utf-8"), chance, prefers_strings))
        path.write_text(changed, encoding="utf-8")
        assert lint(tmp_path, *paths, use_cache=True) == lint(tmp_path, *paths)


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (PROGRAMS["name in an f-string"], "{item} {now}", "{item}-{now}"),
        (
            flow(
                "end = time.time() + 5\nwhile time.time() < end:\n    await workflow.sleep(1)\nreturn 1", "import time"
            ),
            "await workflow.sleep(1)",
            "timer = workflow.sleep(1); await timer",
        ),
        (flow("began = time.time()\nreturn 1", "import time"), "return 1", "print(began)\n        return 1"),
    ],
    ids=["between the fields of an f-string", "a wait that starts before its await", "a logged value"],
)
def test_the_cache_notices_an_edit_that_leaves_the_other_operations_as_they_were(text, old, new, tmp_path):
    write(tmp_path, {"flow.py": text})
    before = lint(tmp_path, use_cache=True)
    write(tmp_path, {"flow.py": text.replace(old, new)})
    assert before != lint(tmp_path) == lint(tmp_path, use_cache=True)
