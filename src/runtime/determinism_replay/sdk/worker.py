"""Defines the worker whose workflows and activities run on the real SDK."""

import asyncio
import dataclasses
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from importlib import import_module
from importlib.metadata import version
from typing import Any

import temporalio
import temporalio.workflow
from temporalio.api.failure.v1 import Failure as Message
from temporalio.testing import ActivityEnvironment
from temporalio.worker import Replayer

from determinism_replay.sdk import bridge, mistral, settings, values
from determinism_replay.sdk.offline import keep_offline
from determinism_replay.sdk.run import SdkRun, ValidateOnly, takes_anything
from determinism_runtime import payloads
from determinism_runtime.engine import Engine
from determinism_runtime.errors import EngineError
from determinism_runtime.events import Event, Failure
from determinism_runtime.history import History
from determinism_runtime.replay import Run
from determinism_runtime.sources import is_library
from determinism_runtime.worker import ActivityInfo, Worker


class SdkWorker(Worker):
    """This worker is made once the user's code is loaded, because that code decides the settings."""

    def __init__(self, parts: Iterable[Any] = (), loading: settings.Loading = nullcontext) -> None:
        super().__init__()
        self.sdk = f"temporalio {temporalio.__version__}"
        if mistral.is_loaded():
            self.sdk = f"mistralai-workflows {version('mistralai-workflows')} on {self.sdk}"
        # A Replayer applies the plugins. It wants a workflow, and checks none until it runs.
        config: Any = Replayer(workflows=[_Probe], **settings.worker_settings(parts)).config(active_config=True)
        self.config = config | {
            "plugins": (),
            "workflow_task_executor": settings.MainThread(),
            "workflow_runner": settings.WatchedRunner(config["workflow_runner"], loading),
        }
        self._converter = config["data_converter"]
        self._workflows: dict[str, type] = {}
        self._defined: dict[tuple[str, str], Any] = {}
        self._unsearched: Iterator[dict[str, Any]] | None = None
        self._factories: dict[str, Callable[[Any], Any]] = {}

    @staticmethod
    def name_of(cls: type) -> str | None:
        definition = bridge.workflow_definition(cls)
        return definition and (definition.name or cls.__name__)

    @staticmethod
    def workflow_time() -> float | None:
        return bridge.running.request.timestamp.ToMilliseconds() / 1000 if bridge.running else None

    def register(self, workflow: type) -> str:
        name = self.name_of(workflow) or ""
        self._workflows[name] = workflow
        return name

    def workflow(self, name: str) -> type | None:
        return self._workflows.get(name) or self._find("workflow", name)

    def entrypoint(self, workflow: str) -> Callable[..., Any] | None:
        definition = bridge.workflow_definition(self.workflow(workflow))
        return definition and (payloads.bound(definition.run_fn) if definition.name else takes_anything)

    def activity(self, name: str) -> Callable[..., Any] | None:
        found = self._find("activity", name)
        return found.__call__ if isinstance(found, type) else found

    def start(self, history: History, task_timeout: float) -> Run:
        name = history.started.name
        if not (cls := self.workflow(name)):
            raise EngineError(f"{name} is not a workflow that the loaded code defines")
        if name not in self._factories:
            canonical = values.with_sorted_sets(self._converter.payload_converter_class)
            own = {
                "workflows": [cls],
                "interceptors": [ValidateOnly(), *self.config["interceptors"]],
                "data_converter": dataclasses.replace(self._converter, payload_converter_class=canonical),
            }
            with settings.running_loop(asyncio.AbstractEventLoop()), settings.told_if_refused(name):  # type: ignore[abstract]
                self._factories[name] = bridge.factory(self.config | own)

        def create(request: Any) -> Any:
            with settings.running_loop(asyncio.AbstractEventLoop()):  # type: ignore[abstract]
                return self._factories[name](request)

        return SdkRun(history, bridge.workflow_definition(cls), create, self._converter.payload_converter, task_timeout)

    def _find(self, kind: str, name: str) -> Any:
        """Finds a workflow or activity, nearest to the target first. Libraries are searched only on a miss."""
        if self._unsearched is None:
            nearest = [sys.modules[cls.__module__] for cls in self._workflows.values()]
            members = [getattr(module, "__dict__", {}) for module in (*nearest, *list(sys.modules.values()))]
            self._unsearched = iter(sorted(members, key=lambda each: is_library(each.get("__file__") or "")))
        while (kind, name) not in self._defined and (module := next(self._unsearched, None)) is not None:
            for member in list(module.values()):
                is_class = issubclass(type(member), type)
                if is_class and (workflow := self.name_of(member)):
                    self._defined.setdefault(("workflow", workflow), member)
                methods = list(vars(member).values()) if is_class else []
                for each in (member, *methods):
                    if activity := bridge.activity_name(each):
                        self._defined.setdefault(("activity", activity), each)
        return self._defined.get((kind, name))

    def _call(self, function: Callable[..., Any], scheduled: Event, info: ActivityInfo) -> Any:
        environment = ActivityEnvironment()
        environment.info = dataclasses.replace(environment.info, is_local=scheduled.local, **vars(info))
        converter = environment.payload_converter = self._converter.payload_converter
        given = [values.payload_of(each, converter) for each in scheduled.payload]
        if getattr(function, "__has_kwargs__", False):  # Mistral packs these into one mapping.
            return environment.run(function, **converter.from_payloads(given)[0])
        hints = payloads.hints(function)
        types: list[Any] = [hints.get(name) for name in inspect.signature(function).parameters]
        return environment.run(function, *converter.from_payloads(given, types[: len(given)]))

    def _encode(self, result: Any) -> Any:
        return values.value_of(self._converter.payload_converter.to_payloads([result])[0])

    def _failure(self, error: Exception) -> Failure:
        self._converter.failure_converter.to_failure(error, self._converter.payload_converter, message := Message())
        return values.failure_of(message)


@temporalio.workflow.defn(name="__probe__", sandboxed=False)
class _Probe:
    @temporalio.workflow.run
    async def run(self, seconds: int) -> int:
        await temporalio.workflow.sleep(seconds)
        return seconds


def prepare(*, with_mistral: bool) -> None:
    """Patches the SDK for good, and tries it, so that no workflow is blamed for a version that has changed."""
    keep_offline()
    if with_mistral:
        import_module("mistralai.workflows")
    bridge.install()
    Engine(worker=SdkWorker()).run(_Probe, 1)
