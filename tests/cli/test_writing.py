import errno
import os

import pytest

from determinism_lint.findings import Change
from determinism_lint.fixes.writing import write_all
from determinism_lint.source import decode


def renaming(path, new="new"):
    before = decode(path.read_bytes())[0]
    return Change(path=str(path), before=before, after=before.replace("old", new), fixed=())


@pytest.mark.parametrize(
    "data",
    [
        b"old = 1\r\nx = 2\r\n",
        b"\xef\xbb\xbfold = '\xc3\xa9'\n",
        b"# coding: latin-1\nold = '\xe9'\n",
        b"if x:\r\n\told = 1\n\x0c\ry = 2",
    ],
    ids=["crlf", "bom", "latin-1", "mixed"],
)
def test_every_other_byte_stays(write, data):
    path = write("a.py", data)
    assert write_all([renaming(path)]) == {}
    assert path.read_bytes() == data.replace(b"old", b"new")
    assert os.listdir() == ["a.py"]


def test_mode_owner_and_symlink_stay_and_the_time_moves(write, tmp_path):
    path = write("real/a.py", "old")
    path.chmod(0o751)
    os.utime(path, (0, 0))
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    link = tmp_path / "link.py"
    link.symlink_to(path)
    assert write_all([renaming(link)]) == {}
    after = path.stat()
    assert link.is_symlink() and path.read_text() == "new"
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)
    assert after.st_mtime > 0


def test_hard_links_stay_joined(write, tmp_path):
    path, twin = write("a.py", "old = 1"), tmp_path / "b.py"
    twin.hardlink_to(path)
    assert write_all([renaming(path, "n"), renaming(twin, "n")]) == {}
    assert twin.read_text() == "n = 1" and twin.samefile(path)


@pytest.mark.parametrize(
    ("interfere", "reason"),
    [
        (lambda path: path.chmod(0o444), "it is read-only"),
        (lambda path: path.parent.chmod(0o555), "its folder is read-only"),
        (lambda path: path.write_text("old # edited"), "it changed during the run"),
        (lambda path: path.write_bytes(b"old\n\n\xff"), "it changed during the run"),
    ],
)
def test_one_refusal_stops_every_write(write, interfere, reason):
    first, second = write("a.py", "old"), write("sub/b.py", "old")
    changes = [renaming(first), renaming(second)]
    interfere(second)
    left = second.read_bytes()
    assert write_all(changes) == {str(second): reason}
    assert (first.read_text(), second.read_bytes()) == ("old", left)


def test_text_that_the_encoding_lacks_is_refused(write):
    path = write("a.py", "# coding: ascii\nold")
    assert write_all([renaming(path, "é")]) == {str(path): "the new text does not fit ascii"}


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_halfway_undoes_the_earlier_writes(write, monkeypatch, failure):
    paths = [write("a.py", "old"), write("b.py", "old")]
    replace = os.replace

    def fail_on_second(source, target):
        if target.endswith("b.py"):
            raise failure
        replace(source, target)

    monkeypatch.setattr(os, "replace", fail_on_second)
    changes = list(map(renaming, paths))
    if isinstance(failure, OSError):
        assert write_all(changes) == {str(paths[1]): failure.strerror}
    else:
        with pytest.raises(KeyboardInterrupt):
            write_all(changes)
    assert [path.read_text() for path in paths] == ["old", "old"]
    assert sorted(os.listdir()) == ["a.py", "b.py"]
