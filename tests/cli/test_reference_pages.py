import json
import os
import re
import runpy
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

from determinism_lint.cli.check import check
from determinism_lint.project.settings_file import WrittenSettings

ROOT = Path(__file__).parents[2]
SETTINGS_PAGE = (ROOT / "docs/settings.md").read_text(encoding="utf-8")


def example(language, index):
    return re.findall(rf"```{language}\n(.*?)```", SETTINGS_PAGE, re.DOTALL)[index]


def test_the_rules_page_is_current():
    script = runpy.run_path(str(ROOT / "scripts/write_rules_page.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["render"](), "run scripts/write_rules_page.py"


def test_every_flag_and_setting_is_documented():
    flags = [flag for parameter in check.params for flag in parameter.opts if flag.startswith("--")]
    names = [*flags, *WrittenSettings.__struct_encode_fields__]
    assert [name for name in names if not re.search(rf"`{name}[` ]", SETTINGS_PAGE)] == []


def test_the_example_settings_and_comments_work(codes, write, flow):
    write("pyproject.toml", example("toml", -1))
    write("silenced.py", flow(example("python", 0) + example("python", 1) + "return region, started"))
    write("tests/order.py", flow("return os.getenv('A'), time.time()"))
    assert codes() == ["DET101"]


def test_the_python_example_works(capsys, tmp_path, write, flow):
    write("examples/orders/order.py", flow("return time.time()"))
    exec(example("python", 2))
    assert f"{tmp_path / 'examples/orders/order.py'} 8 DET101 " in capsys.readouterr().out


@pytest.mark.parametrize("heading", ["Five minutes with a Temporal project", "With Mistral Workflows"])
def test_the_readme_shows_real_output(heading, tmp_path):
    section = (ROOT / "README.md").read_text(encoding="utf-8").split(f"## {heading}\n")[1].split("\n## ")[0]
    lines = "".join(re.findall(r"```console\n(.*?)```", section, re.DOTALL)).splitlines()
    script = "\n".join(line.removeprefix("$ ") for line in lines if line.startswith("$ "))
    shown = [line for line in lines if not line.startswith("$ ")]
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    environment = os.environ | {"TMPDIR": str(tmp_path), "PATH": path, "NO_COLOR": "1"}
    done = subprocess.run(["bash", "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert shown
    assert (done.stdout.splitlines(), done.stderr) == (shown, "")


def test_the_settings_page_quotes_a_real_report(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    shutil.copytree(ROOT / "examples/orders", tmp_path, dirs_exist_ok=True)
    first_entry, summary = example("text", 0).split("[...]\n")
    report = cli().stdout
    assert report.startswith(first_entry)
    assert report.endswith(summary)


def test_the_analysis_page_marks_the_line_that_is_reported(cli, write):
    page = (ROOT / "docs/analysis.md").read_text(encoding="utf-8")
    source = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1]
    write("reminder.py", source)
    (finding,) = json.loads(cli("--output-format=json").stdout)
    assert "# Reported" in source.splitlines()[finding["trace"][-1]["location"]["row"] - 1]
