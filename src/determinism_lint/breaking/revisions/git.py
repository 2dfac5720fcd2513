"""Reads a commit or the index, with plumbing only: `git diff` and `git status` write to the index."""

import os
import subprocess
from functools import cache, partial

from determinism_lint.breaking.revisions.overlay import Revision, is_source
from determinism_lint.errors import UsageError
from determinism_lint.project.discovery import project_files

TreeEntries = dict[str, tuple[str, str]]
"""This maps each name to its mode and its object."""
_LINK, _SUBMODULE = "120000", "160000"
# A hook's variables are about the outer repository, and hold paths from the folder in which it started.
_PLACES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class Repository:
    def __init__(self, top: str, places: dict[str, str] | None = None) -> None:
        """`places` tell git where a submodule is."""
        self.top, self._is_bare = top, bool(places)
        if places is None:
            places = {name: os.path.abspath(os.environ[name]) for name in _PLACES if os.environ.get(name)}
        self._environment = {name: value for name, value in os.environ.items() if name not in _PLACES} | places
        self._environment |= {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1"}

    def run(self, *arguments: str, given: bytes = b"", may_fail: bool = False) -> bytes:
        folder = None if self._is_bare else self.top
        try:
            done = subprocess.run(
                ["git", *arguments], cwd=folder, env=self._environment, input=given, capture_output=True, check=False
            )
        except OSError as error:
            raise UsageError(f"git cannot be run: {error.strerror}") from error
        if done.returncode and not may_fail:
            raise UsageError(os.fsdecode(done.stderr).strip().partition("\n")[0].removeprefix("fatal: "))
        return b"" if done.returncode else done.stdout

    def line(self, *arguments: str, may_fail: bool = False) -> str:
        return os.fsdecode(self.run(*arguments, may_fail=may_fail)).rstrip("\n")

    def tree(self, name: str) -> str:
        """Returns the id of a revision's tree, or an empty string if git does not know the name."""
        return self.line("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{tree}}", may_fail=True)

    def read(self, tree: str | None, revision: Revision, *, keeps_edits: bool = False) -> None:
        """Adds a tree to the revision, or else the index. `keeps_edits` takes edits that are not staged for staged."""
        index, unsure, sparse = self._index()
        entries = self._entries(tree) if tree else index
        if not (keeps_edits or self._is_bare):
            unsure.update(self._names("diff-files", "-z", "--name-only", "--ignore-submodules"))
        unsure -= sparse
        revision.paths.update(map(self._path, entries))
        for name in [*self._listed("--others", "--exclude-standard"), *index.keys() - entries.keys()]:
            path = self._path(name)
            # Git does not list the files of a repository inside this one.
            is_repository = os.path.isdir(path) and not os.path.islink(path)
            revision.files.update(dict.fromkeys(project_files(path) if is_repository else [path]))
        changed = {name: each for name, each in entries.items() if each != index.get(name) or name in unsure}
        self._read_files({name: each for name, each in changed.items() if each[0] != _SUBMODULE}, revision)
        for name, (mode, commit) in entries.items():
            if mode == _SUBMODULE:
                self._read_submodule(name, commit, tree, revision, is_changed=name in changed)

    def _index(self) -> tuple[TreeEntries, set[str], set[str]]:
        """Returns the entries, the names that git is told not to look at, and those of them not checked out."""
        entries, unsure, sparse = {}, set(), set()
        for row in self._listed("--stage", "-v"):
            head, _, name = row.partition("\t")
            tag, mode, identity, _ = head.split()
            entries[name] = mode, identity
            if tag != "H":
                unsure.add(name)
            if tag in "Ss" and not os.path.lexists(self._path(name)):
                sparse.add(name)
        return entries, unsure, sparse

    def _listed(self, *options: str) -> list[str]:
        return [] if self._is_bare else self._names("ls-files", "-z", *options)

    def _entries(self, tree: str) -> TreeEntries:
        rows = [row.partition("\t") for row in self._names("ls-tree", "-r", "-z", "--full-tree", tree)]
        return {name: (head.split()[0], head.split()[2]) for head, _, name in rows}

    def _read_files(self, entries: TreeEntries, revision: Revision) -> None:
        """Python files are read in one go. Any other may be the target of a link, and is read if it is asked for."""
        wanted = [name for name, (mode, _) in entries.items() if is_source(name) or mode == _LINK]
        converted = self._converted(wanted)
        contents = self._blobs({name: entries[name][1] for name in wanted})
        for name, (mode, identity) in entries.items():
            path = self._path(name)
            if mode == _LINK:
                revision.files[path], revision.links[path] = None, os.fsdecode(contents[name])
            elif name in contents and name not in converted:
                revision.files[path] = partial(bytes, contents[name])
            else:
                revision.files[path] = cache(partial(self.run, "cat-file", "--filters", f"--path={name}", identity))

    def _converted(self, names: list[str]) -> set[str]:
        """Returns the files that a checkout changes in more than their line ends."""
        given = os.fsencode("\0".join(names))
        rows = (
            self._names("check-attr", "-z", "--stdin", "filter", "working-tree-encoding", given=given) if names else []
        )
        return {name for name, value in zip(rows[::3], rows[2::3], strict=False) if value != "unspecified"}

    def _blobs(self, identities: dict[str, str]) -> dict[str, bytes]:
        given = "".join(f"{each}\n" for each in identities.values()).encode()
        output, found, at = self.run("cat-file", "--batch", given=given) if given else b"", {}, 0
        for name in identities:
            start = output.index(b"\n", at) + 1
            size = output[at:start].split()[-1]
            if not size.isdigit():
                raise UsageError(f"git lacks the earlier content of {name}; fetch the whole revision")
            found[name], at = output[start : start + int(size)], start + int(size) + 1
        return found

    def _read_submodule(
        self, name: str, commit: str, tree: str | None, revision: Revision, *, is_changed: bool
    ) -> None:
        path = self._path(name)
        if os.path.exists(os.path.join(path, ".git")):
            inner: Repository | None = Repository(path, {})
        elif not is_changed:
            return  # It is not checked out, and both revisions record the same commit.
        else:
            inner = self._removed_submodule(name, tree) if tree else None
        if inner and inner.tree(commit):
            inner.read(commit, revision)
        else:
            revision.unavailable[path] = commit

    def _removed_submodule(self, name: str, tree: str) -> "Repository | None":
        """Finds the repository that git keeps for a removed submodule, under the name that `.gitmodules` gave it."""
        if self.line("ls-files", "--stage", "--", name).startswith(_SUBMODULE):
            return None  # It is not removed, and its new commit is not checked out.
        for row in self._names("config", "-z", "--blob", f"{tree}:.gitmodules", "--list", may_fail=True):
            key, _, value = row.partition("\n")
            if key.endswith(".path") and value == name:
                modules = os.path.join(self.line("rev-parse", "--absolute-git-dir"), "modules")
                folder = os.path.join(modules, key.removeprefix("submodule.").removesuffix(".path"))
                return Repository(self._path(name), {"GIT_DIR": folder, "GIT_WORK_TREE": os.getcwd()})
        return None

    def _names(self, *arguments: str, given: bytes = b"", may_fail: bool = False) -> list[str]:
        return os.fsdecode(self.run(*arguments, given=given, may_fail=may_fail)).split("\0")[:-1]

    def _path(self, name: str) -> str:
        return os.path.join(self.top, name.rstrip("/").replace("/", os.sep))
