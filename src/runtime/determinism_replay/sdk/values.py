"""Converts payloads and failures between the SDK's messages and a history's JSON."""

import base64
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.api.enums.v1 import TimeoutType
from temporalio.api.failure.v1 import Failure as Message
from temporalio.bridge.proto.workflow_activation import InitializeWorkflow
from temporalio.converter import PayloadConverter

from determinism_runtime import payloads
from determinism_runtime.errors import SandboxRefusal, TaskFailed
from determinism_runtime.events import Failure
from determinism_runtime.failures import CANCELED, CHILD_TIMED_OUT, TIMED_OUT
from determinism_runtime.sources import is_library

_OPAQUE = "$payload"
_WRAPPERS = {"ActivityError": "activity_failure_info", "ChildWorkflowError": "child_workflow_execution_failure_info"}


def value_of(payload: Payload) -> Any:
    encoding = payload.metadata.get("encoding", b"binary/null")
    if encoding in (b"binary/null", b"binary/plain"):
        return payloads.encode(payload.data) if encoding == b"binary/plain" else None
    if encoding == b"json/plain":
        with suppress(ValueError):  # The text may hold NaN, or half of a surrogate pair.
            return payloads.encode(json.loads(payload.data, parse_constant=int))
    return {_OPAQUE: base64.b64encode(payload.SerializeToString(deterministic=True)).decode()}


def values_of(items: Iterable[Payload]) -> list[Any]:
    return list(map(value_of, items))


def payload_of(value: Any, converter: PayloadConverter) -> Payload:
    if isinstance(value, dict) and list(value) == [_OPAQUE]:
        return Payload.FromString(base64.b64decode(value[_OPAQUE]))
    return converter.to_payloads([payloads.decode(value, Any)])[0]


def without_headers_and_memo(for_sdk: bytes) -> bytes:
    start = InitializeWorkflow.FromString(for_sdk)
    start.ClearField("headers")
    start.ClearField("memo")
    return start.SerializeToString(deterministic=True)


def with_sorted_sets(base: type[PayloadConverter]) -> type[PayloadConverter]:
    """A set arrives as a set, so the order in which a converter writes it is no drift."""

    def to_payloads(self: PayloadConverter, values: Any) -> list[Payload]:
        made = base.to_payloads(self, values)
        for payload, value in zip(made, values, strict=False):
            if payload.metadata.get("encoding") == b"json/plain" and b"[" in payload.data:
                plain = json.loads(payload.data)
                if (ordered := _sorted_sets(plain, value)) != plain:
                    payload.data = json.dumps(ordered).encode()
        return made

    return type(base.__name__, (base,), {"to_payloads": to_payloads})


def _sorted_sets(plain: Any, value: Any) -> Any:
    if isinstance(plain, dict):
        members = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        members = {str(key): member for key, member in members.items()}
        return {key: _sorted_sets(item, members.get(key)) for key, item in plain.items()}
    if isinstance(plain, list) and isinstance(value, set | frozenset | list | tuple) and len(plain) == len(value):
        items = list(map(_sorted_sets, plain, value))
        return sorted(items, key=repr) if isinstance(value, set | frozenset) else items
    return plain


def failure_of(message: Message) -> Failure:
    kind = message.WhichOneof("failure_info")
    if kind in ("canceled_failure_info", "timeout_failure_info"):
        return CANCELED if kind == "canceled_failure_info" else TIMED_OUT
    info = message.application_failure_info
    return Failure(
        next((name for name, field in _WRAPPERS.items() if field == kind), info.type),
        message.message,
        info.non_retryable,
        values_of(info.details.payloads),
        info.next_retry_delay.ToTimedelta().total_seconds() or None,
        failure_of(message.cause) if message.HasField("cause") else None,
    )


def message_of(failure: Failure, converter: PayloadConverter) -> Message:
    fields: dict[str, Any]
    if failure == CANCELED:
        fields = {"canceled_failure_info": {}}
    elif failure in (TIMED_OUT, CHILD_TIMED_OUT):
        fields = {"timeout_failure_info": {"timeout_type": TimeoutType.TIMEOUT_TYPE_START_TO_CLOSE}}
    elif failure.cause and failure.type in _WRAPPERS:
        fields = {_WRAPPERS[failure.type]: {}}
    else:
        details = {"payloads": [payload_of(each, converter) for each in failure.details]}
        info = {"type": failure.type, "non_retryable": failure.non_retryable, "details": details}
        fields = {"application_failure_info": info}
    cause = message_of(failure.cause, converter) if failure.cause else None
    return Message(message=failure.message, cause=cause, **fields)


def chain(message: Message) -> Iterator[Message]:
    yield message
    if message.HasField("cause"):
        yield from chain(message.cause)


def summary(message: Message) -> str:
    """Returns one line with each cause, and the user's line that raised it."""
    causes = (f"{each.application_failure_info.type}: {each.message}".strip(": ") for each in chain(message))
    place = raised_at(message)
    return " ".join("; from ".join(causes).split()) + (f" (at {place})" if place else "")


def task_failure(what: str, message: Message) -> TaskFailed:
    for each in chain(message):
        if each.application_failure_info.type == "RestrictedWorkflowAccessError":
            name = re.sub(r"^Cannot access (\S+) from.*", r"\1", each.message, flags=re.DOTALL)
            name = name.removesuffix(".__call__")
            place = raised_at(each)
            return SandboxRefusal(f"{what}: the sandbox refuses {name}{f' (at {place})' if place else ''}", name, place)
    return TaskFailed(f"{what}: {summary(message)}")


def raised_at(message: Message) -> str | None:
    frames = re.findall(
        r'^ *File "(.+)", line (\d+)', "\n".join(each.stack_trace for each in chain(message)), re.MULTILINE
    )
    return next((f"{path}:{row}" for path, row in reversed(frames) if not is_library(path)), None)
