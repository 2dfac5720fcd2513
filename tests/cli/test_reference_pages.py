import re
import runpy
from pathlib import Path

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
    write("pyproject.toml", example("toml", 0))
    write("silenced.py", flow(example("python", 0) + example("python", 1) + "return region, started"))
    write("tests/order.py", flow("return os.getenv('A'), time.time()"))
    assert codes() == ["DET101"]


def test_the_python_example_works(capsys, tmp_path, write, flow):
    write("examples/shop/order.py", flow("return time.time()"))
    exec(example("python", 2))
    assert f"{tmp_path / 'examples/shop/order.py'} 8 DET101 " in capsys.readouterr().out
