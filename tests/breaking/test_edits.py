"""What `breaking` says of each kind of edit."""

import pytest
from edits import AB, ABC, EDITS, module

from determinism_lint.descriptions import RULES

AGAINST = "--against=../old"


@pytest.mark.parametrize("name", EDITS)
def test_an_edit_gets_its_code(name, write, codes):
    edit = EDITS[name]
    write({"../old/flow.py": module(edit.before, edit.sdk), "flow.py": module(edit.after, edit.sdk)})
    assert codes(AGAINST) == ([edit.code] if edit.code else [])


@pytest.mark.parametrize("code", [code for code, rule in RULES.items() if rule.before])
def test_the_example_of_a_rule_gives_it_and_the_replacement_is_clean(code, write, codes):
    write({"../old/flow.py": RULES[code].before, "flow.py": RULES[code].example})
    assert codes(AGAINST) == [code]
    write({"flow.py": RULES[code].replacement})
    assert codes(AGAINST) == []


def test_a_finding_shows_the_edit_the_two_orders_and_the_way_out(write, breaking):
    write({"../old/flow.py": module("await a()\nawait c()", "mistral")})
    write({"flow.py": (text := module("await a()\nawait b()\nawait c()", "mistral"))})
    output = breaking(AGAINST).stdout
    assert f"flow.py:{text.splitlines().index('        await b()') + 1}:15" in output
    assert "  activity a | activity a\n" in output
    assert "> activity c | activity b\n" in output
    assert "temporalio.workflow.patched(" in output


def test_an_edit_to_a_helper_is_reported_in_its_file(write, findings):
    helper = "from temporalio import workflow\n\nasync def steps():\n{}    await workflow.execute_activity('a')\n"
    flow = module("from steps import steps\n---\nawait steps()")
    write({"../old/flow.py": flow, "../old/steps.py": helper.format("    await workflow.sleep(1)\n")})
    write({"flow.py": flow, "steps.py": helper.format("")})
    [finding] = findings(AGAINST)
    assert (finding["filename"].endswith("steps.py"), finding["location"]["row"]) == (True, 4)


@pytest.mark.parametrize(
    ("name", "sdk"),
    [
        *[(each, "temporal") for each in ("inserted", "removed", "swapped", "id", "wait added")],
        ("mistral task", "mistral"),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_unsafe_fix_gates_an_edit(name, sdk, line_end, write, breaking, tmp_path):
    edited = module(EDITS[name].after, sdk).replace("\n", line_end).encode()
    write({"../old/flow.py": module(EDITS[name].before, sdk), "flow.py": edited})
    assert breaking(AGAINST, "--fix").exit_code == 1
    assert ".patched(" in breaking(AGAINST, "--diff", "--unsafe-fixes").stdout
    assert (tmp_path / "work/flow.py").read_bytes() == edited
    assert breaking(AGAINST, "--fix", "--unsafe-fixes").exit_code == 0
    fixed = (tmp_path / "work/flow.py").read_bytes()
    assert fixed.count(b"\n") == fixed.count(line_end.encode())
    assert (b"import temporalio.workflow" in fixed) == (sdk == "mistral")
    # New runs, which have the marker, must do what the edit meant.
    marked = fixed.decode().replace("temporalio.workflow.patched", "bool").replace("workflow.patched(", "bool(")
    write({"../old/flow.py": edited, "flow.py": marked.replace('bool("', '("')})
    assert breaking(AGAINST).exit_code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (AB + "\nreturn x", "x = await do(c)\n" + AB + "\nreturn x"),
        ("async def gone(): ...\n---\nawait do(gone)\n" + AB, AB),
        (ABC, "await do(a); await do(d)\nawait do(b)\nawait do(c)"),
    ],
    ids=["a later statement needs its variable", "the old statement's name is gone", "it shares its line"],
)
def test_no_fix_is_offered_that_would_break_the_code(before, after, write, findings):
    write({"../old/flow.py": module(before), "flow.py": module(after)})
    assert [each["fix"] for each in findings(AGAINST)] == [None]


@pytest.mark.parametrize("stale", [module(AB), "# Moved.\n" + module(AB)], ids=["unchanged", "changed"])
def test_a_new_class_with_the_name_of_a_workflow_is_compared_with_it(stale, write, findings):
    write({"../old/flow.py": module(AB), "flow.py": stale, "orders.py": module(AB)})
    assert findings(AGAINST) == []
    write({"orders.py": module(AB).replace("do(a)", "do(c)")})
    assert [(each["code"], each["filename"].endswith("orders.py")) for each in findings(AGAINST)] == [("DET501", True)]


def test_a_half_staged_rename_is_compared(commit, write, git, codes):
    commit({"flow.py": module(AB)})
    write({"flow.py": None, "orders.py": module(AB).replace("do(a)", "do(c)")})
    git("add", "orders.py")
    assert codes("--pre-commit") == ["DET501"]


@pytest.mark.parametrize(
    "others",
    [{"second.py": module(AB)}, {"pyproject.toml": "", "new/pyproject.toml": ""}],
    ids=["the name was already shared", "it is in another project"],
)
def test_a_new_class_may_reuse_a_name_that_identifies_no_single_workflow(others, write, codes):
    for name, text in {"flow.py": module(AB), **others}.items():
        write({name: text, f"../old/{name}": text})
    write({"new/orders.py": module(AB).replace("do(a)", "do(c)")})
    assert codes(AGAINST) == []


LONG = "x" * 300
CHILD = "await workflow.execute_child_workflow(Child.run, id={})\nawait do(b)"


@pytest.mark.parametrize(
    ("text", "old", "new"),
    [
        (CHILD, "f'x-{n}-y'", "(f'x-'  # it's {the} lead\n    f'{(n)}' \"-y\")"),
        (CHILD, f"'{LONG}'", f'"{LONG}"'),
        ("if str(n)[{}] == 'x':\n    await do(a)\nawait do(b)", "1::2", "(1) : :  # odd: yes\n    2"),
    ],
    ids=["an f-string", "a long string", "a slice"],
)
def test_comments_and_layout_change_no_value(text, old, new, write, codes):
    write({"../old/flow.py": module(text.format(old)), "flow.py": module(text.format(new))})
    assert codes(AGAINST) == []


@pytest.mark.parametrize(("old", "new"), [("1:", ":1"), (":1", "::1")])
def test_the_place_of_a_bound_in_a_slice_counts(old, new, write, codes):
    text = "if str(n)[{}] == 'x':\n    await do(a)\nawait do(b)"
    write({"../old/flow.py": module(text.format(old)), "flow.py": module(text.format(new))})
    assert codes(AGAINST) == ["DET508"]


def test_a_fix_gates_no_statement_whose_layout_alone_has_changed(write, findings):
    before = "if n:\n    await do(a)\n    await do(b)\nelse:\n    pass\nawait do(d)"
    after = "if (n):  # Any.\n    await do((a))\n    await do(c)\n    await do(b)\nelse:\n    pass\nawait do(d,)"
    write({"../old/flow.py": module(before), "flow.py": module(after)})
    [finding] = findings(AGAINST)
    [edit] = finding["fix"]["edits"]
    assert edit["content"].split() == ["if", 'workflow.patched("run-c"):', "await", "do(c)"]
