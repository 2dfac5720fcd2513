"""Tells the fixes what a name means at a place, and where in the whole project a definition is used.

A search of the text only chooses what to parse.
"""

import re
from collections.abc import Callable, Iterator
from itertools import chain, tee
from typing import Any, TypeVar

from determinism_lint.fixes.usages.file_syntax import ANYWHERE, FileSyntax
from determinism_lint.fixes.usages.node_path import NodePath, name_of, root_of
from determinism_lint.ir.model import Import
from determinism_lint.ir.read_set import Mention
from determinism_lint.project.discovery import is_test
from determinism_lint.project.imports import ModuleName
from determinism_lint.project.modules import Modules
from determinism_lint.project.settings import Settings
from determinism_lint.resolve.domain.abstract_values import Library, Package
from determinism_lint.resolve.domain.contexts import EvaluationPlan
from determinism_lint.resolve.python import definitions
from determinism_lint.resolve.python.definitions import Binding, Target
from determinism_lint.resolve.solver.context_cache import ContextCache
from determinism_lint.resolve.solver.project import Project, stem_of
from determinism_lint.resolve.solver.worklist import Solver
from determinism_lint.syntax import nodes

Found = TypeVar("Found")

_RENAMED = r"{}\s+as\b"
_IN_IMPORT = r"{}(?=[\w.]*(?:\s+import\b|\s+as\b|[ \t]*[,)#;\n]))"
_QUALIFIED = r"\b", r".*(?:\.\s*|[:\"']|(?:>>>|\.\.\.) .*)"
_IMPORTED = r"\s*(?:[,)#;\n\\]|as\b|$)", r".*\bimport\b.*|[\w\s,(]*"
_STAR_IMPORT = re.compile(r"import[\s\\]*\*")
_AS_A_WHOLE = r"{}(?=\.__dict__|\s*[,)\]}\n]|[\"']\s*[)\]])"


class Codebase:
    def __init__(self, modules: Modules, settings: Settings) -> None:
        self.project = Project(modules, settings)
        self.workspace = modules.workspace
        # Looking a name up evaluates nothing, so the meanings of the operations need not be loaded.
        self._heap = Solver(ContextCache(self.project, {}, lambda *_: EvaluationPlan([], [], [])))
        self._syntaxes: dict[str, FileSyntax] = {}
        self._known: dict[object, object] = {}
        self._searches: dict[object, Iterator[Any]] = {}

    def syntax(self, path: str) -> FileSyntax:
        if path not in self._syntaxes:
            self._syntaxes[path] = FileSyntax(self.project.file(path))
        return self._syntaxes[path]

    def once(self, key: object, find: Callable[[], Found]) -> Found:
        if key not in self._known:
            try:
                self._known[key] = find()
            except BaseException:
                self._searches.clear()  # A search that was cut off must not pass for a finished one.
                raise
        return self._known[key]  # type: ignore[return-value]

    def shared(self, key: object, search: Iterator[Found]) -> Iterator[Found]:
        """Returns the results of the first search with this key, which goes on only as far as anyone reads."""
        self._searches[key], own = tee(self._searches.get(key, search))
        return own

    def root(self, home: FileSyntax) -> str:
        return self.project.root_of(home.file)

    def is_test(self, syntax: FileSyntax) -> bool:
        return is_test(syntax.path, self.root(syntax))

    def files_with(self, home: FileSyntax, *texts: str) -> Iterator[FileSyntax]:
        """Yields the files that hold all the texts: first `home`, and then the tests, which settle most questions."""
        paths = self.workspace.files_with(self.root(home), texts[0])
        for path in dict.fromkeys([home.path, *sorted(paths, key=lambda each: "test" not in each)]):
            unchecked = texts if path == home.path else texts[1:]
            if all(not text.isascii() or text.encode() in self.workspace.data(path) for text in unchecked):
                yield self.syntax(path)

    def mentions(
        self, syntax: FileSyntax, word: str, pattern: str = ANYWHERE, within: nodes.Node | None = None
    ) -> Iterator[NodePath]:
        return (NodePath.at(syntax, at, at + len(word)) for at in syntax.offsets(word, pattern, within))

    def meanings(self, place: NodePath, node: nodes.Node) -> list[Target]:
        """Resolves a dotted name, as far as modules and libraries lead. A local variable has no meaning."""
        dotted, first = nodes.dotted(node), root_of(node)
        if dotted is None:
            return []
        if not place.is_local(first):
            targets, rest = definitions.of_spelling(self._heap, place.syntax.file.top, dotted)
            return [] if rest else targets
        targets = [
            target
            for each in place.bindings(first) or ()
            if isinstance(each.statement, nodes.Import) and isinstance(each.part, nodes.Alias)
            for target in self.imported(place.syntax, each.statement, each.part)
        ]
        for name in dotted.split(".")[1:]:
            targets = [member for target in targets for member in self._member(place.syntax, target, name)]
        return targets

    def libraries(self, place: NodePath, node: nodes.Node) -> list[str]:
        """Returns the catalog's names for an expression, or for what it calls."""
        found = self.meanings(place, node.function if isinstance(node, nodes.Call) else node)
        return [each.name for each in found if isinstance(each, Library)]

    def roles(self, place: NodePath, node: nodes.Node) -> set[str]:
        return {role for name in self.libraries(place, node) for role in self.project.catalog.roles(name)}

    def definitions(self, place: NodePath, node: nodes.Node) -> list[NodePath]:
        """Returns the project's functions and classes that a name stands for."""
        bindings = [each for each in self.meanings(place, node) if isinstance(each, Binding)]
        sites = [each.code.site(each.index) for each in bindings if each.index is not None and not each.is_variable]
        places = [NodePath.at(self.syntax(site.file.path), site.start, site.end) for site in sites]
        return [each.of(each.path[0]) for each in places if each.path]

    def is_module(self, place: NodePath, node: nodes.Node, module: FileSyntax) -> bool:
        packages = [each for each in self.meanings(place, node) if isinstance(each, Package)]
        return any(self.project.imports.find(each.name) == module.path for each in packages)

    def imported(self, syntax: FileSyntax, statement: nodes.Import, alias: nodes.Alias) -> list[Target]:
        written = (
            Import(statement.module, alias.name) if statement.module else Import(alias.name, "", not alias.renamed)
        )
        return definitions.of_import(self._heap, self._heap.module(syntax.file), written)

    def references(self, home: FileSyntax, name: str, pattern: str = ANYWHERE, also: str = "") -> Iterator[NodePath]:
        """Yields the expressions that mean a global of `home`, and the strings that may, in files with `also`."""
        for word in self.once((home.path, name), lambda: self._names_of(home, name)):
            possible = (each for each in self.files_with(home, word, also) if _may_name_a_global(each.text, word))
            others = (each for each in self.shared((self.root(home), word, also), possible) if each is not home)
            first = [home] if word in home.text and also in home.text else []
            for syntax in chain(first, others):
                for place in self.mentions(syntax, word, pattern):
                    if isinstance(place.node, nodes.Const) or self._is(home, name, self.meanings(place, place.node)):
                        yield place

    def importers(self, module: FileSyntax, also: str = "import") -> Iterator[NodePath]:
        """Yields the import statements that load the module, in the files that hold `also`."""
        for syntax in self.files_with(module, stem_of(module.path), also):
            if syntax is module:
                continue
            for place in self.mentions(syntax, stem_of(module.path), _IN_IMPORT):
                place = place.up if isinstance(place.node, nodes.Alias) else place
                if isinstance(place.node, nodes.Import) and module.path in self.loaded_by(syntax, place.node):
                    yield place

    def loaded_by(self, syntax: FileSyntax, statement: nodes.Import) -> set[str]:
        """Returns the project's files that an import names, with their packages."""
        base = statement.module
        names = [ModuleName.parse(base or alias.name, syntax.path) for alias in statement.aliases]
        if base:
            names += [names[0].child(alias.name) for alias in statement.aliases]
        found = {
            self.project.imports.find(ModuleName(".".join(parts[:count]), name.folder, name.relative))
            for name in names
            for parts in [name.dotted.split(".")]
            for count in range(1, len(parts) + 1)
        }
        return {path for path in found if path}

    def opened_up(self, module: FileSyntax) -> NodePath | None:
        """Returns a place at which the module's globals may be looked up by a computed name."""
        return self.once(("opened up", module.path), lambda: next(self._openings(module), None))

    def _openings(self, module: FileSyntax) -> Iterator[NodePath]:
        yield from (
            place for word in ("globals", "eval", "exec") for place in self._names(module, word) if place.is_called
        )
        yield from (each for each in self._names(module, "__name__") if isinstance(each.parent, nodes.Subscript))
        stem = stem_of(module.path)
        for syntax in self.files_with(module, stem):
            renamed = [place.node for place in self.mentions(syntax, stem, _RENAMED)]
            for word in [stem, *(each.renamed for each in renamed if isinstance(each, nodes.Alias) and each.renamed)]:
                yield from (each for each in self.mentions(syntax, word, _AS_A_WHOLE) if self._is_whole(module, each))

    def _is_whole(self, module: FileSyntax, place: NodePath) -> bool:
        call = place.receiving_call
        if isinstance(place.node, nodes.Const):
            return call is not None and name_of(call).endswith(("import_module", "__import__"))
        if call and any(isinstance(each.value, nodes.Const) for each in call.arguments[1:2]):
            return False  # The name is written out, and is found as a string.
        return self.is_module(place, place.node, module)

    def _names(self, syntax: FileSyntax, word: str) -> Iterator[NodePath]:
        return (each for each in self.mentions(syntax, word, r"{}(?:\(|\])") if isinstance(each.node, nodes.Name))

    def _names_of(self, home: FileSyntax, name: str) -> list[str]:
        """Returns a global's own name, and those that imports give it."""
        found = [name]
        for word in found:
            renamed = (each for file in self.files_with(home, word) for each in self.mentions(file, word, _RENAMED))
            for place in self.shared((self.root(home), word), renamed):
                alias, statement = place.node, place.parent
                if isinstance(alias, nodes.Alias) and isinstance(statement, nodes.Import) and alias.renamed:
                    is_same = self._is(home, name, self.imported(place.syntax, statement, alias))
                    if is_same and alias.renamed not in found:
                        found.append(alias.renamed)
        return found

    def _is(self, home: FileSyntax, name: str, targets: list[Target]) -> bool:
        """An import that only works with a changed `sys.path` looks like a library's."""
        ending = f".{stem_of(home.path)}.{name}"
        return any(
            (isinstance(each, Binding) and each.name == name and each.code.file is home.file)
            or (isinstance(each, Library) and f".{each.name}".endswith(ending))
            for each in targets
        )

    def _member(self, syntax: FileSyntax, target: Target, name: str) -> list[Target]:
        if isinstance(target, Package):
            return definitions.of_package(self._heap, self._heap.module(syntax.file), target.name, name)
        return [definitions.library(self._heap, f"{target.name}.{name}")] if isinstance(target, Library) else []


def _may_name_a_global(text: str, word: str) -> bool:
    """Tells whether the word may name a global of another file. It spares masking the files that have it in prose."""
    uses = Mention(word, *_QUALIFIED), Mention(word, *_IMPORTED)
    return any(use.is_in(text, 0, len(text)) for use in uses) or _STAR_IMPORT.search(text) is not None
