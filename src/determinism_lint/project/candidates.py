"""Tells from a file's bytes whether it may define a workflow, so that most files are never parsed."""

import os
import re
from collections.abc import Iterator

from determinism_lint.catalog import load_catalog
from determinism_lint.project.imports import SDK_PACKAGES, ImportResolver, ModuleName
from determinism_lint.project.makers import HOOKED
from determinism_lint.project.settings import Settings
from determinism_lint.project.workspace import Workspace
from determinism_lint.source import UTF16_MARKS
from determinism_lint.syntax.masking import masked

MAX_IMPORT_HOPS = 4
COMMON_DECORATORS = frozenset({"dataclass", "dataclasses", "pytest", "runtime_checkable", "final", "total_ordering"})
# Each starts with a literal, which makes the search many times faster than one pattern with alternatives.
_DEFINER_USES = [
    re.compile(r"\.def(?:n|ine)\b(?<!activity\.defn)(?<!attrs\.define)(?<!attr\.define)"),
    re.compile(r"@(?:[\w.]+\.(?:entrypoint|run)|defn|define)\b"),
    re.compile(r"workflow import +(?:\((?:(?! import \()[^)])*|(?:(?! import ).)*)\b(?:defn|define|run)\b"),
]
_DECORATOR = re.compile(r"^[ \t]*@(\w+)", re.MULTILINE)
_BASES = re.compile(r"class +\w+[^(:\n]*\(([^)]*)")
_DERIVING = re.compile(r"class \w+\((?!(?:BaseModel|Exception|Protocol|TypedDict|str|Enum)[,)])")
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:\\\n|.)+)", re.MULTILINE)


class Candidates:
    def __init__(self, workspace: Workspace, settings: Settings, imports: ImportResolver) -> None:
        self._workspace = workspace
        self._imports = imports
        self._catalog = load_catalog(settings.catalogs, workspace.read)
        self._follows_bases = bool(settings.workflow_bases)
        self._listed = [name.rpartition(".")[2] for name in (*settings.workflow_decorators, *settings.workflow_bases)]

    def may_define_workflow(self, path: str) -> bool:
        if self._workspace.read_error(path):
            return True
        text = self._text(path)
        makers = self._imports.makers(path) if "import " in text else ()
        self._listed += makers
        if self._names_definer(text):
            return True
        if any(
            name in text for package, names in self._catalog.root_classes.items() if package in text for name in names
        ):
            return True
        if not self._follows_bases and _DERIVING.search(text):
            root = self._imports.project_root(os.path.dirname(path))
            hooked = "|".join([HOOKED, *[rf"\b{name}\(" for name in makers]])
            self._follows_bases = bool(self._workspace.files_with(root, "def __init_subclass__", hooked))
        wanted = set(_class_decorators(text)) - COMMON_DECORATORS
        return self._imports_definer(path, text, wanted | self._bases(text), MAX_IMPORT_HOPS)

    def _names_definer(self, text: str) -> bool:
        if any(name in text and re.search(rf"\b{re.escape(name)}\b", text) for name in self._listed):
            return True
        if "orkflow" not in text and ".defn" not in text:
            return False
        found = [pattern for pattern in _DEFINER_USES if pattern.search(text)]
        # Masking a broken file can hide code, so there the plain text is believed.
        return any(pattern.search(masked(text)) for pattern in found) or bool(found and _has_open_string(text))

    def _imports_definer(self, path: str, text: str, wanted: set[str], hops: int) -> bool:
        """Whether one of the names comes from a file of the project that may have made it a workflow decorator."""
        for package, listing in _IMPORT.findall(text) if wanted and hops else ():
            for words in (re.findall(r"[\w.*]+", each) for each in re.sub("#.*", "", listing).split(",")):
                if not words or (words[-1].partition(".")[0] not in wanted and words != ["*"]):
                    continue
                module = ModuleName.parse(package or words[0], path)
                source = self._imports.find(module.child(words[0])) or self._imports.find(module)
                if source and source.endswith(".py") and source != path:
                    inner = self._text(source)
                    names = (wanted if words == ["*"] else {words[0]}) | self._bases(inner)
                    if self._names_definer(inner) or self._imports_definer(source, inner, names, hops - 1):
                        return True
                elif module.dotted.partition(".")[0] in SDK_PACKAGES:
                    return True
        return False

    def _bases(self, text: str) -> set[str]:
        listings = _BASES.findall(text) if self._follows_bases else ()
        return {name for listing in listings for name in re.findall(r"(?<![.\w])\w+", listing)}

    def _text(self, path: str) -> str:
        """Good enough to search for ASCII names, in whatever encoding the file is."""
        data = self._workspace.data(path)
        if data.startswith(UTF16_MARKS):
            data = data.replace(b"\0", b"")
        text = data.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _class_decorators(text: str) -> Iterator[str]:
    """The first names of the decorators in the paragraphs that end in a class."""
    end = 0
    while (at := text.find("class ", end + 1)) >= 0:
        start, end = max(text.rfind("\n\n", end, at), end), at
        if text.find("@", start, at) >= 0 and not text[max(text.rfind("\n", start, at), start) : at].strip():
            yield from _DECORATOR.findall(text, start, at)


def _has_open_string(text: str) -> bool:
    return any(quote in masked(text) for quote in "\"'") or text.count('"""') % 2 == 1
