"""What only a real process shows: pipes, signals, terminals and imports."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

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
    assert not loaded & {"libcst.native", "rich", "yaml", "pygls", "asyncio", "determinism_runtime"}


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
def test_workers_end_with_the_run(write, flow, number):
    for name in ("a.py", "b.py"):
        write(name, flow("pass") + "# padding\n" * 7000)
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
