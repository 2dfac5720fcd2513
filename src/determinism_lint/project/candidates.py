"""Tells from a file's bytes whether it may define a workflow, so that most files are never parsed."""

import os
import re
from functools import cached_property

from determinism_lint.catalog import Catalog, load_catalog
from determinism_lint.project.factories import HOOKED
from determinism_lint.project.imports import SDK_PACKAGES, ImportResolver, ModuleName
from determinism_lint.project.settings import Settings
from determinism_lint.project.workspace import Workspace
from determinism_lint.source import UTF16_MARKS
from determinism_lint.syntax.masking import masked

COMMON_DECORATORS = frozenset({"dataclass", "dataclasses", "pytest", "runtime_checkable", "final", "total_ordering"})
# Each starts with a literal, which makes the search many times faster than one pattern with alternatives.
_DEFINER_USES = [
    re.compile(r"\.def(?:n|ine)\b(?<!activity\.defn)(?<!attrs\.define)(?<!attr\.define)"),
    re.compile(r"@(?:[\w.]+\.(?:entrypoint|run)|defn|define)\b"),
    re.compile(r"workflow import +(?:\((?:(?! import \()[^)])*|(?:(?! import ).)*)\b(?:defn|define|run)\b"),
]
# This quick search passes over e-mail addresses, the common decorators, and those that plainly belong to a function.
_MAY_DECORATE_CLASS = re.compile(
    rf"@(?<![\w.]@)(?!(?:{'|'.join(sorted(COMMON_DECORATORS))})\b)[^@\n]*+\n(?!(?:[ \t]*@.*\n)*+[ \t]*(?:def|async) )"
)
_DECORATOR_AND_KEYWORD = re.compile(r"^[ \t]*@[(\s]*(\w+)(?=(?s:.*?)^[ \t]*(class|def|async)\b)", re.MULTILINE)
_BASES = re.compile(r"class +\w+[^(:\n]*\(([^)]*)")
_DERIVING = re.compile(r"class \w+\((?!(?:BaseModel|Exception|Protocol|TypedDict|str|Enum)[,)])")
_WORD = re.compile(r"[\w.*]+")
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:\\\n|.)+)", re.MULTILINE)


class _Skimmed:
    def __init__(self, text: str, listed: tuple[str, ...]) -> None:
        """`listed` holds the project's own names for what makes a workflow."""
        self.text = text
        self.listed = listed

    @cached_property
    def code(self) -> str:
        """Returns the text without strings and comments. Masking a broken file can hide code, so that stays whole."""
        code = masked(self.text)
        is_broken = '"' in code or "'" in code or self.text.count('"""') % 2 == 1
        return self.text if is_broken else code

    @cached_property
    def names_definer(self) -> bool:
        text = self.text
        if any(name in text and re.search(rf"\b{re.escape(name)}\b", text) for name in self.listed):
            return True
        if "orkflow" not in text and ".defn" not in text:
            return False
        if "\n@workflow.def" in text:
            return True
        return any(pattern.search(text) and pattern.search(self.code) for pattern in _DEFINER_USES)

    @cached_property
    def class_decorators(self) -> set[str]:
        """Returns the first name of each uncommon decorator of a class, such as `acme` for `@acme.durable()`."""
        before_last_class = self.text.rpartition("class ")[0]
        if not _MAY_DECORATE_CLASS.search(before_last_class):
            return set()
        return {
            name for name, keyword in _DECORATOR_AND_KEYWORD.findall(self.code) if keyword == "class"
        } - COMMON_DECORATORS

    @cached_property
    def imports(self) -> list[tuple[str, str, str]]:
        """Returns, for each imported name, the package that it comes from, the name, and the name that is bound."""
        listings = _IMPORT.findall(self.code)
        aliases = [(package, _WORD.findall(each)) for package, listing in listings for each in listing.split(",")]
        return [(package, words[0], words[-1].partition(".")[0]) for package, words in aliases if words]

    @cached_property
    def bases(self) -> set[str]:
        return {name for listing in _BASES.findall(self.code) for name in re.findall(r"(?<![.\w])\w+", listing)}


class Candidates:
    def __init__(self, workspace: Workspace, settings: Settings, imports: ImportResolver) -> None:
        self.imports = imports
        self._workspace = workspace
        self._settings = settings
        self._listed = [name.rpartition(".")[2] for name in (*settings.workflow_decorators, *settings.workflow_bases)]
        self._sources: dict[tuple[str, tuple[str, ...]], _Skimmed] = {}

    def may_define_workflow(self, path: str) -> bool:
        if self._workspace.read_error(path):
            return True
        text = self._text(path)
        root = self.imports.project_root(os.path.dirname(path))
        own = _Skimmed(text, (*self._listed, *self.imports.factories(root)))
        if own.names_definer or self._names_root_class(text):
            return True
        follows_bases = bool(self._settings.workflow_bases or (self._hooking_files(root) and _DERIVING.search(text)))
        return self._imports_definer(path, own, own.class_decorators, follows_bases)

    def _hooking_files(self, root: str) -> list[str]:
        """Returns the files in which a base class may make a workflow of each subclass."""
        hooked = "|".join([HOOKED, *[rf"\b{name}\(" for name in self.imports.factories(root)]])
        return self._workspace.files_with(root, "def __init_subclass__", hooked)

    def _names_root_class(self, text: str) -> bool:
        by_package = self._catalog.root_classes.items()
        return any(name in text for package, names in by_package if package in text for name in names)

    @cached_property
    def _catalog(self) -> Catalog:
        return load_catalog(self._settings.catalogs, self._workspace.read)

    def _imports_definer(self, path: str, own: _Skimmed, wanted: set[str], follows_bases: bool) -> bool:
        """Tells whether one of the names comes from a project file that may have made it a workflow decorator."""
        pending = [(path, own, wanted)]
        seen: set[tuple[str, str]] = set()
        for path, own, wanted in pending:
            names = {name for name in (wanted | own.bases if follows_bases else wanted) if (path, name) not in seen}
            if not names:
                continue
            seen.update([(path, name) for name in names])
            for package, name, bound in own.imports:
                if bound not in names and name != "*":
                    continue
                module = ModuleName.parse(package or name, path)
                source = self.imports.find(module.child(name)) or self.imports.find(module)
                if source and source.endswith(".py") and source != path:
                    if (inner := self._source(source, own.listed)).names_definer:
                        return True
                    pending.append((source, inner, names if name == "*" else {name}))
                elif module.dotted.partition(".")[0] in SDK_PACKAGES:
                    return True
        return False

    def _source(self, path: str, listed: tuple[str, ...]) -> _Skimmed:
        self._workspace.digest(path)
        if (path, listed) not in self._sources:
            self._sources[path, listed] = _Skimmed(self._text(path), listed)
        return self._sources[path, listed]

    def _text(self, path: str) -> str:
        """Decodes a file well enough to search for ASCII names, whatever its encoding is."""
        data = self._workspace.data(path)
        if data.startswith(UTF16_MARKS):
            data = data.replace(b"\0", b"")
        text = data.removeprefix(b"\xef\xbb\xbf").decode("latin-1")
        return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
