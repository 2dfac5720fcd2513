"""Drives one run in the SDK's memory: a history's inputs go in as jobs, and its commands come out as events."""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from temporalio.bridge.proto.child_workflow import StartChildWorkflowExecutionFailedCause as StartFailure
from temporalio.bridge.proto.workflow_activation import InitializeWorkflow, WorkflowActivation
from temporalio.converter import PayloadConverter
from temporalio.worker import HandleUpdateInput, Interceptor, WorkflowInboundInterceptor

from determinism_replay.sdk import bridge, mistral, values
from determinism_replay.sdk.commands import Commands
from determinism_runtime import payloads, watchdog
from determinism_runtime.errors import EngineError, ReadOnlyError, TaskFailed, TaskTimedOut, describe
from determinism_runtime.events import Event, Failure
from determinism_runtime.events import EventType as Type
from determinism_runtime.failures import ALREADY_STARTED, CANCELED
from determinism_runtime.history import History

ActivationJob = dict[str, Any]
_VALID = "the update is valid"


class ValidateOnly(Interceptor):
    """The SDK runs an update's handler right after its validator. The engine records the update in between."""

    class Inbound(WorkflowInboundInterceptor):
        def handle_update_validator(self, input: HandleUpdateInput) -> None:
            super().handle_update_validator(input)
            raise ValueError(_VALID)

    def workflow_interceptor_class(self, input: Any) -> type[WorkflowInboundInterceptor]:
        return self.Inbound


def takes_anything(*arguments: Any) -> None:
    """Stands for the signature of a dynamic workflow or handler."""


@dataclass
class SdkRun:
    history: History
    _definition: Any
    _create: Callable[[Any], Any]
    _converter: PayloadConverter
    _timeout: float
    _commands: Commands = field(default_factory=Commands)
    _position: int = 0
    _sandbox: Any = None
    _instance: Any = None

    @property
    def _run_id(self) -> str:
        return f"{self.history.started.seed:032x}"

    def run_task(self, event: Event, position: int, recorded: Sequence[Event] | None = None) -> list[Event]:
        self._position = position
        patches = [each.name for each in recorded or () if each.type is Type.MARKER_RECORDED and each.payload is None]
        jobs = [*({"notify_has_patch": {"patch_id": name}} for name in patches), self._job(event)]
        commands = self._commands.of(self._activate(jobs, replaying=recorded is not None))
        self._commands.require_known()
        # A real engine lets the marker of a deprecated patch be missing from a replay, so none is recorded.
        optional = self._commands.deprecated - set(patches)
        return [each for each in commands if not (each.type is Type.MARKER_RECORDED and each.name in optional)]

    def ask(self, kind: str, name: str, arguments: payloads.EncodedArguments) -> Any:
        given = self._from_outside(self._handler(kind, name), arguments)
        if kind == "query":
            job: ActivationJob = {"query_workflow": {"query_id": "query", "query_type": name, "arguments": given}}
        elif getattr(self._definition_of(kind, name), "validator", None):
            job = {"do_update": {"id": "check", "name": name, "input": given, "run_validator": True}}
        else:
            return None
        *_, answer = self._activate([job], replaying=False).completion.successful.commands
        if answer.respond_to_query.HasField("succeeded"):
            return values.value_of(answer.respond_to_query.succeeded.response)
        failure = answer.respond_to_query.failed if kind == "query" else answer.update_response.rejected
        if failure.application_failure_info.type in ("ReadOnlyContextError", "RestrictedWorkflowAccessError"):
            raise ReadOnlyError(values.summary(failure))
        if failure.message != _VALID:
            raise ValueError(failure.message)
        return None

    def handlers(self, kind: str) -> dict[str, Callable[..., Any]]:
        names = [name or "" for name in bridge.handlers(self._instance, kind)]
        known = {name: self._handler(kind, name) for name in names if not name.startswith("__")}
        return known | (mistral.awaited_input(bridge.workflow_object(self._instance)) if kind == "update" else {})

    def result_hint(self, seq: int) -> Any:
        kind, number, _ = self._commands.opened[seq]
        return bridge.result_type(self._instance, kind, number) or Any

    def waiting_at(self) -> str | None:
        return bridge.waits_at(self._instance)

    def evict(self) -> None:
        if self._instance:
            with suppress(EngineError):
                self._activate([{"remove_from_cache": {}}], replaying=True)

    def _definition_of(self, kind: str, name: str) -> Any:
        # The types in a definition from outside the sandbox are no proxies.
        known = bridge.handlers(self._instance, kind) | bridge.handlers(self._definition, kind)
        return known.get(name) or known.get(None)

    def _handler(self, kind: str, name: str) -> Callable[..., Any]:
        handler = self._definition_of(kind, name)
        if not (handler and handler.name):
            return takes_anything
        function: Callable[..., Any] = handler.fn
        return payloads.bound(function) if handler.is_method else function

    def _activate(self, jobs: list[Any], *, replaying: bool) -> bridge.Activation:
        request = WorkflowActivation(run_id=self._run_id, jobs=jobs, is_replaying=replaying)
        request.timestamp.FromMilliseconds(self.history.events[self._position].time)
        request.history_length, request.history_size_bytes = self._position + 1, self.history.sizes[self._position]
        request.continue_as_new_suggested = self.history.is_long(self._position)
        self._sandbox = self._sandbox or self._create(request)
        name = self.history.started.name
        seen = [bridge.Activation(self._instance, request)]
        stuck_at: list[str | None] = []
        bridge.observer = seen.append
        try:
            with suppress(watchdog.Interrupted), watchdog.limit(self._timeout, stuck_at.append):
                completion = self._sandbox.activate(request)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            raise TaskFailed(f"the workflow task of {name} failed: {describe(error)}") from None
        if stuck_at:
            raise TaskTimedOut.after(name, self._timeout, stuck_at[0])
        self._instance = seen[-1].instance
        if completion.HasField("failed"):
            raise values.task_failure(f"the workflow task of {name} failed", completion.failed.failure)
        return seen[-1]

    # These methods turn inputs into jobs.

    def _job(self, event: Event) -> ActivationJob:
        match event.type:
            case Type.WORKFLOW_EXECUTION_STARTED:
                return {"initialize_workflow": self._start(event)}
            case Type.WORKFLOW_EXECUTION_CANCEL_REQUESTED:
                return {"cancel_workflow": {}}
            case Type.WORKFLOW_EXECUTION_SIGNALED:
                given = self._arguments(event, self._handler("signal", event.name))
                return {"signal_workflow": {"signal_name": event.name, "input": given}}
            case Type.WORKFLOW_UPDATE_ACCEPTED:
                given = self._arguments(event, self._handler("update", event.name))
                key = f"update-{event.id}"
                return {"do_update": {"id": key, "protocol_instance_id": key, "name": event.name, "input": given}}
        kind, seq, command = self._commands.opened[event.seq]
        if kind == "timer":
            return {"fire_timer": {"seq": seq}}
        if kind in ("signal", "cancel"):
            job = "resolve_signal_external_workflow" if kind == "signal" else "resolve_request_cancel_external_workflow"
            return {job: {"seq": seq, "failure": event.failure and values.message_of(event.failure, self._converter)}}
        if event.type is Type.CHILD_WORKFLOW_STARTED:
            return {"resolve_child_workflow_execution_start": {"seq": seq, "succeeded": {"run_id": f"{event.id:032x}"}}}
        if event.failure == ALREADY_STARTED:
            failed: ActivationJob = {"workflow_id": command.workflow_id, "workflow_type": command.name}
            failed["cause"] = StartFailure.START_CHILD_WORKFLOW_EXECUTION_FAILED_CAUSE_WORKFLOW_ALREADY_EXISTS
            return {"resolve_child_workflow_execution_start": {"seq": seq, "failed": failed}}
        job = "resolve_activity" if kind == "activity" else "resolve_child_workflow_execution"
        return {job: {"seq": seq, "result": self._result(event, command)}}

    def _start(self, event: Event) -> InitializeWorkflow:
        start = InitializeWorkflow.FromString(event.options.for_sdk)
        start.workflow_type, start.workflow_id, start.randomness_seed = event.name, event.workflow_id, event.seed
        start.attempt = 1
        start.first_execution_run_id = start.first_execution_run_id or self._run_id
        start.start_time.FromMilliseconds(event.time)
        start.workflow_task_timeout.FromSeconds(10)
        start.arguments.extend(self._arguments(event, payloads.bound(self._definition.run_fn)))
        return start

    def _result(self, event: Event, command: Event) -> ActivationJob:
        if not event.failure:
            return {"completed": {"result": values.payload_of(event.payload, self._converter)}}
        if command.local:
            message = values.message_of(event.failure, self._converter)
        elif command.type is Type.ACTIVITY_TASK_SCHEDULED:
            text = "Activity cancelled" if event.failure == CANCELED else "Activity task failed"
            message = values.message_of(Failure("ActivityError", text, cause=event.failure), self._converter)
            info = message.activity_failure_info
            info.activity_type.name, info.activity_id = command.name, command.activity_id
        else:
            failure = Failure("ChildWorkflowError", "Child Workflow execution failed", cause=event.failure)
            message = values.message_of(failure, self._converter)
            child = message.child_workflow_execution_failure_info
            child.workflow_type.name, child.workflow_execution.workflow_id = command.name, command.workflow_id
        return {"cancelled" if event.failure == CANCELED else "failed": {"failure": message}}

    def _arguments(self, event: Event, function: Callable[..., Any]) -> list[Any]:
        if event.cause:  # Another run sent them, in the form that the SDK wants.
            return [values.payload_of(each, self._converter) for each in event.payload]
        return self._from_outside(function, event.payload)

    def _from_outside(self, function: Callable[..., Any], arguments: payloads.EncodedArguments) -> list[Any]:
        listed = (mistral.packed if mistral.wraps(function) else payloads.by_position)(function, arguments)
        return [values.payload_of(each, self._converter) for each in listed]
