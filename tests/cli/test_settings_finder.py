import msgspec
import pytest

from determinism_lint.descriptions import RULES
from determinism_lint.errors import UsageError
from determinism_lint.project.settings import SettingsFinder
from determinism_lint.project.settings_file import WrittenSettings

ALL = set(RULES)
CLOCK_FAMILY = {code for code in RULES if code.startswith("DET1")}


@pytest.fixture
def configure(write):
    return lambda text, name="pyproject.toml": write(name, f"[tool.determinism-lint]\n{text}\n")


@pytest.fixture
def enabled(tmp_path):
    def enabled(name="a.py", **overrides):
        path = str(tmp_path / name)
        return SettingsFinder(WrittenSettings(**overrides)).for_path(path).codes_for(path)

    return enabled


def test_every_rule_is_on_without_settings(write, tmp_path, enabled):
    assert enabled() == ALL
    assert SettingsFinder().for_path(str(tmp_path / "deep/a.py")).root == str(tmp_path)


@pytest.mark.parametrize(
    ("text", "overrides", "expected"),
    [
        ('select = ["DET1"]', {}, CLOCK_FAMILY),
        ("select = []", {}, set()),
        ('select = ["ALL"]\nignore = ["DET1"]', {}, ALL - CLOCK_FAMILY),
        ('select = ["DET101"]\nignore = ["DET1"]', {}, {"DET101"}),
        ('select = ["DET101"]\nignore = ["DET101"]', {}, set()),
        ('select = ["DET101"]\nextend-select = ["DET204"]', {}, {"DET101", "DET204"}),
        ('ignore = ["DET101"]', {"select": ("DET1",)}, CLOCK_FAMILY),
        ('ignore = ["DET101"]', {"extend_select": ("DET101",)}, ALL),
        ('select = ["DET101", "DET204"]', {"ignore": ("DET1",)}, {"DET204"}),
    ],
)
def test_selection_means_what_it_does_in_ruff(configure, enabled, text, overrides, expected):
    configure(text)
    assert enabled(**overrides) == expected


@pytest.mark.parametrize(
    ("pattern", "ignored", "checked"),
    [
        ("legacy.py", "deep/legacy.py", "deep/not_legacy.py"),
        ("tests/*", "tests/unit/a.py", "src/tests/a.py"),
        ("**/tests/**", "tests/a.py", "contests/a.py"),
        ("./a.py", "a.py", "deep/a.py"),
        ("{old,older}/*.py", "older/a.py", "oldest/a.py"),
        ("v[0-9].py", "v1.py", "vx.py"),
        ("!src/**", "scripts/a.py", "src/a.py"),
    ],
)
def test_per_file_ignores(configure, enabled, pattern, ignored, checked):
    # The folder's own name must not be read as a pattern.
    configure(f'per-file-ignores = {{ "{pattern}" = ["DET1"] }}', "[x]{y/pyproject.toml")
    assert enabled(f"[x]{{y/{ignored}") == ALL - CLOCK_FAMILY
    assert enabled(f"[x]{{y/{checked}") == ALL


def test_the_nearest_file_with_the_table_wins(write, configure, enabled):
    configure('select = ["DET101"]')
    configure('select = ["DET102"]', "own/pyproject.toml")
    write("plain/pyproject.toml", '[project]\ndependencies = ["determinism-lint"]\n')
    write("template/pyproject.toml", "{% not toml %}")
    assert enabled("own/pkg/a.py") == {"DET102"}
    assert enabled("plain/a.py") == enabled("template/a.py") == {"DET101"}


def test_paths_start_at_the_settings_file(write, configure, tmp_path):
    write("app/packages/one/src/a.py")
    configure('src = [".", "packages/*/src"]\ncatalogs = ["../bans.yaml"]', "app/pyproject.toml")
    settings = SettingsFinder().for_path(str(tmp_path / "app/a.py"))
    assert settings.root == str(tmp_path / "app")
    assert settings.src == (str(tmp_path / "app"), str(tmp_path / "app/packages/one/src"))
    assert settings.catalogs == (str(tmp_path / "bans.yaml"),)


def test_config_and_isolated_replace_the_search(write, configure, tmp_path):
    configure('select = ["DET101"]')
    write("lint.toml", 'select = ["DET204"]')
    path = str(tmp_path / "a.py")
    assert SettingsFinder(config="lint.toml").for_path(path).codes_for(path) == {"DET204"}
    assert SettingsFinder(isolated=True).for_path(path).codes_for(path) == ALL


def test_equal_settings_encode_equally(configure, tmp_path):
    def load(text):
        configure(text)
        return SettingsFinder().for_path(str(tmp_path / "a.py"))

    first, second = load('ignore = ["DET1", "DET2"]'), load('ignore = ["DET2", "DET1"]')
    assert hash(first) == hash(second)
    assert msgspec.msgpack.encode(first) == msgspec.msgpack.encode(second) != msgspec.msgpack.encode(load(""))


def test_a_file_saved_on_windows(write, enabled):
    write("pyproject.toml", '\ufeff[tool.determinism-lint]\r\nselect = ["DET101"]\r\n')
    assert enabled() == {"DET101"}


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("extend_select = []", "unknown setting `extend_select`; did you mean `extend-select`"),
        ('select = ["DET999"]', "unknown rule code `DET999`"),
        ('ignore = ["D"]', "unknown rule code `D`"),
        ('per-file-ignores = { "a.py" = ["E501"] }', "unknown rule code `E501`"),
        ('select = "DET101"', "wrong type for `select`: Expected `array`, got `str`"),
        ("src = [1]", "wrong type for `src[0]`"),
        ('src = ["nowhere"]', "`src` names `nowhere`"),
        ('exclude = ["{a,b"]', "unclosed `{`"),
        ("select = [", "not valid TOML"),
        ("[tool.determinism_lint]", "not [tool.determinism_lint]"),
    ],
)
def test_a_bad_setting_is_named(configure, enabled, text, complaint):
    path = configure(text)
    with pytest.raises(UsageError) as caught:
        enabled()
    assert str(caught.value).startswith(f"{path}: ")
    assert complaint in str(caught.value)


def test_utf16_is_refused_not_skipped(write, enabled):
    write("pyproject.toml", "[tool.determinism-lint]\n".encode("utf-16"))
    with pytest.raises(UsageError, match="not UTF-8"):
        enabled()
