"""Functions that give a number or a string."""

from functools import partial

from determinism_lint.analysis import containers, operators, text
from determinism_lint.analysis.frame import Frame
from determinism_lint.analysis.marks import Trait, merged, picked
from determinism_lint.analysis.models.model import Model, each_of
from determinism_lint.analysis.values import FALSE, INT, SCALARS, STR, UNKNOWN, Arguments, Value, truth
from determinism_lint.syntax import nodes


def _number(result: Value, frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    frame.fallible_calls += arguments.first.atoms != SCALARS["float"].atoms
    operators.used_as_number(frame, arguments.first, node)
    return result.marked(frame.derived(frame.all_marks(arguments.values()), node))


def _text(special: tuple[str, ...], frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return text.as_text(frame, arguments.values(), node, special)


def _json(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    sorts_keys = truth(arguments.keywords.get("sort_keys", FALSE)) is not False
    return text.as_text(frame, arguments.values(), node, sorts_keys=sorts_keys)


def _join(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return STR.marked(frame.derived(picked(containers.elements(frame, arguments.first, node).marks), node))


def _id(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    return INT.marked(frame.new_mark(Trait.IDENTITY, node, "id"))


def _hash(frame: Frame, arguments: Arguments, node: nodes.Node) -> Value:
    is_stable = arguments.first.atoms and containers.has_stable_hash(frame, arguments.first)
    marks = () if is_stable else frame.new_mark(Trait.IDENTITY, node, "hash")
    return INT.marked(merged(marks, frame.derived(arguments.first.marks, node)))


MODELS: dict[str, Model] = {
    **each_of("int round ord", partial(_number, INT)),
    **each_of("float", partial(_number, SCALARS["float"])),
    **each_of("abs", partial(_number, UNKNOWN)),
    **each_of("str format builtins.str().format", partial(_text, text.TEXT_METHODS)),
    **each_of("json.dumps", _json),
    **each_of("repr ascii", partial(_text, ("__repr__",))),
    **each_of("builtins.str().join", _join),
    **each_of("id", _id),
    **each_of("hash", _hash),
}
