"""Builds the sandbox, converter and interceptors that the user's worker would have."""

import asyncio
import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib import import_module
from typing import Any

from temporalio.api.failure.v1 import Failure
from temporalio.converter import DataConverter, FailureConverter, PayloadCodec, PayloadConverter
from temporalio.worker import Interceptor, WorkflowInstance, WorkflowRunner
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from determinism_replay.sdk import mistral, values
from determinism_runtime.errors import EngineError, SandboxRefusal, describe
from determinism_runtime.watchdog import Interrupted

Loading = Callable[[], AbstractContextManager[None]]


def worker_settings(parts: Iterable[Any] = ()) -> dict[str, Any]:
    """Returns keywords for a `Worker` or `Replayer`: those that the loaded code suggests, and then the given parts."""
    converter, restrictions = DataConverter.default, SandboxRestrictions.default
    if mistral.is_loaded():
        converter = DataConverter(payload_converter_class=mistral.converter_class())
        restrictions = mistral.restrictions()
    elif hasattr(sys.modules.get("pydantic"), "TypeAdapter"):  # It takes all that the default takes, and more.
        converter = import_module("temporalio.contrib.pydantic").pydantic_data_converter
    settings: dict[str, Any] = {"workflow_runner": SandboxedWorkflowRunner(restrictions), "interceptors": []}
    changes: dict[str, Any] = {}
    for part in parts:
        if isinstance(part, type) and issubclass(part, PayloadConverter | FailureConverter):
            key = "payload_converter_class" if issubclass(part, PayloadConverter) else "failure_converter_class"
            changes[key] = part
            continue
        match part() if inspect.isclass(part) or inspect.isfunction(part) else part:
            case DataConverter() as converter:
                pass
            case PayloadCodec() as codec:
                changes["payload_codec"] = codec
            case Interceptor() as interceptor:
                settings["interceptors"].append(interceptor)
            case SandboxRestrictions() as restrictions:
                settings["workflow_runner"] = SandboxedWorkflowRunner(restrictions)
            case WorkflowRunner() as runner:
                settings["workflow_runner"] = runner
            case plugin if hasattr(plugin, "configure_replayer"):
                settings.setdefault("plugins", []).append(plugin)
            case _:
                raise EngineError(f"--use takes a converter, codec, interceptor, runner or plugin, and not {part!r}")
    return {**settings, "data_converter": dataclasses.replace(converter, **changes)}


class WatchedRunner(WorkflowRunner):
    """A sandbox imports the workflow's module anew for each run, which is no workflow code."""

    def __init__(self, runner: WorkflowRunner, loading: Loading) -> None:
        self._runner = runner
        self._loading = loading

    def prepare_workflow(self, defn: Any) -> None:
        with self._loading():
            self._runner.prepare_workflow(defn)

    def create_instance(self, det: Any) -> WorkflowInstance:
        with self._loading():
            return self._runner.create_instance(det)

    def set_worker_level_failure_exception_types(self, types: Any) -> None:
        self._runner.set_worker_level_failure_exception_types(types)


@contextmanager
def told_if_refused(workflow: str) -> Iterator[None]:
    """Explains a refusal at the start of a worker, which tries each workflow in its sandbox."""
    try:
        yield
    except RuntimeError as error:
        if not (error.__cause__ and str(error).startswith("Failed validating")):
            raise
        if isinstance(error.__cause__, EngineError):
            raise error.__cause__ from None
        converter = DataConverter.default
        converter.failure_converter.to_failure(error.__cause__, converter.payload_converter, failure := Failure())
        refusal = values.task_failure(f"a worker would refuse to load {workflow}", failure)
        advice = "Import it under `with workflow.unsafe.imports_passed_through():`, or name your own runner with --use."
        operation, source = getattr(refusal, "operation", "import"), values.raised_at(failure)
        raise SandboxRefusal(f"{refusal}. {advice}", operation, source) from None


@contextmanager
def running_loop(loop: asyncio.AbstractEventLoop | None) -> Iterator[None]:
    outer = asyncio._get_running_loop()
    # From Python 3.14 a thread has one current task, whatever its loop.
    if outer and (task := asyncio.current_task()):
        asyncio._leave_task(outer, task)
    asyncio._set_running_loop(loop)
    try:
        yield
    finally:
        asyncio._set_running_loop(outer)
        if outer and task:
            asyncio._enter_task(outer, task)


class MainThread(ThreadPoolExecutor):
    """Runs jobs on the main thread, since only there can workflow code be interrupted and its effects be traced."""

    def __init__(self, around: Loading = nullcontext) -> None:
        super().__init__()
        self._around = around

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future: Future[Any] = Future()
        with running_loop(None):
            try:
                with self._around():
                    future.set_result(fn(*args, **kwargs))
            except (Exception, SystemExit, Interrupted) as error:
                future.set_exception(RuntimeError(describe(error)))
        return future
