"""What only a real process shows: pipes, signals, terminals and imports."""

import os
import pty
import re
import resource
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

COMMAND = [sys.executable, "-m", "determinism_lint"]


def on_terminal(command, **environment):
    ours, theirs = pty.openpty()
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"} | environment):
        os.close(theirs)
        output = b""
        # Linux ends a terminal's output with an error.
        with suppress(OSError):
            while chunk := os.read(ours, 65536):
                output += chunk
    os.close(ours)
    return output.decode()


def patched(statement, *arguments):
    return [sys.executable, "-c", f"{statement}\nfrom determinism_lint.cli import main\nmain()", *arguments]


def test_a_closed_pipe_ends_quietly(with_helper):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(COMMAND, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [[], ["--diff"], ["--output-format=json"], ["rule", "DET101"], ["--version"]])
def test_a_full_output_is_named(with_helper, arguments):
    with open("/dev/full", "wb") as full:
        result = subprocess.run([*COMMAND, *arguments], stdout=full, stderr=subprocess.PIPE, text=True)
        assert (result.returncode, result.stderr) == (2, "error: cannot write the output: No space left on device\n")
        assert subprocess.run([*COMMAND, *arguments], stdout=full, stderr=full).returncode == 2


def test_a_closed_output_leaves_the_exit_code(with_helper):
    result = subprocess.run(COMMAND, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    assert (result.returncode, result.stderr) == (1, b"")


@pytest.fixture
def two_large_files(write, flow):
    """They are enough work for a second process."""
    for name in ("a.py", "b.py"):
        write(name, flow("return time.time()") + "# padding\n" * 7000)


def test_a_cap_on_the_address_space_is_no_obstacle(two_large_files):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (200 * 2**20,) * 2)

    result = subprocess.run(COMMAND, capture_output=True, text=True, preexec_fn=cap)
    assert (result.stdout.count("DET101"), result.stderr) == (2, "")


def test_a_lack_of_memory_is_named_and_not_remembered(with_helper):
    starved = """
from determinism_lint.syntax import parsing
parsing.summarise_statements = lambda _: bytearray(2**62)"""
    result = subprocess.run(patched(starved), capture_output=True, text=True)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert result.stderr.startswith("error: out of memory")
    assert b"DET101" in subprocess.run(COMMAND, capture_output=True).stdout


def test_no_semaphore_is_needed(two_large_files):
    # A read-only /dev/shm has this effect.
    read_only = """
import _multiprocessing, os
import multiprocessing.synchronize
def refuse(*_):
    raise OSError(30, "Read-only file system")
_multiprocessing.SemLock = refuse
os.sched_getaffinity = lambda _: {0, 1}"""
    result = subprocess.run(patched(read_only), capture_output=True, text=True)
    assert (result.stdout.count("DET101"), result.stderr) == (2, "")


def test_pyyaml_needs_no_c_extension(with_helper):
    without = "import sys; sys.modules['yaml._yaml'] = None"
    assert b"DET101" in subprocess.run(patched(without), capture_output=True).stdout
    assert b"DET902" in subprocess.run(patched(without, "rule"), capture_output=True).stdout


def test_the_version_is_the_newest_in_the_changelog():
    changelog = (Path(__file__).parents[2] / "CHANGELOG.md").read_text(encoding="utf-8")
    newest = re.search(r"^## (.+)", changelog, re.MULTILINE)[1]
    assert subprocess.run([*COMMAND, "--version"], capture_output=True, text=True).stdout.split()[-1] == newest


def test_ctrl_c_ends_quietly(write):
    # A shell's background job starts with the signal ignored.
    command = patched("import signal; signal.signal(signal.SIGINT, signal.default_int_handler)", "-")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        # More than a pipe holds, so the command is reading by the time this returns.
        process.stdin.write(b"\n" * 2_000_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        _, errors = process.communicate()
    assert (process.returncode, errors) == (130, b"")


def test_colour_is_for_terminals(with_helper):
    assert "\x1b[31m" in on_terminal(COMMAND)
    assert "\x1b[31m" not in on_terminal(COMMAND, NO_COLOR="1")
    assert b"\x1b" not in subprocess.run(COMMAND, capture_output=True).stdout


def test_a_diff_on_a_terminal_spells_out_escapes(write, flow):
    write("order.py", flow("return uuid.uuid4(), '\x1b[2J'"))
    output = on_terminal([*COMMAND, "--diff"])
    assert "\\x1b[2J" in output and "\x1b[2J" not in output


@pytest.mark.parametrize("flags", [[], ["--fix"], ["--add-ignore"]])
def test_the_progress_bar_is_for_terminals(with_helper, flags):
    command = patched("from determinism_lint.cli import terminal; terminal._QUIET_SECONDS = 0", "--no-cache", *flags)
    assert "Checking" in on_terminal(command)
    assert subprocess.run(command, capture_output=True).stderr == b""


def test_an_ascii_terminal_gets_escapes(write, flow):
    write("é.py", flow("return time.time(), '日本'"))
    result = subprocess.run(COMMAND, capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, result.stderr) == (1, b"")
    assert b"\\xe9.py:8:16" in result.stdout


def test_a_warm_run_loads_no_heavy_library(with_helper):
    for path in with_helper.parent.iterdir():
        os.utime(path, (1e9, 1e9))
    subprocess.run(COMMAND, capture_output=True)
    result = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:]], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "DET101" in result.stdout and "click" in loaded
    assert not loaded & {"libcst", "rich", "yaml", "pygls", "asyncio", "determinism_runtime"}


def test_the_server_names_its_missing_extra(write):
    result = subprocess.run(
        patched("import sys; sys.modules['pygls'] = None", "server"), capture_output=True, text=True
    )
    assert result.returncode == 2
    assert "needs the `lsp` extra" in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_signal_during_a_rewrite_leaves_every_file_as_it_was(write, flow, number):
    source = flow("return uuid.uuid4()")
    paths = [write(name, source) for name in ("a.py", "b.py", "c.py")]
    # From the second file on, and so during the undoing too, it arrives while a temporary file exists.
    interrupt = f"""
import itertools, os, signal
signal.signal(signal.SIGHUP, signal.SIG_DFL), signal.signal(signal.SIGINT, signal.default_int_handler)
calls = itertools.count()
os.fsync = lambda _: next(calls) and os.kill(os.getpid(), {int(number)})"""
    result = subprocess.run(patched(interrupt, "--fix", "--no-cache"), capture_output=True)
    assert (result.returncode, result.stderr) == (130 if number == signal.SIGINT else -number, b"")
    assert [path.read_text() for path in paths] == [source] * 3
    assert sorted(os.listdir()) == ["a.py", "b.py", "c.py"]


@pytest.mark.skipif(sys.platform != "linux", reason="workers are used on Linux only")
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_workers_end_with_the_run(two_large_files, number):
    stall = """
import os, signal, time
from determinism_lint.pipeline import one_file
signal.signal(signal.SIGHUP, signal.SIG_DFL)
os.sched_getaffinity = lambda _: {0, 1}
one_file.Analyser.analyse = lambda *_: (os.write(1, b"."), time.sleep(600))"""
    with subprocess.Popen(patched(stall), stdout=subprocess.PIPE, start_new_session=True) as process:
        try:
            assert process.stdout.read(2) == b".."
            process.send_signal(number)
            assert process.communicate(timeout=20)[0] == b""
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
