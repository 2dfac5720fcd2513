"""One step of a value, and the ways in which it can be taken."""

from typing import Literal

from msgspec import Struct

from determinism_lint.ir.origins import Key
from determinism_lint.resolve.domain.contexts import Context, HeapLocation, Point
from determinism_lint.resolve.domain.facts import CallEdge

EdgeKind = Literal[
    # The value goes on as it is, or as a part of another.
    "same", "copied", "item", "attribute", "each", "put", "member",
    # It is a collection whose elements go on: in order, without order, sorted, or one of them.
    "recollected", "unordered", "ranked", "picked", "extreme", "mapped", "keyed",
    # Something is computed from it.
    "derived", "paired", "text", "joined", "counted", "summed", "numeric", "arithmetic", "compared", "identical",
    "contained", "searched", "key", "method", "truth",
    # It decides, or a block decides.
    "test", "repeats", "within", "chooses", "fills", "stores", "enters",
    # It ends there.
    "command", "result", "effect", "gap", "callee", "banned", "log", "raised", "guards", "fails", "changes",
]  # fmt: skip


class FlowEdge(Struct):
    kind: EdgeKind
    context: Context
    at: int
    """The operation that takes the step."""
    target: int | None = None
    take: Key | None = None
    put: Key | None = None
    detail: str = ""
    """The name of the function, method or operator."""
    option: str | int = ""
    """The keyword or position under which an argument is passed."""
    is_change: bool = False
    """The target is an object that is changed, so the step goes on to wherever that came from."""
    call: CallEdge | None = None
    location: HeapLocation | None = None
    witness: Point | None = None
