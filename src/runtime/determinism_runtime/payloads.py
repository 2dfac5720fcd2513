"""Values cross into and out of a history as JSON, and get their types back from annotations."""

import base64
import dataclasses
import enum
import inspect
import json
import math
import sys
import typing
from collections.abc import Callable, Mapping
from functools import lru_cache
from types import MethodType
from typing import Any

import msgspec

#: The arguments of a call come by position, or by name.
EncodedArguments = list[Any] | dict[str, Any]

_BYTES = "$bytes"


def encode(value: Any) -> Any:
    if isinstance(value, enum.Enum):
        return encode(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if type(value) is str and not value.isascii():
        # A pair of surrogates, as JSON escapes an emoji, becomes its character. Half of a pair is no text, and raises.
        return value.encode("utf-16", "surrogatepass").decode("utf-16")
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, bytes | bytearray):
        return {_BYTES: base64.b64encode(value).decode()}
    if isinstance(value, list | tuple):
        return [encode(item) for item in value]
    if isinstance(value, set | frozenset):
        # A set arrives as a set, so its order is no part of its value.
        return sorted(map(encode, value), key=repr)
    if isinstance(value, Mapping):
        return {str(encode(key)): encode(item) for key, item in value.items()}
    if is_model(type(value)):
        return encode(value.model_dump(by_alias=True))
    if dataclasses.is_dataclass(value):
        return {field.name: encode(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if pydantic := sys.modules.get("pydantic"):
        return pydantic.TypeAdapter(Any).dump_python(value, mode="json")
    return msgspec.to_builtins(value)


def decode(payload: Any, hint: Any) -> Any:
    # It goes through text, so that the workflow gets a copy and cannot change the history.
    text = json.dumps(payload)
    value = json.loads(text, object_hook=lambda item: base64.b64decode(item[_BYTES]) if _BYTES in item else item)
    if hint is Any:
        return value
    # Code that uses pydantic gets its validators run, as under the real SDKs. Other code does not need it installed.
    if "pydantic" not in sys.modules:
        return msgspec.convert(value, hint, strict=False, str_keys=True)
    return _adapter(hint).validate_python(value) if _BYTES in text else _adapter(hint).validate_json(text)


@lru_cache(maxsize=256)
def _adapter(hint: Any) -> Any:
    return sys.modules["pydantic"].TypeAdapter(hint)


def is_model(hint: Any) -> bool:
    return isinstance(hint, type) and hasattr(hint, "model_validate")


def bound(method: Callable[..., Any]) -> Callable[..., Any]:
    """Returns the method with a signature that has no `self`."""
    return MethodType(method, object)


def hints(function: Callable[..., Any], *, with_constraints: bool = False) -> dict[str, Any]:
    return _hints(inspect.unwrap(getattr(function, "__func__", function)), with_constraints)


@lru_cache(maxsize=1024)
def _hints(function: Callable[..., Any], with_constraints: bool) -> dict[str, Any]:
    try:
        return typing.get_type_hints(function, include_extras=with_constraints)
    except NameError:  # A name may be imported only under TYPE_CHECKING.
        return {}


def result_hint(function: Callable[..., Any]) -> Any:
    return hints(function).get("return", Any)


def call(function: Callable[..., Any], arguments: EncodedArguments | None, **extra: Any) -> Any:
    """Calls `function` with recorded arguments, each converted to its parameter's type."""
    annotated = function.__init__ if isinstance(function, type) else function  # type: ignore[misc]
    types = hints(annotated)
    if isinstance(arguments, dict):
        return function(**{name: decode(item, types.get(name, Any)) for name, item in arguments.items()}, **extra)
    names = iter(inspect.signature(function).parameters)
    return function(*[decode(item, types.get(next(names, ""), Any)) for item in arguments or ()], **extra)


def as_arguments(method: Callable[..., Any], given: Any) -> EncodedArguments:
    """Reads one JSON value as a method's arguments: a mapping by parameter name, a list, or the lone argument."""
    parameters = list(inspect.signature(method).parameters.values())
    if len(parameters) != 1 or parameters[0].kind is inspect.Parameter.VAR_KEYWORD:
        if given is None:
            return []
        return given if isinstance(given, list | dict) else [given]
    lone = parameters[0]
    hint = hints(method).get(lone.name)
    fields = getattr(hint, "model_fields", getattr(hint, "__dataclass_fields__", None))
    if given is None:
        return [{}] if fields is not None and lone.default is lone.empty else []
    if isinstance(given, dict) and list(given) == [lone.name] and lone.name not in (fields or ()):
        return given
    return [] if given == {} and fields is None and lone.default is not lone.empty else [given]


def bind(function: Callable[..., Any], arguments: EncodedArguments) -> inspect.BoundArguments:
    signature = inspect.signature(function)
    return signature.bind(**arguments) if isinstance(arguments, dict) else signature.bind(*arguments)


def by_position(function: Callable[..., Any], arguments: EncodedArguments) -> list[Any]:
    """Lists the arguments with defaults filled in. Temporal converts none unless it gets one for each parameter."""
    given = bind(function, arguments)
    if not given.arguments:
        return []
    given.apply_defaults()
    return list(map(encode, given.args))
