"""Tells from a file's bytes whether it may define a workflow, so that most files are never parsed."""

import re

from determinism_lint.project.imports import ImportResolver, ModuleName
from determinism_lint.project.settings import Settings
from determinism_lint.project.workspace import Workspace
from determinism_lint.syntax.masking import masked

MAX_IMPORT_HOPS = 4
_SDK_DECORATOR = re.compile(rb"defn\b|define\b|entrypoint\b|workflow\.run\b")
_DECORATOR_USE = re.compile(
    r"^[ \t]*@[\w.]*\b(?:defn|define|entrypoint|run)\b|\.(?:defn|define)\b|\b(?:defn|define)\s*(?:\(|as\b)",
    re.MULTILINE,
)
_DECORATOR = re.compile(r"^[ \t]*@(\w+)", re.MULTILINE)
_DECORATED = re.compile(r"^[ \t]*(class|def|async)\b", re.MULTILINE)
_BASES = re.compile(r"^[ \t]*class +\w+[^(:]*\(([^)]*)", re.MULTILINE)
_DECORATED_CLASS = re.compile(rb"@[^\n\r]*[\n\r]+[ \t]*class |\)[ \t]*[\n\r]+[ \t]*class ")
_IMPORT = re.compile(r"^[ \t]*(?:from +([\w.]+) +)?import +(\([^)]*\)|(?:\\\n|.)+)", re.MULTILINE)


class Candidates:
    def __init__(self, workspace: Workspace, settings: Settings, imports: ImportResolver) -> None:
        self._workspace = workspace
        self._imports = imports
        self._follows_bases = bool(settings.workflow_bases)
        listed = (*settings.workflow_decorators, *settings.workflow_bases)
        self._listed = [name.rpartition(".")[2].encode() for name in listed]

    def may_define_workflow(self, path: str) -> bool:
        if self._workspace.read_error(path) or self._names_definer(path):
            return True
        data = self._workspace.data(path)
        if not (b"class " in data if self._follows_bases else b"@" in data and _DECORATED_CLASS.search(data)):
            return False
        code = self._code(path)
        wanted = {each[1] for each in _DECORATOR.finditer(code) if _decorates_class(code, each.end())}
        if self._follows_bases:
            wanted.update(name for bases in _BASES.findall(code) for name in re.findall(r"(?<![.\w])\w+", bases))
        return self._imports_definer(path, code, wanted, MAX_IMPORT_HOPS)

    def _names_definer(self, path: str) -> bool:
        data = self._workspace.data(path)
        if any(name in data for name in self._listed) or data.startswith((b"\xff\xfe", b"\xfe\xff")):
            return True
        if b"orkflow" not in data and b"defn" not in data and b".define" not in data:
            return False
        return bool(_SDK_DECORATOR.search(data) and _DECORATOR_USE.search(self._code(path)))

    def _imports_definer(self, path: str, code: str, wanted: set[str], hops: int) -> bool:
        """Whether one of the names comes from a file of the project that may have made it a workflow decorator."""
        for package, listing in _IMPORT.findall(code) if wanted and hops else ():
            for words in (re.findall(r"[\w.*]+", each) for each in listing.split(",")):
                if not words or (words[-1].partition(".")[0] not in wanted and words != ["*"]):
                    continue
                module = ModuleName.parse(package or words[0], path)
                source = self._imports.find(module.child(words[0])) or self._imports.find(module)
                if source and source.endswith(".py") and source != path:
                    if self._names_definer(source):
                        return True
                    inner = self._code(source)
                    names = wanted if words == ["*"] else {words[0]}
                    names |= {
                        name
                        for bases in _BASES.findall(inner)
                        for name in re.findall(r"\w+", bases)
                        if self._follows_bases
                    }
                    if self._imports_definer(source, inner, names, hops - 1):
                        return True
        return False

    def _code(self, path: str) -> str:
        return masked(
            self._workspace.data(path).decode("latin-1").replace("\r\n", "\n").replace("\r", "\n").removeprefix("ï»¿")
        )


def _decorates_class(code: str, position: int) -> bool:
    decorated = _DECORATED.search(code, position)
    return decorated is not None and decorated[1] == "class"
