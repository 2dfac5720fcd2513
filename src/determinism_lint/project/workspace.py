"""Does all reading of the file system, and records each question and answer, so that a result can be cached."""

import os
import stat
import time
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from typing import Generic, TypeVar

from msgspec import Struct

from determinism_lint.errors import FileChangedError, UnreadableSourceError
from determinism_lint.project.cache import Cache
from determinism_lint.project.discovery import project_files
from determinism_lint.project.search import Search
from determinism_lint.project.settings import DEFAULT_EXCLUDE
from determinism_lint.source import Source, decode

Key = TypeVar("Key", bound=Hashable)
Found = TypeVar("Found")
Answers = dict[str, str]
"""A question is a letter for its kind (see `Workspace._oracles`), followed by a path."""

# A file system's clock is coarse, so a file this young could change again and keep its stamp.
SETTLED_NANOSECONDS = 2_500_000_000


class Stamp(Struct, frozen=True, array_like=True, gc=False):
    modified: int
    changed: int
    size: int
    inode: int
    digest: str


class Memo(Struct, Generic[Found]):
    found: Found
    answers: Answers
    noted_in: Answers | None = None


Lessons = tuple[Answers, dict[str, Stamp]]


class Workspace:
    """A workspace gives one digest for each file, and only the bytes that have that digest."""

    def __init__(self, buffers: Mapping[str, str], stamps: dict[str, Stamp], cache: Cache) -> None:
        self.stamps = stamps
        self.has_new_stamps = False
        self.asked: Answers = {}
        self.buffers = buffers
        self._answers: Answers = {}
        self._taught = 0
        self._contents: dict[str, bytes | OSError] = {}
        self._sources: dict[str, Source] = {}
        self._settled_before = time.time_ns() - SETTLED_NANOSECONDS
        self._cache = cache
        self._searches: dict[str, Search] = {}
        self._oracles = {
            "c": self._digest, "k": self._kind, "f": self._folders, "p": self._project_files, "s": self._files_with,
            "n": self._file_names,
        }  # fmt: skip

    def still_holds(self, answers: Answers) -> bool:
        return all(self._answer(question) == answer for question, answer in answers.items())

    def changed(self, answers: Answers) -> list[str]:
        return [question for question, answer in answers.items() if self._answer(question) != answer]

    def take_lessons(self) -> Lessons:
        """Returns the answers and stamps that are new since the last call, for another process to `learn`."""
        answers = dict(islice(self._answers.items(), self._taught, None))
        self._taught = len(self._answers)
        stamped = [question[1:] for question in answers if question[0] == "c" and question[1:] in self.stamps]
        return answers, {path: self.stamps[path] for path in stamped}

    def learn(self, lessons: Lessons) -> None:
        answers, stamps = lessons
        for question, answer in answers.items():
            if self._answers.setdefault(question, answer) != answer:
                raise FileChangedError(question[1:])
        for question in (each for each in answers if each[0] == "s"):
            root, _, query = question[1:].partition("\0")
            self._search_in(root).learn(query, answers[question].split("\0") if answers[question] else [])
        self.has_new_stamps |= not stamps.items() <= self.stamps.items()
        self.stamps.update(stamps)

    def learn_files(self, by_root: Mapping[str, list[str]]) -> None:
        """Takes over the Python files of each root from a walk that is done already."""
        self._answers |= {f"p{root}": "\0".join(paths) for root, paths in by_root.items()}

    def __getstate__(self) -> dict[str, object]:
        """A process that is not forked reads for itself what it needs."""
        return vars(self) | {"buffers": dict(self.buffers), "_contents": {}, "_sources": {}, "_searches": {}}

    @contextmanager
    def recording(self) -> Iterator[Answers]:
        outer, self.asked = self.asked, {}
        try:
            yield self.asked
        finally:
            outer.update(self.asked)
            self.asked = outer

    def digest(self, path: str) -> str:
        return self._ask("c" + path)

    def is_file(self, path: str) -> bool:
        return self._ask("k" + path) == "file"

    def is_folder(self, path: str) -> bool:
        return self._ask("k" + path) == "folder"

    def folders(self, path: str) -> list[str]:
        return [os.path.join(path, name) for name in self._ask("f" + path).split("\0") if name]

    def files(self, folder: str) -> list[str]:
        return [os.path.join(folder, name) for name in self._ask("n" + folder).split("\0") if name]

    def python_files(self, root: str) -> list[str]:
        return [path for path in self._ask("p" + root).split("\0") if path]

    def files_with(self, root: str, text: str, pattern: str = "", in_product: bool = False) -> list[str]:
        """Returns the Python files that hold `text`, and that also match the regular expression `pattern`."""
        question = "\0".join([f"s{root}", text, pattern, "product" if in_product else ""])
        return [path for path in self._ask(question).split("\0") if path]

    def save_searches(self) -> None:
        for search in self._searches.values():
            search.save()

    def remembered(self, memory: dict[Key, Memo[Found]], key: Key, find: Callable[[], Found]) -> Found:
        """Computes a value once, and records for each caller the answers that the value rests on."""
        memo = memory.get(key)
        if memo is None:
            outer, self.asked = self.asked, {}
            try:
                memo = memory[key] = Memo(find(), self.asked)
            finally:
                self.asked = outer
        if memo.noted_in is not self.asked:
            memo.noted_in = self.asked
            self.asked.update(memo.answers)
        return memo.found

    def data(self, path: str) -> bytes:
        """Returns a file's bytes for searching. An unreadable file is empty."""
        self.digest(path)
        return self._data(path)

    def _data(self, path: str) -> bytes:
        content = self._content(path)
        return b"" if isinstance(content, OSError) else content

    def read(self, path: str) -> bytes:
        if error := self.read_error(path):
            raise error
        return self.data(path)

    def read_error(self, path: str) -> OSError | None:
        self.digest(path)
        content = self._content(path)
        return content if isinstance(content, OSError) else None

    def text(self, path: str) -> str:
        """Returns a file's text with its own line ends."""
        if error := self.read_error(path):
            raise UnreadableSourceError(error.strerror or str(error))
        return self.buffers[path] if path in self.buffers else decode(self.data(path))[0]

    def has_text(self, path: str, text: str) -> bool:
        try:
            return Source(self.text(path)).text == Source(text).text
        except UnreadableSourceError:
            return False

    def source(self, path: str) -> Source:
        self.digest(path)
        if path not in self._sources:
            self._sources[path] = Source(self.text(path))
        return self._sources[path]

    def _ask(self, question: str) -> str:
        answer = self.asked[question] = self._answer(question)
        return answer

    def _answer(self, question: str) -> str:
        answer = self._answers.get(question)
        if answer is None:
            answer = self._answers[question] = self._oracles[question[0]](question[1:])
        return answer

    def _content(self, path: str) -> bytes | OSError:
        if path not in self._contents:
            content = self._read(path)
            # The digest came from a stamp, perhaps long before this reading.
            if (promised := self._answers.get("c" + path)) and promised != digest_of(content):
                raise FileChangedError(path)
            self._contents[path] = content
        return self._contents[path]

    def _read(self, path: str) -> bytes | OSError:
        if path in self.buffers:
            return self.buffers[path].encode(errors="replace")
        try:
            with open(path, "rb", buffering=0) as file:
                return file.readall()
        except OSError as error:
            return error

    def _digest(self, path: str) -> str:
        if path in self.buffers:
            return digest_of(self._content(path))
        try:
            status = os.stat(path)
        except OSError:
            return digest_of(self._content(path))
        known = self.stamps.get(path)
        identity = status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino
        if known and (known.modified, known.changed, known.size, known.inode) == identity:
            return known.digest
        digest = digest_of(content := self._content(path))
        if isinstance(content, bytes) and max(identity[:2]) < self._settled_before:
            self.stamps[path] = Stamp(*identity, digest)
            self.has_new_stamps = True
        return digest

    def _kind(self, path: str) -> str:
        if path in self.buffers:
            return "file"
        try:
            mode = os.stat(path).st_mode
        except (OSError, ValueError):
            return ""
        if stat.S_ISDIR(mode):
            return "folder"
        return "file" if stat.S_ISREG(mode) else ""

    def _folders(self, path: str) -> str:
        try:
            with os.scandir(path) as entries:
                names = [entry.name for entry in entries if entry.is_dir(follow_symlinks=False)]
        except OSError:
            return ""
        return "\0".join(sorted(name for name in names if name[0] != "." and name not in DEFAULT_EXCLUDE))

    def _file_names(self, folder: str) -> str:
        try:
            with os.scandir(folder) as entries:
                return "\0".join(sorted(entry.name for entry in entries if entry.is_file()))
        except OSError:
            return ""

    def _files_with(self, question: str) -> str:
        root, _, query = question.partition("\0")
        return "\0".join(self._search_in(root).files_with(query))

    def _search_in(self, root: str) -> Search:
        if root not in self._searches:
            digests = {path: self._answer("c" + path) for path in self._answer("p" + root).split("\0") if path}
            self._searches[root] = Search(root, digests, self._data, self._cache)
        return self._searches[root]

    def _project_files(self, root: str) -> str:
        return "\0".join(project_files(root))


def digest_of(content: bytes | OSError) -> str:
    return f"error{content.errno}" if isinstance(content, OSError) else sha256(content).hexdigest()[:32]
