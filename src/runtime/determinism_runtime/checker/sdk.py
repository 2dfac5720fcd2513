"""A worker's job on the real SDK: replay histories exported from a server through its own `Replayer`."""

import asyncio
import json
import os
import re
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

import temporalio.workflow
from temporalio.client import WorkflowHistory
from temporalio.converter import DataConverter
from temporalio.worker import Replayer
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner

from determinism_runtime.checker.jobs import Difference, Job, Outcome
from determinism_runtime.checker.loader import find_classes
from determinism_runtime.checker.offline import MISTRAL_OFFLINE
from determinism_runtime.errors import EngineError, HistoryError


def prepare() -> None:
    os.environ.update(MISTRAL_OFFLINE)


def workflow_time() -> float | None:
    return temporalio.workflow.time() if temporalio.workflow.in_workflow() else None


def perform(job: Job, module: ModuleType, outcome: Outcome) -> None:
    classes = {_name_of(cls): cls for cls in find_classes(module, job.class_name, _name_of)}
    histories = {name: _parse(name, data) for name, data in job.histories.items()}
    for name, history in histories.items():
        outcome.workflows.append(workflow := _workflow_of(history))
        if workflow not in classes:
            known = ", ".join(map(str, classes))
            raise EngineError(f"{name} is a history of {workflow}, and {job.path} offers only {known}")
    asyncio.run(_replay(list(classes.values()), histories, outcome, passes=2 if job.world.warm else 1))


async def _replay(classes: list[type], histories: dict[str, WorkflowHistory], outcome: Outcome, passes: int) -> None:
    replayer = Replayer(workflows=classes, **worker_settings())
    for name, history in histories.items():
        for _ in range(passes):
            result = await replayer.replay_workflow(history, raise_on_replay_failure=False)
        if failure := result.replay_failure:
            if re.search(r"temporalio/(converter|contrib/pydantic)", str(failure)):
                raise EngineError(f"{name} needs a converter or codec that replay does not have: {_gist(str(failure))}")
            outcome.differences.append(Difference(name, _workflow_of(history), "diverged", error=_gist(str(failure))))


def worker_settings() -> dict[str, Any]:
    """The sandbox and converter that the loaded code's SDK would give its worker."""
    if "mistralai.workflows" in sys.modules:
        sandbox = import_module("mistralai.workflows.core.sandbox")
        converters = import_module("mistralai.workflows.core.temporal.payload_converter")
        return {
            "workflow_runner": SandboxedWorkflowRunner(restrictions=sandbox.get_sandbox_restrictions()),
            "data_converter": DataConverter(payload_converter_class=converters.MistralWorkflowsPayloadConverter),
        }
    if "pydantic" in sys.modules:
        return {"data_converter": import_module("temporalio.contrib.pydantic").pydantic_data_converter}
    return {"data_converter": DataConverter.default}


def _name_of(cls: type) -> str | None:
    return getattr(vars(cls).get("__temporal_workflow_definition"), "name", None)


def _workflow_of(history: WorkflowHistory) -> str:
    return history.events[0].workflow_execution_started_event_attributes.workflow_type.name


def _parse(name: str, data: bytes) -> WorkflowHistory:
    try:
        history = WorkflowHistory.from_json("replay", json.loads(data))
        started = history.events[0].workflow_execution_started_event_attributes
    except Exception as error:  # The SDK lets the errors of JSON, protobuf and its own checks through.
        raise HistoryError(
            f"{name} is not a history as `temporal workflow show --output json` exports it: {error}"
        ) from None
    return WorkflowHistory(started.workflow_id or history.workflow_id, history.events)


def _gist(failure: str) -> str:
    """The SDK wraps its message in a dump of the whole failure, stack trace included."""
    message = re.search(r'message: "((?:[^"\\]|\\.)*)"', failure)
    return message[1] if message else failure
