"""Reads what a payload's class says about decoding: its settings, its validators and an enumeration's members."""

from collections.abc import Iterable, Iterator

from determinism_lint.breaking.symbolic.sources import ParsedTexts
from determinism_lint.ir.files import Code
from determinism_lint.resolve.domain.contexts import ClassScope, Heap
from determinism_lint.resolve.python import definitions
from determinism_lint.syntax import nodes

# This only chooses the classes to parse. One that has none of these words has no setting.
_MAY_HAVE_SETTINGS = r"[cC]onfig|extra|validator|AliasChoices|pre\b"
_MOST_ALIASES = 5


class ModelSettings:
    """Holds the settings of a class, together with those that it inherits."""

    def __init__(self, scope: ClassScope, heap: Heap, sources: ParsedTexts, *, is_enumeration: bool) -> None:
        self._heap, self._sources = heap, sources
        self.forbids_extras = False
        self.adapts = False
        """The class's own code sees the raw data first, and may accept anything."""
        self.validated: set[str] = set()
        """These fields have a validator, which may convert their values."""
        self.members: dict[str, str] = {}
        """This maps each assigned name to its string, which is empty for any other value."""
        for each in reversed(scope.order):
            if each.code.graph.kind == "class" and (is_enumeration or each.code.whole_site.matches(_MAY_HAVE_SETTINGS)):
                written = sources.statement(each.code.whole_site)[1]
                if type(written) is nodes.ClassDef:
                    self._read_class(written, each.code)

    def _read_class(self, written: nodes.ClassDef, code: Code) -> None:
        calls = [each for each in written.decorators if type(each) is nodes.Call]
        options = [pair for call in calls for pair in _keywords(call.arguments)]
        options += [*_keywords(written.arguments), *_assignments(written.body)]
        for name, value in options:
            if name in ("model_config", "__pydantic_config__", "config"):
                self._configure(self._entries(value, code, _MOST_ALIASES))
        self._configure(_keywords(written.arguments))
        for name, value in _assignments(written.body):
            self.members[name] = _string(value)
        for statement in written.body:
            if type(statement) is nodes.ClassDef and statement.name == "Config":
                self._configure(_assignments(statement.body))
            self.adapts |= type(statement) is nodes.FunctionDef and statement.name == "_missing_"
        for node in nodes.walk(written.body):
            if type(node) is nodes.Call:
                self._read_call(node)

    def _read_call(self, call: nodes.Call) -> None:
        name, keywords = _last_name(call.function), dict(_keywords(call.arguments))
        self.adapts |= name == "AliasChoices"
        if name.endswith("validator"):
            self.validated.update(_string(each.value) for each in call.arguments if not each.keyword)
            self.adapts |= name == "model_validator" and _string(keywords.get("mode")) in ("before", "wrap")
            self.adapts |= type(is_early := keywords.get("pre")) is nodes.Const and is_early.value is True

    def _configure(self, settings: Iterable[tuple[str, nodes.Expression]]) -> None:
        for name, value in settings:
            if name == "extra":
                self.forbids_extras = "forbid" in (_string(value), _last_name(value))

    def _entries(self, value: nodes.Expression, code: Code, depth: int) -> Iterator[tuple[str, nodes.Expression]]:
        """Yields the settings of a dict or a `ConfigDict`, also where a constant holds it."""
        match value:
            case nodes.Call(arguments=arguments):
                for spread in (each.value for each in arguments if not each.keyword):
                    yield from self._entries(spread, code, depth)
                yield from _keywords(arguments)
            case nodes.DictDisplay(keys=keys, values=values):
                for key, item in zip(keys, values, strict=True):
                    if key:
                        yield _string(key), item
                    else:
                        yield from self._entries(item, code, depth)
            case nodes.Arithmetic(operands=operands):
                for operand in operands:
                    yield from self._entries(operand, code, depth)
            case _ if depth and (spelling := nodes.dotted(value)):
                for target in definitions.of_spelling(self._heap, code, spelling)[0]:
                    if isinstance(target, definitions.Binding) and target.is_variable:
                        for _, assigned in _assignments([self._sources.statement(target.code.whole_site)[1]]):
                            yield from self._entries(assigned, target.code, depth - 1)


def literal_strings(statement: nodes.Node) -> list[str]:
    """Lists the strings of each `Literal[...]` in a field's statement."""
    subscripts = [each for each in nodes.walk([statement]) if type(each) is nodes.Subscript]
    members = nodes.walk([each.index for each in subscripts if _last_name(each.value) == "Literal"])
    return [each.value for each in members if type(each) is nodes.Const and isinstance(each.value, str)][::-1]


def has_validator(statement: nodes.Node) -> bool:
    """Tells whether a field's statement names a validator, as in `Annotated[int, BeforeValidator(parse)]`."""
    return any(_last_name(each).endswith("Validator") for each in nodes.walk([statement]))


def _keywords(arguments: Iterable[nodes.Arg]) -> list[tuple[str, nodes.Expression]]:
    return [(each.keyword, each.value) for each in arguments if each.keyword]


def _assignments(block: Iterable[nodes.Node]) -> Iterator[tuple[str, nodes.Expression]]:
    for statement in block:
        if type(statement) is nodes.Assign and statement.value:
            yield from ((each.id, statement.value) for each in statement.targets if type(each) is nodes.Name)


def _string(node: nodes.Node | None) -> str:
    return node.value if type(node) is nodes.Const and isinstance(node.value, str) else ""


def _last_name(node: nodes.Node) -> str:
    return (nodes.dotted(node) or "").rpartition(".")[2]
