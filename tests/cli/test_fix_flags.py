import subprocess

import pytest

SAVED_AS = {
    "plain": lambda text: text.encode(),
    "crlf-bom": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "latin-1": lambda text: f"# coding: latin-1\n{text}".encode("latin-1"),
    "tabs-no-newline": lambda text: text.replace("    ", "\t").rstrip().encode(),
}


@pytest.fixture(params=SAVED_AS)
def pair(request, flow):
    """A file's bytes before and after its fix."""
    save = SAVED_AS[request.param]
    return [save(flow(f"return 'é', {it}.uuid4(), uuid.UUID(int=1)", "import uuid")) for it in ("uuid", "workflow")]


def test_fix_changes_only_the_hazard_and_only_once(cli, write, pair):
    path = write("order.py", pair[0])
    result = cli("--fix")
    assert (result.exit_code, path.read_bytes()) == (0, pair[1])
    assert result.stdout == "Fixed 1 finding in 1 file.\nChecked 1 workflow in 1 file: no findings left.\n"
    assert cli("--fix").stdout.startswith("Fixed 0 findings.")
    assert path.read_bytes() == pair[1]


@pytest.mark.parametrize("name", ["order.py", "dé jà\x1b/order.py"])
def test_diff_writes_nothing_and_git_applies_it(cli, write, pair, name):
    path = write(name, pair[0])
    result = cli("--diff", "--fix")
    assert (result.exit_code, path.read_bytes()) == (1, pair[0])
    assert "Would fix 1 finding in 1 file." in result.stderr and b"\x1b" not in result.stdout_bytes
    subprocess.run(["git", "-c", "core.autocrlf=false", "apply"], input=result.stdout_bytes, check=True)
    assert path.read_bytes() == pair[1]
    assert (cli("--diff").exit_code, cli("--diff").stdout) == (0, "")


def test_fix_on_standard_input_prints_the_source_and_spares_the_file(cli, write, pair):
    path = write("order.py", "on disk")
    for given in pair:
        result = cli("--fix", "--stdin-filename=order.py", "-", input=given)
        assert (result.exit_code, result.stdout_bytes) == (0, pair[1])
    assert path.read_text() == "on disk"


def test_excluded_standard_input_comes_back_unchanged(cli, flow):
    source = flow("return uuid.uuid4()")
    result = cli("--fix", "--force-exclude", "--stdin-filename=dist/order.py", input=source)
    assert (result.exit_code, result.stdout) == (0, source)


def test_unsafe_fixes_wait_for_their_flag(cli, write, flow):
    path = write("order.py", flow("time.sleep(1)\nreturn uuid.uuid4()"))
    assert "[*] 1 fixable with `--fix`.\n1 unsafe fix available" in cli().stdout
    assert "[*] 2 fixable with `--fix --unsafe-fixes`." in cli("--unsafe-fixes").stdout
    result = cli("--fix")
    assert result.exit_code == 1 and result.stdout.endswith("1 finding left.\n")
    assert "time.sleep(1)" in path.read_text()
    assert cli("--fix", "--unsafe-fixes").exit_code == 0
    assert "await workflow.sleep(1)" in path.read_text()


def test_a_helper_outside_the_paths_is_not_written(cli, with_helper):
    helper = with_helper.with_name("clock.py")
    before = helper.read_text()
    result = cli("--fix", "order.py")
    assert (result.exit_code, helper.read_text()) == (1, before)
    assert "[*]" not in result.stdout
    assert cli("--fix").exit_code == 0
    assert "workflow.now()" in helper.read_text()


def test_a_read_only_file_is_reported_and_the_rest_is_fixed(cli, write, flow):
    source = flow("return uuid.uuid4()")
    locked, free = write("locked.py", source), write("free.py", source)
    locked.chmod(0o444)
    result = cli("--fix")
    assert result.exit_code == 1
    assert result.stderr == "warning: locked.py is left as it is: it is read-only\n"
    assert "locked.py:8:16" in result.stdout and "Checked 2 workflows in 2 files: 1 finding left." in result.stdout
    assert locked.read_text() == source and "workflow.uuid4()" in free.read_text()


def test_add_ignore_leaves_only_new_hazards_to_fail(cli, codes, write, flow):
    path = write("order.py", flow("self.region = os.getenv('REGION')"))
    assert "+        # determinism: ignore[DET204]" in cli("--add-ignore", "--diff").stdout
    result = cli("--add-ignore")
    assert result.exit_code == 0 and result.stdout.startswith("Silenced 1 finding in 1 file.")
    path.write_text(path.read_text() + "        return time.time()\n")
    assert codes() == ["DET101"]


@pytest.mark.parametrize("flags", [["--fix"], ["--add-ignore"], ["--diff"]])
def test_a_link_out_of_the_given_paths_is_not_written_through(cli, write, flow, flags):
    source = flow("return uuid.uuid4()")
    target, own = write("project-b/order.py", source), write("project/own.py", source)
    own.with_name("order.py").symlink_to(target)
    assert "[*] 1 fixable" in cli("project").stdout
    result = cli(*flags, "project")
    assert (result.exit_code, target.read_text()) == (1, source)
    assert "project/order.py is left as it is: it links to a file outside the given paths" in result.stderr
    assert "1 finding in 1 file" in result.output and "2 workflows in 2 files: 1 finding left" in result.output


def test_a_link_that_is_named_stands_for_its_target(cli, write, flow, tmp_path):
    target = write("elsewhere/order.py", flow("return uuid.uuid4()"))
    (tmp_path / "link.py").symlink_to(target)
    assert cli("--fix", "link.py").exit_code == 0
    assert "workflow.uuid4()" in target.read_text()


def test_a_file_whose_name_is_not_text_is_fixed(cli, write, flow):
    path = write("caf\udce9.py", flow("return time.time()"))
    assert cli("--fix").exit_code == 0
    assert "workflow.now()" in path.read_text()
    assert '"./caf*.py"' in cli("ruff-config").stdout


def test_the_summary_tells_findings_from_the_places_to_change(cli, write, flow, with_helper):
    write("audit.py", flow("return stamp()", "from clock import stamp"))
    assert cli().stdout.splitlines()[-4:] == [
        "[*] 2 fixable with `--fix`: 2 findings that lead to 1 place.",
        "1 hazard by impact: 0 commands, 0 side-effect, 0 unknown, 1 data, 0 logs. The sandbox refuses 1.",
        "A hazard is one place to change. Each of the 2 places in workflows that lead to one is a finding.",
        "Checked 2 workflows in 3 files: 2 findings.",
    ]
