"""Executes expressions and assignments symbolically."""

from abc import ABC, abstractmethod
from ast import Constant
from collections.abc import Callable, Hashable
from typing import Any, ClassVar

from determinism_lint.breaking import terms
from determinism_lint.breaking.command_graph import ANY_HANDLER
from determinism_lint.breaking.layout import parsed_expression, text_between_fields
from determinism_lint.breaking.symbolic.paths import UNSET, Paths, StoreKey
from determinism_lint.breaking.symbolic.scope import ExecutionScope
from determinism_lint.breaking.symbolic.sources import Invocation, ParsedTexts
from determinism_lint.breaking.terms import EMPTY, FALSE, NONE, TRUE, Term, constant, hidden, node
from determinism_lint.flow.program import Program
from determinism_lint.resolve.domain.abstract_values import Library, ValueSet
from determinism_lint.resolve.domain.contexts import Class, ClassScope, Context, Function, Instance
from determinism_lint.resolve.domain.facts import CallEdge, Link, SetUp
from determinism_lint.resolve.domain.value_sets import ordered
from determinism_lint.resolve.python import classes, definitions
from determinism_lint.syntax import nodes

_NEGATIONS = {"!=": "==", "is not": "==", ">=": "<", "<=": ">", "not in": "in"}


class Values(Paths, ABC):
    def __init__(self, program: Program, sources: ParsedTexts) -> None:
        super().__init__()
        self.sources, self.scope = sources, ExecutionScope(program)
        self.workflow = program.workflow
        first = (self.workflow.starts or self.workflow.contexts)[0]  # The work limit may come before any start.
        self.reader = first.heap.lookup_context(first)
        self.handler = ""
        """This names the signal or update that is being executed."""
        self.writers: dict[StoreKey, dict[str, None]] = {}
        self.written: set[StoreKey] = set()
        """That handler has assigned these attributes so far."""
        self.classes: dict[Term, ClassScope] = {}
        self.definitions: dict[Term, Function | Class] = {}
        self.opaque_globals: dict[Term, list[tuple[str, Context]]] = {}
        """Each term stands for globals of unknown value, and has their names with the code that sets or fills them."""
        self._numbered: dict[Hashable, int] = {}
        self._globals: dict[tuple[Context, int], Term] = {}
        self.itself = self.new_object(self.workflow.instance)

    @abstractmethod
    def call(self, call: nodes.Call) -> Term: ...

    @abstractmethod
    def awaited(self, term: Term, place: nodes.Node) -> Term: ...

    @abstractmethod
    def read_property(self, edge: CallEdge, owner: Term, place: nodes.Node) -> Term: ...

    @abstractmethod
    def comprehension(self, written: nodes.Comprehension) -> Term: ...

    @abstractmethod
    def yielded(self, written: nodes.Yield) -> Term: ...

    def value(self, written: nodes.Expression) -> Term:
        return self._VALUES[type(written)](self, written)

    def test(self, written: nodes.Expression) -> Term:
        return terms.truth(self.value(written))

    def value_at(self, context: Context, index: int) -> Term:
        """Evaluates an expression outside the executed functions: a global, a default or a decorator's argument."""
        while context.ops[index].code in ("declare", "narrow"):
            index = context.ops[index].inputs[0]
        op = context.ops[index]
        if op.code == "constant" and (op.labels[0] == "None" or op.labels in (("str", "known"), ("int", "known"))):
            return constant({"None": None, "str": op.name}.get(op.labels[0], op.number))
        is_statement = op.is_augmented or (op.code == "constant" and op.labels == ("unknown",))
        if is_statement or op.code in ("parameter", "phi", "unpack", "each", "enter", "function", "class", "decorate"):
            return self.reference(context.values[index]) or hidden(op.name)
        if (context, index) not in self._globals:
            self._globals[context, index] = hidden("cycle")
            source, written = self.sources.expression(context.site(index))
            state = getattr(self, "here", None), self.path, self.steps, self.exits, self.acts
            self.here = Invocation(context, source, self.sources)
            self.begin({})
            self._globals[context, index] = self.value(written)
            self.here, self.path, self.steps, self.exits, self.acts = state  # type: ignore[assignment]
        return self._globals[context, index]

    def reference(self, kinds: ValueSet, receiver: Term = NONE) -> Term | None:
        """Returns a term for a function, a class or a library's name, where the solver knows of just one."""
        kind = next(iter(kinds)) if len(kinds) == 1 else None
        if type(kind) is Library and "(" not in kind.name:
            return constant(kind.name)
        if not isinstance(kind, Function | Class):
            return None
        code, outer = (kind.code, kind.outer) if isinstance(kind, Function) else (kind.scope.code, None)
        number = self._numbered.setdefault((code, outer), next(self.numbers))
        term = node("function", number, constant(code.graph.name), receiver)
        self.definitions[term] = kind
        return term

    def new_object(self, instance: Instance) -> Term:
        term = node("object", next(self.numbers))
        self.classes[term] = instance.scope
        return term

    def assign(self, target: nodes.Expression, value: Term) -> None:
        if type(target) is nodes.Name:
            self.path.values[self._variable(target.id, is_written=True)] = value
        elif type(target) is nodes.Attribute:
            stored = StoreKey(self.value(target.value), target.name)
            self.path.values[stored] = value
            if self.handler:
                self.writers.setdefault(stored, {})[self.handler] = None
                self.written.add(stored)
        elif type(target) is nodes.Subscript:
            owner, key = self.value(target.value), self.value(target.index)
            is_table = owner.form == "dict" and key.form == "constant" and len(owner.parts) < terms.LONGEST_TABLE
            self.change(target.value, node("dict", "", *owner.parts, key, value) if is_table else None)
        elif type(target) is nodes.Display:
            for at, item in enumerate(target.items):
                self.assign(item, terms.element(value, constant(at)))
        elif type(target) is nodes.Starred:
            self.assign(target.value, hidden("rest"))

    def change(self, collection: nodes.Expression, value: Term | None) -> None:
        """Notes a change in place. Without a value, nothing is known of the collection from here on."""
        if isinstance(collection, nodes.Name | nodes.Attribute) and nodes.dotted(collection):
            self.assign(collection, value or hidden("changed"))
        elif type(collection) is nodes.Subscript and nodes.dotted(collection.value):
            self.change(collection.value, None)

    def _variable(self, name: str, *, is_written: bool = False) -> tuple[Invocation, str]:
        owner: Invocation | None = self.here
        while owner and (
            name not in owner.context.code.graph.boxed if is_written else (owner, name) not in self.path.values
        ):
            owner = owner.outer
        return owner or self.here, name

    def _name(self, written: nodes.Name) -> Term:
        if local := self.path.values.get(self._variable(written.id)):
            return local
        index = self.here.operation("name", written)
        value = self._outside(index, NONE) or hidden(written.id)
        if value.form == "hidden":
            self._note_opaque(value, written.id, index)
        return value

    def _note_opaque(self, term: Term, name: str, index: int | None) -> None:
        for fact in self.here.facts(index):
            if isinstance(fact, Link | SetUp) and fact.context.phase != "run":
                self.opaque_globals.setdefault(term, []).append((name, fact.context))

    def _is_set_up(self, index: int | None) -> bool:
        return any(type(fact) is SetUp for fact in self.here.facts(index))

    def _outside(self, index: int | None, receiver: Term) -> Term | None:
        """Returns the value of a global or of a class's member, if a single statement decides it."""
        if index is None or self._is_set_up(index):
            return None
        links = [fact for fact in self.here.facts(index) if type(fact) is Link and not fact.is_copy]
        found = self.reference(self.here.context.values[index], receiver)
        if found or len(links) != 1:
            return found
        found = self.value_at(links[0].context, links[0].source)
        # An empty collection is there to be filled elsewhere.
        return None if found.form in ("list", "dict") and not found.parts else found

    def _attribute(self, written: nodes.Attribute) -> Term:
        owner, name = self.value(written.value), written.name
        index = self.here.operation("attribute", written)
        if edges := [fact for fact in self.here.facts(index) if type(fact) is CallEdge and not fact.field]:
            return self.read_property(edges[0], owner, written) if len(edges) == 1 else hidden(name)
        inherited = self._outside(index, owner)
        if not inherited and not self._is_set_up(index):
            inherited = self._of_class(owner, name)
        key = StoreKey(owner, name)
        own = self.path.values.get(key, inherited)
        if index is not None and self._is_read_from_enumeration(index):
            return own if own and own.form == "constant" else constant(name)
        if own and own.form == "function":
            return own
        unassigned = inherited or (hidden(name) if owner.form == "object" else terms.attribute(owner, name))
        if not inherited or inherited.form == "hidden":
            self._note_opaque(unassigned, name, index)
        own = terms.replaced(own, UNSET, unassigned) if own else unassigned
        writers = self._other_writers(key, index)
        return node("shared", name, own, *map(constant, writers)) if writers else own

    def _is_read_from_enumeration(self, index: int) -> bool:
        context = self.here.context
        owners = ordered(context.values[context.ops[index].inputs[0]])
        return any(type(each) is Class and classes.has_role(context, each.scope, "enumeration") for each in owners)

    def _other_writers(self, key: StoreKey, index: int | None) -> list[str]:
        """Lists the handlers that may have changed an attribute before this code reads it."""
        if key in self.written:
            return []
        owner, writers = key.owner, list(self.writers.get(key, ()))
        is_of_class = any(type(fact) is Link for fact in self.here.facts(index))
        is_unseen = owner in self.classes and (self.classes[owner].name, key.name) in self.scope.unseen_writes
        if is_unseen or (self.handler and owner.form == "object" and not is_of_class):
            writers.append(ANY_HANDLER)
        return writers

    def _of_class(self, owner: Term, name: str) -> Term | None:
        """Looks up a class's value for an attribute, which the solver forgets once the instance is assigned one."""
        scope = classes.owner_of(self.reader, self.classes[owner], name) if owner.form == "object" else None
        if scope is None:
            return None
        for target in definitions.of_member(self.reader.heap, scope, name):
            if isinstance(target, definitions.Binding) and target.index and target.is_variable:
                return self.value_at(self.reader.heap.enter(target.statement), target.index)
        return None

    def _constant(self, written: nodes.Const) -> Term:
        if written.type == "None" or (written.value is not None and written.type != "float"):
            return constant(written.value)
        # The syntax tree keeps no long string, float or large number.
        text = self.here.source.text(written.start, written.end)
        literal = parsed_expression(text)
        value = literal.value if isinstance(literal, Constant) else text
        if isinstance(value, int | float):
            return constant(value if abs(value) < 2**62 else float(min(value, 10**300)))
        return constant(value if isinstance(value, str) else repr(value))

    def _subscript(self, written: nodes.Subscript) -> Term:
        owner, index = self.value(written.value), written.index
        if type(index) is nodes.Display and index.kind == "slice":
            # The colons before each bound tell `xs[n:]` from `xs[:n]`.
            gaps = zip((written.value, *index.items), index.items, strict=False)
            colons = [self.here.source.code(before.end, bound.start).count(":") for before, bound in gaps]
            return node("slice", str(colons), owner, *map(self.value, index.items))
        return terms.element(owner, self.value(index))

    def _logical(self, written: nodes.Logical, first: int = 0) -> Term:
        operand = written.operands[first]
        value = self.value(operand)
        if first + 1 == len(written.operands):
            return value
        test = terms.truth(value)
        arms = [lambda: self._logical(written, first + 1), lambda: value]
        return self.branch(test, operand, *(arms if written.operator == "and" else reversed(arms)))

    def _conditional(self, written: nodes.Conditional) -> Term:
        then, otherwise = lambda: self.value(written.then), lambda: self.value(written.otherwise)
        return self.branch(self.test(written.test), written.test, then, otherwise)

    def _operation(self, written: nodes.Arithmetic) -> Term:
        value = self.value(written.operands[0])
        if not written.operators:
            sign = self.here.source.text(written.start, written.start + 1)
            return terms.computed("sub", terms.ZERO, value) if sign == "-" else node("unary", sign, value)
        for how, operand in zip(written.operators, written.operands[1:], strict=True):
            value = terms.computed(how, value, self.value(operand))
        return value

    def _comparison(self, written: nodes.Compare) -> Term:
        values, result = list(map(self.value, written.operands)), TRUE
        for how, left, right in zip(written.operators, values, values[1:], strict=False):
            plain = _NEGATIONS.get(how, how).replace("is", "==")
            test = terms.contained(left, right) if plain == "in" else terms.compared(plain, left, right)
            result = terms.both(result, terms.negated(test) if how in _NEGATIONS else test)
        return result

    def _display(self, written: nodes.Display) -> Term:
        result = EMPTY
        for item in written.items:
            value = self.value(item)
            added = value if type(item) is nodes.Starred else terms.listed([(TRUE, value)])
            result = terms.computed("add", result, added)
        return result if len(written.items) <= terms.LONGEST_TABLE else hidden("table")

    def _dict(self, written: nodes.DictDisplay) -> Term:
        pairs = zip(written.keys, written.values, strict=True)
        parts = [self.value(part) if part else NONE for pair in pairs for part in pair]
        is_known = None not in written.keys and len(written.keys) <= terms.LONGEST_TABLE
        return node("dict", "", *parts) if is_known else hidden("table")

    def _formatted(self, written: nodes.Formatted) -> Term:
        string = parsed_expression(self.here.source.text(written.start, written.end))
        pieces = text_between_fields(string) if string else []
        values = [self.value(part) for part in written.parts]
        if len(pieces) != len(values) + 1:
            return node("hidden", self.here.source.syntax(written), *values)
        parts = [constant(pieces[0])]
        for value, piece in zip(values, pieces[1:], strict=True):
            parts += [value, constant(piece)]
        return terms.text(*parts)

    def _walrus(self, written: nodes.Walrus) -> Term:
        self.assign(written.target, value := self.value(written.value))
        return value

    def function(self, written: nodes.FunctionDef) -> Term:
        index = self.here.operation("function", nodes.name_of(written))
        return (index and self.reference(self.here.context.values[index])) or hidden("function")

    _VALUES: ClassVar[dict[type, Callable[[Any, Any], Term]]] = {
        nodes.Name: _name,
        nodes.Const: _constant,
        nodes.Attribute: _attribute,
        nodes.Subscript: _subscript,
        nodes.Call: lambda self, written: self.call(written),
        nodes.Await: lambda self, written: self.awaited(self.value(written.value), written),
        nodes.Yield: lambda self, written: self.yielded(written),
        nodes.Not: lambda self, written: terms.choice(self.test(written.value), FALSE, TRUE),
        nodes.Logical: _logical,
        nodes.Conditional: _conditional,
        nodes.Arithmetic: _operation,
        nodes.Compare: _comparison,
        nodes.Display: _display,
        nodes.Starred: lambda self, written: self.value(written.value),
        nodes.DictDisplay: _dict,
        nodes.Comprehension: lambda self, written: self.comprehension(written),
        nodes.Formatted: _formatted,
        nodes.Walrus: _walrus,
        nodes.FunctionDef: function,
    }
