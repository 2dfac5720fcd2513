"""Turns the SDK's commands into events of a history."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace
from temporalio.api.common.v1 import Memo
from temporalio.bridge.proto.child_workflow import ChildWorkflowCancellationType, ParentClosePolicy
from temporalio.bridge.proto.workflow_activation import InitializeWorkflow

from determinism_replay.sdk.bridge import Activation
from determinism_replay.sdk.values import failure_of, value_of, values_of
from determinism_runtime.errors import Unsupported
from determinism_runtime.events import CLOSING, OPENING, Event, Options
from determinism_runtime.events import EventType as Type
from determinism_runtime.failures import CANCELED

_CANCELS = {
    "cancel_timer": (Type.TIMER_CANCELED, "timer"),
    "request_cancel_activity": (Type.ACTIVITY_TASK_CANCEL_REQUESTED, "activity"),
    "request_cancel_local_activity": (Type.ACTIVITY_TASK_CANCEL_REQUESTED, "activity"),
    "cancel_child_workflow_execution": (Type.CHILD_WORKFLOW_CANCEL_REQUESTED, "child"),
}
_KINDS = {
    Type.TIMER_STARTED: "timer",
    Type.ACTIVITY_TASK_SCHEDULED: "activity",
    Type.CHILD_WORKFLOW_INITIATED: "child",
    Type.EXTERNAL_WORKFLOW_SIGNALED: "signal",
    Type.EXTERNAL_WORKFLOW_CANCEL_REQUESTED: "cancel",
}


class Commands:
    """Tracks one run's commands. The SDK numbers each kind of operation apart, and a history numbers them together."""

    def __init__(self) -> None:
        self.opened: dict[int, tuple[str, int, Event]] = {}  #: This maps `seq` to kind, SDK's number and command.
        self.unknown: str | None = None  #: The SDK issued this kind of command, which has no event.
        self.deprecated: set[str] = set()  #: These patches are deprecated.
        self._by_number: dict[tuple[str, int], Event] = {}
        self._updates: dict[str, str] = {}
        self._started = InitializeWorkflow()
        self._run_id = ""

    def of(self, activation: Activation) -> list[Event]:
        for job in activation.request.jobs:
            if job.HasField("initialize_workflow"):
                self._started, self._run_id = job.initialize_workflow, activation.request.run_id
            elif job.HasField("do_update"):
                self._updates[job.do_update.protocol_instance_id] = job.do_update.name
        events = list(self._events(activation))
        # As a worker does, it sends the first command that ends the run, after all others.
        closing = [each for each in events if each.type in CLOSING]
        return [each for each in events if each.type not in CLOSING] + closing[:1]

    def require_known(self) -> None:
        if self.unknown:
            raise Unsupported(f"the engine cannot answer {self.unknown}: replay a history from a server instead")

    def _events(self, activation: Activation) -> Iterator[Event]:
        for command, source in zip(activation.completion.successful.commands, activation.sources, strict=False):
            kind = command.WhichOneof("variant")
            if not kind:
                continue
            body = getattr(command, kind)
            if event := self._event(kind, body):
                event.source = source
                if event.type in OPENING:
                    event.seq = len(self.opened) + 1
                    self.opened[event.seq] = (_KINDS[event.type], body.seq, event)
                    self._by_number[_KINDS[event.type], body.seq] = event
                yield event

    def _event(self, kind: str, body: Any) -> Event | None:
        match kind:
            case "start_timer":
                return Event(Type.TIMER_STARTED, payload=round(_seconds(body.start_to_fire_timeout) or 0.0, 3))
            case "schedule_activity" | "schedule_local_activity":
                event = Event(Type.ACTIVITY_TASK_SCHEDULED, name=body.activity_type, payload=values_of(body.arguments))
                return replace(event, activity_id=body.activity_id, local="local" in kind, options=_retries(body))
            case "start_child_workflow_execution":
                event = Event(Type.CHILD_WORKFLOW_INITIATED, name=body.workflow_type, workflow_id=body.workflow_id)
                return replace(event, payload=values_of(body.input), options=self._child_options(body))
            case _ if kind in _CANCELS:
                event_type, of_kind = _CANCELS[kind]
                opened = self._by_number[of_kind, body.child_workflow_seq if of_kind == "child" else body.seq]
                return Event(event_type, seq=opened.seq, name=opened.name)
            case "signal_external_workflow_execution":
                event = Event(Type.EXTERNAL_WORKFLOW_SIGNALED, name=body.signal_name, payload=values_of(body.args))
                event.workflow_id = body.child_workflow_id or body.workflow_execution.workflow_id
                return event
            case "request_cancel_external_workflow_execution":
                return Event(Type.EXTERNAL_WORKFLOW_CANCEL_REQUESTED, workflow_id=body.workflow_execution.workflow_id)
            case "set_patch_marker":
                if body.deprecated:
                    self.deprecated.add(body.patch_id)
                return Event(Type.MARKER_RECORDED, name=body.patch_id)
            case "upsert_workflow_search_attributes":
                fields = getattr(body.search_attributes, "indexed_fields", body.search_attributes)
                return _upsert("upsert_search_attributes", fields)
            case "modify_workflow_properties":
                return _upsert("upsert_memo", body.upserted_memo.fields)
            case "update_response" if not body.HasField("accepted"):
                event = Event(Type.WORKFLOW_UPDATE_COMPLETED, name=self._updates[body.protocol_instance_id])
                event.payload = value_of(body.completed)
                event.failure = failure_of(body.rejected) if body.HasField("rejected") else None
                return event
            case "update_response" | "respond_to_query" | "cancel_signal_workflow":
                return None
        return self._closing_event(kind, body)

    def _closing_event(self, kind: str, body: Any) -> Event | None:
        match kind:
            case "complete_workflow_execution":
                return Event(Type.WORKFLOW_EXECUTION_COMPLETED, payload=value_of(body.result))
            case "fail_workflow_execution":
                return Event(Type.WORKFLOW_EXECUTION_FAILED, failure=failure_of(body.failure))
            case "cancel_workflow_execution":
                return Event(Type.WORKFLOW_EXECUTION_CANCELED, failure=CANCELED)
            case "continue_as_new_workflow_execution":
                name = body.workflow_type or self._started.workflow_type
                event = Event(Type.WORKFLOW_EXECUTION_CONTINUED_AS_NEW, name=name, payload=values_of(body.arguments))
                return replace(event, options=self._next_options(body))
        self.unknown = kind
        return None

    def _child_options(self, body: Any) -> Options:
        start = InitializeWorkflow(headers=body.headers, memo=Memo(fields=body.memo))
        parent = start.parent_workflow_info
        parent.namespace, parent.workflow_id, parent.run_id = "default", self._started.workflow_id, self._run_id
        limits = filter(None, map(_seconds, (body.workflow_execution_timeout, body.workflow_run_timeout)))
        return Options(
            total_timeout=min(limits, default=None),
            outlives_parent=body.parent_close_policy == ParentClosePolicy.PARENT_CLOSE_POLICY_ABANDON,
            cancels_at_once=body.cancellation_type != ChildWorkflowCancellationType.WAIT_CANCELLATION_COMPLETED,
            for_sdk=start.SerializeToString(deterministic=True),
        )

    def _next_options(self, body: Any) -> Options:
        start = InitializeWorkflow(headers=body.headers, memo=Memo(fields=body.memo or self._started.memo.fields))
        start.continued_from_execution_run_id = self._run_id
        start.first_execution_run_id = self._started.first_execution_run_id
        if self._started.HasField("parent_workflow_info"):
            start.parent_workflow_info.CopyFrom(self._started.parent_workflow_info)
        return Options(for_sdk=start.SerializeToString(deterministic=True))


def _upsert(name: str, fields: Any) -> Event:
    return Event(Type.MARKER_RECORDED, name=name, payload={key: value_of(fields[key]) for key in sorted(fields)})


def _seconds(duration: Any) -> float | None:
    return duration.ToTimedelta().total_seconds() or None


def _retries(body: Any) -> Options:
    policy = body.retry_policy
    return Options(
        timeout=_seconds(body.start_to_close_timeout),
        total_timeout=_seconds(body.schedule_to_close_timeout),
        max_attempts=policy.maximum_attempts,
        initial_interval=_seconds(policy.initial_interval) or 1,
        backoff=policy.backoff_coefficient or 2,
        max_interval=_seconds(policy.maximum_interval),
        non_retryable=tuple(policy.non_retryable_error_types),
    )
