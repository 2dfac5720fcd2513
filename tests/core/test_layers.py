"""Imports run one way through the layers of docs/architecture.md."""

import ast
import graphlib
import re
from collections import Counter, defaultdict
from pathlib import Path

import pytest

import determinism_lint
import determinism_replay
import determinism_runtime

LINTER = Path(determinism_lint.__file__).parent
LAYERS = [
    "descriptions",
    "syntax",
    "catalog",
    "project",
    "ir",
    "resolve",
    "flow",
    "rules",
    "fixes",
    "pipeline",
    "breaking",
    "checker",
    "reports",
    "integrations",
    "cli",
]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def imports_under(folder):
    paths = folder.rglob("*.py") if folder.is_dir() else [folder.with_suffix(".py")]
    return {name for path in paths for name in imported(path)}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_from_those_below_it(layer):
    names = imports_under(LINTER / layer)
    above = tuple(f"determinism_lint.{each}" for each in LAYERS[LAYERS.index(layer) + 1 :])
    assert sorted(name for name in names if name.startswith(above)) == []
    assert any(name.startswith("libcst") for name in names) == (layer == "syntax")


def test_the_runtime_stands_alone():
    paths = Path(determinism_runtime.__file__).parent.rglob("*.py")
    users = [path.name for path in paths if any(name.startswith("determinism_replay") for name in imported(path))]
    assert users == ["testing.py"]


@pytest.mark.parametrize("package", [determinism_runtime, determinism_replay])
def test_the_ground_truth_knows_nothing_of_the_linter(package):
    names = imports_under(Path(package.__file__).parent)
    assert "asyncio" in names
    assert [name for name in names if name.startswith("determinism_lint")] == []


def test_no_module_is_in_an_import_cycle():
    paths = {".".join(path.relative_to(LINTER.parent).with_suffix("").parts): path for path in LINTER.rglob("*.py")}

    def modules_in(path):
        return {
            next((each for each in (name, name.rpartition(".")[0]) if each in paths), None) for name in imported(path)
        }

    order = list(graphlib.TopologicalSorter({name: modules_in(path) for name, path in paths.items()}).static_order())
    assert order.index("determinism_lint.resolve.domain.abstract_values") < order.index(
        "determinism_lint.resolve.python.calls"
    )


def source_files():
    folders = [Path(package.__file__).parent for package in (determinism_lint, determinism_runtime, determinism_replay)]
    return [path for folder in folders for path in folder.rglob("*.py")]


def type_names(path):
    """Yields the public classes and type aliases of a module."""
    for node in ast.parse(path.read_text(encoding="utf-8")).body:
        if isinstance(node, ast.ClassDef) and not node.name.startswith("_"):
            yield node.name
        elif isinstance(node, ast.Assign) and "TypeVar" not in ast.unparse(node.value):
            yield from re.findall(r"^[A-Z][a-z]\w*$", ast.unparse(node.targets[0]))


def test_each_type_name_has_one_meaning():
    homes = defaultdict(set)
    for path in source_files():
        for name in type_names(path):
            homes[name].add(f"{path.parent.name}/{path.name}")
    # The graph may name an operation after the syntax that it stands for.
    allowed = [{"syntax/nodes.py", "ir/model.py"}, {"syntax/nodes.py", "ir/views.py"}]
    assert {name: files for name, files in homes.items() if len(files) > 1 and files not in allowed} == {}


def test_no_folder_holds_more_than_twenty_modules():
    assert max(Counter(path.parent for path in source_files()).values()) <= 20


def attributes_used(path):
    return {node.attr for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Attribute)}


def files_using(attributes, *patterns):
    paths = [path for pattern in patterns for path in LINTER.glob(pattern)]
    assert len(paths) > 30
    return sorted(path.relative_to(LINTER).as_posix() for path in paths if attributes & attributes_used(path))


def test_rules_and_fixes_know_no_layout_of_an_operation():
    assert files_using({"inputs", "number", "labels"}, "rules/**/*.py", "fixes/**/*.py") == []


def test_source_text_is_only_parsed_or_quoted():
    judging = ["resolve/**/*.py", "flow/*.py", "rules/**/*.py", "fixes/clock/*.py", "fixes/activity/reach.py"]
    judging += ["fixes/gathering.py", "fixes/draws.py", "fixes/refusals.py", "breaking/symbolic/*.py"]
    reasons = {
        "breaking/symbolic/calls.py": "It makes a term for a string, with `terms.text`.",
        "breaking/symbolic/sources.py": "It hands text to the parser.",
        "breaking/symbolic/values.py": "It hands literals to the parser.",
        "resolve/search.py": "It chooses what to parse.",
        "rules/hazard.py": "It quotes code in a message.",
        "rules/impact/circumstances.py": "It quotes the id of a patch.",
        "rules/suppressions.py": "It reads the comments that silence a finding.",
    }
    assert files_using({"text"}, *judging) == sorted(reasons)


@pytest.mark.parametrize("layer", LAYERS[: LAYERS.index("rules")])
def test_no_code_of_a_rule_is_written_below_the_rules(layer):
    texts = {path.name: path.read_text(encoding="utf-8") for path in (LINTER / layer).rglob("*.py")}
    assert texts
    assert [name for name, text in texts.items() if re.search(r"DET\d", text)] == []
