"""A flow edge is one step of a tainted value. In the examples, `x` is that value."""

from typing import Literal

from msgspec import Struct

from determinism_lint.ir.origins import Key
from determinism_lint.resolve.domain.contexts import Context, HeapLocation, Point
from determinism_lint.resolve.domain.facts import CallEdge

EdgeKind = Literal[
    # The value goes on as it is, as a part of another, or by one of its parts.
    "same",  # await x, return x, helper(x)
    "copied",  # x.copy()
    "item",  # x[key]
    "attribute",  # x.name
    "each",  # for element in x
    "put",  # [x], items.append(x)
    "member",  # {x}, {x: value}
    # The value is a collection whose elements go on.
    "recollected",  # list(x)
    "unordered",  # set(x)
    "ranked",  # sorted(x)
    "picked",  # x.pop()
    "extreme",  # max(x)
    "mapped",  # dict(x)
    "keyed",  # dict.fromkeys(x)
    # Something is computed from the value.
    "derived",  # y = library.function(x)
    "paired",  # zip(x, others)
    "text",  # f"{x}"
    "joined",  # ",".join(x)
    "counted",  # len(x)
    "summed",  # sum(x), any(x)
    "numeric",  # round(x)
    "arithmetic",  # x + 1
    "compared",  # x < limit
    "identical",  # x is None
    "contained",  # x in items
    "searched",  # item in x
    "key",  # table[x]
    "method",  # x.isoformat()
    "truth",  # not x
    # These are control dependences: the value decides a block, and the block decides what is in it.
    "test",  # if x: ...
    "repeats",  # for element in x: ...
    "within",  # if x: (if other: ...)
    "chooses",  # y = 1 if x else 2
    "fills",  # if x: local_list.append(1)
    "stores",  # if x: self.count = 1
    "enters",  # if x: helper()
    # These lead no further, and each rule says which of them are its sinks.
    "command",  # workflow.execute_activity(pay, x)
    "result",  # return x, in the workflow's entry method or in a handler
    "effect",  # library.function(x), as a statement
    "gap",  # unresolved_function(x)
    "callee",  # x()
    "log",  # logger.info(x)
    "raised",  # raise x
    "guards",  # if x: await workflow.sleep(1)
    "fails",  # if x: raise ValueError
    "changes",  # x.append(1)
]


class FlowEdge(Struct):
    kind: EdgeKind
    """It says what the operation does with the value."""
    context: Context
    """The operation runs in this context."""
    at: int
    """This operation takes the step."""
    target: int | None = None
    """This operation is tainted next. It is None at a sink and at a store to the heap."""
    take: Key | None = None
    """The step reads this part of the value, as `x.name` reads "name"."""
    put: Key | None = None
    """The step puts the value at this place in the target, as `(1, x)` puts it at 1."""
    detail: str = ""
    """It names the function, the method or the operator."""
    option: str | int = ""
    """The value is passed under this keyword or at this position."""
    is_change: bool = False
    """The target is an object that is changed, so the taint goes on to wherever that came from."""
    call: CallEdge | None = None
    """The step enters this call, and `target` is an operation of the callee."""
    location: HeapLocation | None = None
    """The step stores the value here, which taints all that read this location."""
    witness: Point | None = None
    """For a `guards` edge, this is a command that runs or not, depending on the value."""
