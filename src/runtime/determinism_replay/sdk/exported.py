"""Replays the histories that a server exported. The SDK's own `Replayer` judges them, and this module explains why."""

import asyncio
import copy
import dataclasses
import json
import re
from collections.abc import AsyncIterator, Callable, Iterator
from typing import Any

from temporalio.api.common.v1 import Payload
from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer

from determinism_replay.sdk import bridge, mistral, values
from determinism_replay.sdk.commands import Commands
from determinism_replay.sdk.settings import MainThread, told_if_refused
from determinism_replay.sdk.worker import SdkWorker
from determinism_runtime import watchdog
from determinism_runtime.errors import EngineError, HistoryError, TaskFailed, TaskTimedOut
from determinism_runtime.events import CANCELLING, Event
from determinism_runtime.events import EventType as Type
from determinism_runtime.replay import Replay

_PLAIN = {
    "timer_canceled": Type.TIMER_CANCELED,
    "activity_task_cancel_requested": Type.ACTIVITY_TASK_CANCEL_REQUESTED,
    "request_cancel_external_workflow_execution_initiated": Type.EXTERNAL_WORKFLOW_CANCEL_REQUESTED,
    "workflow_execution_canceled": Type.WORKFLOW_EXECUTION_CANCELED,
}
_IN_CONVERTER = re.compile(r"temporalio[/\\](converter|contrib[/\\]pydantic)")


def parse(name: str, data: bytes) -> WorkflowHistory:
    try:
        history = WorkflowHistory.from_json("replay", json.loads(data))
        started = history.events[0].workflow_execution_started_event_attributes
    except Exception as error:  # The SDK lets the errors of JSON, protobuf and its own checks through.
        raise HistoryError(
            f"{name} is not a history as `temporal workflow show --output json` exports it: {error}"
        ) from None
    return WorkflowHistory(started.workflow_id or history.workflow_id, history.events)


def workflow_of(history: WorkflowHistory) -> str:
    return history.events[0].workflow_execution_started_event_attributes.workflow_type.name


class ExportReplayer:
    def __init__(self, worker: SdkWorker, task_timeout: float, *, has_parts: bool) -> None:
        self._worker = worker
        self._timeout = task_timeout
        self._knows_converter = has_parts or mistral.is_loaded()

    def replay(self, histories: list[tuple[str, WorkflowHistory]], before: Callable[[], None]) -> list[Replay]:
        names = dict.fromkeys(workflow_of(history) for _, history in histories)
        config = self._worker.config | {"workflows": [self._worker.workflow(name) for name in names]}
        with told_if_refused(", ".join(names)):
            return asyncio.run(self._replay(config, histories, before))

    async def _replay(
        self, config: Any, histories: list[tuple[str, WorkflowHistory]], before: Callable[[], None]
    ) -> list[Replay]:
        seen: list[bridge.Activation] = []
        stuck_at: list[str | None] = []
        # The worker goes on to run its codec over the completion.
        bridge.observer = lambda each: seen.append(dataclasses.replace(each, completion=copy.deepcopy(each.completion)))

        async def each() -> AsyncIterator[WorkflowHistory]:
            for _, history in histories:
                before()
                yield history

        config["workflow_task_executor"] = MainThread(lambda: watchdog.limit(self._timeout, stuck_at.append))
        replays: list[Replay] = []
        async with Replayer(**config).workflow_replay_iterator(each()) as results:
            async for result in results:
                name, history = histories[len(replays)]
                if stuck_at:
                    raise TaskTimedOut.after(workflow_of(history), self._timeout, stuck_at[0])
                failure = result.replay_failure
                replays.append(await self._explain(name, history, seen, str(failure)) if failure else Replay())
                seen.clear()
        return replays

    async def _explain(
        self, name: str, history: WorkflowHistory, seen: list[bridge.Activation], failure: str
    ) -> Replay:
        error = TaskFailed(_gist(failure))
        for completion in (activation.completion for activation in seen):
            raised = [command.fail_workflow_execution.failure for command in completion.successful.commands]
            for message in (completion.failed.failure, *raised):
                self._require_readable(name, message)
            if completion.HasField("failed"):
                error = values.task_failure("its task failed", completion.failed.failure)
        if (not seen or "Failed encoding" in failure) and "Nondeterminism" not in failure:
            raise EngineError(f"{name} cannot be replayed: {error}")
        codec = self._worker.config["data_converter"].payload_codec
        recorded: list[Event] = []
        for event in map(copy.deepcopy, history.events):
            kind = event.WhichOneof("attributes") or "version"
            body = getattr(event, kind)
            if codec:
                for payload in _payloads(body):
                    payload.CopyFrom((await codec.decode([payload]))[0])
            recorded += filter(None, [_command(kind.removesuffix("_event_attributes"), body)])
        replayed = list(_as_a_server_records(seen))
        keys = [list(map(_compared, side)) for side in (recorded, replayed)]
        index = next((i for i, pair in enumerate(zip(*keys, strict=False)) if pair[0] != pair[1]), min(map(len, keys)))
        return Replay(recorded, replayed, diverged_at=index, error=error)

    def _require_readable(self, name: str, message: Any) -> None:
        """With a converter that is only guessed, a payload that does not convert says nothing about the code."""
        causes = list(values.chain(message))
        is_unknown = any("Unknown payload encoding" in each.message for each in causes)
        if is_unknown or (not self._knows_converter and any(_IN_CONVERTER.search(each.stack_trace) for each in causes)):
            raise EngineError(
                f"{name} needs a converter or codec: name your worker's with --use MODULE:NAME "
                f"({values.summary(message)})"
            )


def _compared(command: Event) -> tuple[Any, ...]:
    if command.type in (Type.ACTIVITY_TASK_SCHEDULED, Type.CHILD_WORKFLOW_INITIATED, Type.MARKER_RECORDED):
        return command.type, command.name, command.workflow_id, command.activity_id, command.local
    is_cancel = command.type is Type.CHILD_WORKFLOW_CANCEL_REQUESTED
    return (Type.EXTERNAL_WORKFLOW_CANCEL_REQUESTED if is_cancel else command.type,)


def _as_a_server_records(seen: list[bridge.Activation]) -> Iterator[Event]:
    """A worker sends nothing of what one task starts and cancels, and a local activity only once it has ended."""
    commands = Commands()
    local: dict[int, Event] = {}
    for activation in seen:
        ended = [job.resolve_activity.seq for job in activation.request.jobs]
        yield from (local.pop(number) for number in ended if number in local)
        events = commands.of(activation)
        cancelled = {each.seq for each in events if each.type in CANCELLING}
        undone = cancelled & {each.seq for each in events if each.type not in CANCELLING}
        for event in events:
            if event.local:
                local[commands.opened[event.seq][1]] = event
            elif event.seq not in undone and event.type is not Type.WORKFLOW_UPDATE_COMPLETED:
                yield event
    yield from local.values()


def _command(kind: str, body: Any) -> Event | None:
    match kind:
        case "activity_task_scheduled":
            event = Event(Type.ACTIVITY_TASK_SCHEDULED, name=body.activity_type.name, activity_id=body.activity_id)
        case "start_child_workflow_execution_initiated":
            event = Event(Type.CHILD_WORKFLOW_INITIATED, name=body.workflow_type.name, workflow_id=body.workflow_id)
        case "signal_external_workflow_execution_initiated":
            event = Event(Type.EXTERNAL_WORKFLOW_SIGNALED, name=body.signal_name)
            event.workflow_id = body.workflow_execution.workflow_id
        case "workflow_execution_continued_as_new":
            event = Event(Type.WORKFLOW_EXECUTION_CONTINUED_AS_NEW, name=body.workflow_type.name)
        case "timer_started":
            return Event(Type.TIMER_STARTED, payload=body.start_to_fire_timeout.ToTimedelta().total_seconds())
        case "workflow_execution_completed":
            return Event(Type.WORKFLOW_EXECUTION_COMPLETED, payload=(*values.values_of(body.result.payloads), None)[0])
        case "workflow_execution_failed":
            return Event(Type.WORKFLOW_EXECUTION_FAILED, failure=values.failure_of(body.failure))
        case "marker_recorded" if body.marker_name == "core_local_activity":
            data = json.loads(body.details["data"].payloads[0].data)
            return Event(
                Type.ACTIVITY_TASK_SCHEDULED, name=data["activity_type"], activity_id=data["activity_id"], local=True
            )
        case "marker_recorded" if "patch-data" in body.details:
            return Event(Type.MARKER_RECORDED, name=json.loads(body.details["patch-data"].payloads[0].data)["id"])
        case "upsert_workflow_search_attributes" if (
            "TemporalChangeVersion" not in body.search_attributes.indexed_fields
        ):
            return Event(Type.MARKER_RECORDED, name="upsert_search_attributes")
        case "workflow_properties_modified":
            return Event(Type.MARKER_RECORDED, name="upsert_memo")
        case _:
            return Event(_PLAIN[kind]) if kind in _PLAIN else None
    event.payload = values.values_of(body.input.payloads)
    return event


def _payloads(body: Any) -> list[Payload]:
    return [each for field in ("input", "result") for each in getattr(getattr(body, field, None), "payloads", ())]


def _gist(failure: str) -> str:
    """The SDK wraps its message in a dump of the whole failure, stack trace included."""
    message = re.search(r'message: "((?:[^"\\]|\\.)*)"', failure)
    return message[1] if message else failure
