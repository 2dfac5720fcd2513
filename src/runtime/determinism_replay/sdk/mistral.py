"""Handles what Mistral's SDK adds to Temporal's."""

import inspect
import sys
import typing
from collections.abc import Callable
from importlib import import_module
from typing import Any

from determinism_runtime import payloads


def is_loaded() -> bool:
    return "mistralai.workflows" in sys.modules


def restrictions() -> Any:
    return import_module("mistralai.workflows.core.sandbox").get_sandbox_restrictions()


def converter_class() -> Any:
    return import_module("mistralai.workflows.core.temporal.payload_converter").MistralWorkflowsPayloadConverter


def wraps(function: Callable[..., Any]) -> bool:
    return str(getattr(function, "__globals__", {}).get("__name__")).startswith("mistralai.workflows.")


def packed(function: Callable[..., Any], arguments: payloads.EncodedArguments) -> list[Any]:
    """Packs arguments as Mistral's handlers take them: one mapping by parameter name, or a lone model's own fields."""
    names = list(inspect.signature(function).parameters)
    by_name = arguments if isinstance(arguments, dict) else dict(zip(names, arguments, strict=False))
    if len(names) == 1 and names[0] in by_name:
        hint = payloads.hints(function).get(names[0])
        is_union = typing.get_origin(hint) in (typing.Union, type(int | str))
        if all(map(payloads.is_model, typing.get_args(hint) if is_union else [hint])):
            return [by_name[names[0]]]
    return [by_name] if by_name else []


def awaited_input(workflow: object) -> dict[str, Callable[..., Any]]:
    """Returns the update that answers a waiting `wait_for_input`, with the signature that it must fit."""
    if not is_loaded():
        return {}
    for key, request in getattr(workflow, "__dict__", {}).get("_pending_inputs", {}).items():

        def submit_input(task_id: str, input: Any) -> None: ...

        submit_input.__annotations__ = {"task_id": typing.Literal[key], "input": request.input_schema}
        return {"__submit_input": submit_input}
    return {}
