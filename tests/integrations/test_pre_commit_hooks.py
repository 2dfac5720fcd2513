import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
# A run of these tests from a git hook must not reach the repository around it.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


def git(folder, *arguments):
    settings = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *settings, *arguments], cwd=folder, env=ENVIRONMENT, text=True).strip()


def commit_all(folder):
    git(folder, "init", "-q")
    git(folder, "add", ".")
    git(folder, "commit", "-qm", "All", "--no-verify")
    return git(folder, "rev-parse", "HEAD")


def test_the_hooks(tool, store, tmp_path):
    """One test, because pre-commit takes a while to install the hooks."""
    hooks = tmp_path / "hooks"
    shutil.copytree(ROOT / "src", hooks / "src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in (".pre-commit-hooks.yaml", "pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, hooks)
    (store / ".pre-commit-config.yaml").write_text(
        f"repos:\n- repo: {hooks}\n  rev: '{commit_all(hooks)}'\n"
        "  hooks:\n  - id: determinism-lint-breaking\n  - id: determinism-lint-fix\n  - id: determinism-lint\n"
    )
    order, pricing, other = store / "order.py", store / "pricing.py", store / "other.py"
    faulty_order, faulty_pricing = order.read_text(), pricing.read_text()
    other.write_text(faulty_order)
    pricing.write_text("def price():\n    return 1\n")
    commit_all(store)

    def run(*arguments):
        result = tool("pre_commit", "run", *arguments, env=ENVIRONMENT | {"PRE_COMMIT_HOME": str(tmp_path / "home")})
        return result.returncode, result.stdout

    def run_on_staged(hook):
        git(store, "add", ".")
        return run(hook)

    assert run_on_staged("determinism-lint-breaking")[0] == 0
    order.write_text(faulty_order.replace("class Order", "class Purchase"))
    code, output = run_on_staged("determinism-lint-breaking")
    assert code == 1 and "DET505" in output, output

    order.write_text(faulty_order + "# edited\n")
    code, output = run_on_staged("determinism-lint-fix")
    assert code == 1 and "files were modified by this hook" in output, output
    assert "workflow.uuid4()" in order.read_text()
    assert other.read_text() == faulty_order

    commit_all(store)
    pricing.unlink()
    code, output = run_on_staged("determinism-lint")
    assert code == 1 and "other.py:12:20" in output, "a commit that only deletes is checked too"

    other.unlink()
    pricing.write_text("def price():\n    return 2\n")
    assert run_on_staged("determinism-lint")[0] == 0

    commit_all(store)
    pricing.write_text(faulty_pricing)
    code, output = run_on_staged("determinism-lint")
    assert code == 1 and "DET204" in output and "order.py" in output
    assert git(store, "status", "--short") == "M  pricing.py", "the cache stays out of git"
    assert run("--hook-stage=post-checkout") == run("--hook-stage=post-commit") == (0, "")

    pricing.write_text("def price():\n    return 3\n")
    (store / ".gitignore").write_text("lib/\n")
    commit_all(store)
    (store / "scratch.py").write_text(faulty_order)
    assert run("determinism-lint")[0] == 0, "an untracked file is no part of the commit"

    (store / "lib").mkdir()
    (store / "scratch.py").rename(store / "lib/kept.py")
    git(store, "add", "--force", "lib/kept.py")
    code, output = run("determinism-lint")
    assert code == 1 and "lib/kept.py:12:20" in output, "git does not ignore a tracked file"

    config = store / ".pre-commit-config.yaml"
    plain = config.read_text()
    for filter_ in ("exclude: ^lib/\n", "    exclude: kept\n", "files: ^order\n"):
        config.write_text(plain + filter_)
        assert run_on_staged("determinism-lint")[0] == 0, filter_

    (store / "lib/kept.py").write_text(faulty_order.replace("defn", "defn(sandboxed=False)"))
    config.write_text(plain)
    assert run_on_staged("determinism-lint")[0] == 1
    config.write_text(plain + "    args: [--min-impact=side-effect]\n")
    assert run_on_staged("determinism-lint")[0] == 0, "the ID reaches no command"


def test_the_hooks_flag_needs_a_repository(tool, store):
    result = tool("determinism_lint", "--pre-commit", env=ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(store.parent)})
    assert result.returncode == 2 and "needs a git repository" in result.stderr
