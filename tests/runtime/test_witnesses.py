"""Each rule is held against a replay: the linter and the checker must agree, and neither asks the other."""

import ast

import pytest
from runtime_support import (
    ROOT,
    WITNESS_CODES,
    counting_server,
    lay_witness,
    reference_verdict,
    stock_shop,
    write_workflow,
)

import determinism_lint

FORMS = ["faulty", "fixed"]


def test_every_rule_about_workflows_has_a_witness():
    from determinism_lint.descriptions import RULES

    assert sorted(code for code in RULES if not code.startswith(("DET5", "DET9"))) == WITNESS_CODES


@pytest.mark.parametrize("sdk", ["mistral", "temporal"])
@pytest.mark.parametrize("code", WITNESS_CODES)
def test_linter_reports_the_witness_and_not_its_fixed_form(code, sdk, tmp_path):
    faulty, fixed = (lay_witness(code, form, sdk, tmp_path) for form in FORMS)
    findings = determinism_lint.check([faulty.path]).findings
    assert {(finding.code, finding.row) for finding in findings} == {(code, faulty.row)}
    assert not determinism_lint.check([fixed.path]).findings


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("code", WITNESS_CODES)
def test_checker_faults_the_witness_and_not_its_fixed_form(code, form, tmp_path, monkeypatch):
    monkeypatch.chdir(stock_shop(tmp_path, 1))
    with counting_server() as (url, _):
        witness = lay_witness(code, form, "mistral", tmp_path, url)
        assert reference_verdict(witness.path, scenario=witness.scenario, run_activities=True) == witness.verdict


def test_runtime_imports_nothing_from_the_linter():
    imported = set()
    for path in (ROOT / "src/runtime").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", None) or alias.name for alias in node.names}
    assert "determinism_runtime.events" in imported
    assert not {name for name in imported if name.startswith("determinism_lint")}


# `effect` outranks the other verdicts, so it does not tell whether a command changed as well.
IMPACTS = {
    "diverged": {"commands"},
    "failing": {"commands"},
    "effect": {"commands", "side-effect"},
    "drifted": {"data"},
    "deterministic": {"logs"},
}


@pytest.mark.parametrize("sdk", ["mistral", "temporal"])
@pytest.mark.parametrize("code", WITNESS_CODES)
def test_the_impact_of_a_witness_fits_its_verdict(code, sdk, tmp_path):
    witness = lay_witness(code, "faulty", sdk, tmp_path)
    assert {finding.impact for finding in determinism_lint.check([witness.path]).findings} <= IMPACTS[witness.verdict]


@pytest.mark.parametrize("source", ["uuid.uuid4().int", "random.getrandbits(64)", "time.time_ns() // 1000"])
@pytest.mark.parametrize(
    ("use", "verdict"),
    [
        ("for bit in format(value, 'b'):\n    await (record() if bit == '1' else workflow.sleep(1))", "diverged"),
        ("await record(value)", "drifted"),
        ("return value", "drifted"),
        ("print(value)\nawait record()", "deterministic"),
    ],
)
def test_the_impact_of_a_value_is_what_its_replay_shows(source, use, verdict, tmp_path):
    path = write_workflow(tmp_path, f"value = {source}\n{use}", top="import random, time, uuid")
    assert reference_verdict(path) == verdict
    assert {finding.impact for finding in determinism_lint.check([path]).findings} == IMPACTS[verdict]
