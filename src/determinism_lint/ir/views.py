"""Named views of operations, so that rules and fixes need not know how an `Op` is laid out.

    match view(ops, index):
        case Call(method="append") as call:
            print(call.receiver, call.argument(0))

A view names each operand by the index of the operation that gives it.
"""

from collections.abc import Iterator

from msgspec import Struct

from determinism_lint.ir.model import Op, Opcode


class View(Struct):
    """This is the view of any operation. The subclasses add what one kind of operation has."""

    ops: list[Op]
    index: int

    @property
    def op(self) -> Op:
        return self.ops[self.index]

    @property
    def operands(self) -> tuple[int, ...]:
        return self.op.inputs


class Wrapper(View):
    """It has one operand: `await x`, `not x`, `-x`, `with x`, or `x` with a narrower or a declared type."""

    @property
    def value(self) -> int:
        return self.op.inputs[0]


class Scalar(View):
    """It is a constant, such as `3` or `"paid"`."""

    @property
    def type(self) -> str:
        return self.op.labels[0]

    @property
    def value(self) -> str | int | float | None:
        """It is None where only the type is kept, as for a long text."""
        if self.op.literals:
            return float(self.op.literals[0])
        if len(self.op.labels) < 2:
            return None
        return self.op.name if self.type == "str" else self.op.number


class Call(View):
    """It is `function(...)` or `receiver.method(...)`."""

    @property
    def method(self) -> str:
        """It is empty unless a method is called."""
        return self.op.name

    @property
    def callee(self) -> int:
        """It is the function, or the object whose method is called."""
        return self.op.inputs[0]

    @property
    def receiver(self) -> int | None:
        return self.callee if self.method else None

    @property
    def name(self) -> str:
        """It is the last part of how the function is spelled."""
        return self.method or self.ops[self.callee].name

    @property
    def callee_end(self) -> int:
        """It is the offset in the source at which the bracket opens."""
        return self.op.number

    @property
    def arguments(self) -> tuple[int, ...]:
        return self.op.inputs[1:]

    @property
    def positional(self) -> list[int]:
        return self._labelled("")

    @property
    def starred(self) -> list[int]:
        return self._labelled("*")

    @property
    def keywords(self) -> dict[str, int]:
        """A dict that is spread stands under `**`."""
        pairs = zip(self.op.labels, self.arguments, strict=True)
        return {label: argument for label, argument in pairs if label not in ("", "*")}

    def argument(self, position: int | None, keyword: str = "") -> int | None:
        """Returns the argument that is written at this position, with no `*` before it, or under this keyword."""
        if position is not None and self.op.labels[: position + 1] == ("",) * (position + 1):
            return self.arguments[position]
        return self.keywords.get(keyword)

    def _labelled(self, wanted: str) -> list[int]:
        return [argument for label, argument in zip(self.op.labels, self.arguments, strict=True) if label == wanted]


class Access(View):
    """It reads or deletes a part of an object: `owner.name`, `owner[key]` or `owner[:3]`."""

    @property
    def owner(self) -> int:
        return self.op.inputs[0]

    @property
    def key(self) -> int | None:
        """It is None for an attribute and for a slice."""
        return self.op.inputs[1] if self.op.code in ("item", "delete") else None


class Assignment(View):
    """It stores a value: `owner.name = value`, `owner[key] = value`, a global, or an element of a comprehension."""

    @property
    def owner(self) -> int | None:
        """It is None for a global or a variable of an outer function."""
        return None if self.op.code == "set-name" else self.op.inputs[0]

    @property
    def value(self) -> int:
        return self.op.inputs[0 if self.op.code == "set-name" else 1]

    @property
    def key(self) -> int | None:
        return self.op.inputs[2] if len(self.op.inputs) > 2 else None


class Binary(View):
    """It has two operands: `left + right`, `left < right` or `left or right`."""

    @property
    def operator(self) -> str:
        """Arithmetic has the name of its special method, such as `add`. The others are spelled as in the source."""
        return self.op.name

    @property
    def left(self) -> int:
        return self.op.inputs[0]

    @property
    def right(self) -> int | None:
        """It is None only in the test of a `case` that compares with nothing."""
        return self.op.inputs[1] if len(self.op.inputs) > 1 else None


class CollectionLiteral(View):
    """It is a list, a tuple or a set that is written out."""

    @property
    def starred(self) -> list[int]:
        return [item for label, item in zip(self.op.labels, self.op.inputs, strict=True) if label]


class DictLiteral(View):
    @property
    def keys(self) -> tuple[int, ...]:
        return self.op.inputs[::2]

    @property
    def values(self) -> tuple[int, ...]:
        return self.op.inputs[1::2]


class FString(View):
    @property
    def literals(self) -> tuple[str, ...]:
        """These are the pieces of text around its fields."""
        return self.op.literals


class LogCall(View):
    @property
    def logger(self) -> str:
        """It is how the logger is spelled, such as `workflow.logger`."""
        return self.op.labels[0]


class Definition(View):
    """It defines a function, a lambda or a class."""

    @property
    def child(self) -> int:
        """It is the position of the definition's graph among the children of this one."""
        return self.op.number


class Sorted(View):
    """It stands for a list after `items.sort()` or `heapify(items)`."""

    @property
    def call(self) -> int:
        return self.op.inputs[1]


class Iteration(View):
    """It gives one element of an iterable, as `for` and unpacking do."""

    @property
    def iterable(self) -> int:
        return self.op.inputs[0]


class Phi(View):
    """It is one of several values, depending on the block that ran before."""

    @property
    def values(self) -> tuple[int, ...]:
        return self.op.inputs[::2]

    @property
    def choices(self) -> Iterator[tuple[int, int]]:
        """Yields each value with the block that it comes from."""
        return zip(self.values, self.op.inputs[1::2], strict=True)


class IfBranch(View):
    """It is the block that runs where a test has this outcome."""

    @property
    def test(self) -> int:
        return self.op.inputs[0]

    @property
    def outcome(self) -> bool:
        return bool(self.op.number)


class LoopBody(View):
    """It is the block that runs once for each element."""

    @property
    def element(self) -> int:
        return self.op.inputs[0]

    @property
    def iterable(self) -> int:
        return self.ops[self.element].inputs[0]


class Merge(View):
    """It is the block in which several others meet."""

    @property
    def blocks(self) -> tuple[int, ...]:
        return self.op.inputs


class Catch(View):
    """It is the block of an `except`."""

    @property
    def errors(self) -> tuple[str, ...]:
        """It lists the last name of each class that is caught, and is empty for a bare `except`."""
        return self.op.labels

    @property
    def guarded(self) -> range:
        """It covers the operations of the `try`, and any handlers before this one."""
        return range(self.op.number, self.index)

    @property
    def is_context_manager(self) -> bool:
        """It tells `with suppress(...)` from an `except`."""
        return self.op.name == "with"


_VIEWS: dict[Opcode, type[View]] = {
    **dict.fromkeys(["await", "not", "unary", "enter", "narrow", "declare"], Wrapper),
    **dict.fromkeys(["attribute", "item", "slice", "delete"], Access),
    **dict.fromkeys(["set-attribute", "set-item", "set-name", "append"], Assignment),
    **dict.fromkeys(["binary", "compare", "either"], Binary),
    **dict.fromkeys(["function", "class"], Definition),
    **dict.fromkeys(["each", "unpack"], Iteration),
    "constant": Scalar,
    "call": Call,
    "display": CollectionLiteral,
    "dict": DictLiteral,
    "format": FString,
    "log": LogCall,
    "sorted": Sorted,
    "phi": Phi,
    "branch": IfBranch,
    "loop": LoopBody,
    "merge": Merge,
    "catch": Catch,
}


def view(ops: list[Op], index: int) -> View:
    return _VIEWS.get(ops[index].code, View)(ops, index)
