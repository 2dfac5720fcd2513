"""Imitates the modules of `mistralai.workflows`, and of `mistralai_workflows` as 2.x calls it."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any

from determinism_replay.imitation.missing import missing, namespace
from determinism_replay.imitation.temporal import ParentClosePolicy, heartbeat
from determinism_runtime import workflow
from determinism_runtime.failures import ActivityError, ApplicationError
from determinism_runtime.instance import current
from determinism_runtime.operations import activities_are_local, activity
from determinism_runtime.worker import Depends

_WORKFLOW_2X = """
    define entrypoint signal query update execute_workflow wait_condition continue_as_new should_continue_as_new unsafe
"""
_WORKFLOW_3X = f"{_WORKFLOW_2X} now uuid4 random sleep"


class WorkflowError(ApplicationError):
    pass


class InteractiveWorkflow:
    wait_for_input = missing("InteractiveWorkflow.wait_for_input")


@contextmanager
def run_activities_locally() -> Iterator[None]:
    token = activities_are_local.set(True)
    try:
        yield
    finally:
        activities_are_local.reset(token)


def get_execution_id() -> str | None:
    return current().history.started.workflow_id if workflow.in_workflow() else None


def _modules(package: str, workflow_names: str) -> dict[str, dict[str, Any]]:
    members = {name: getattr(workflow, name) for name in workflow_names.split()}
    workflow_module = namespace(f"{package}.workflow", members)
    exceptions = {"WorkflowError": WorkflowError, "ActivityError": ActivityError}
    exports = exceptions | {
        "workflow": workflow_module,
        "activity": activity,
        "activity_heartbeat": heartbeat,
        "execute_workflow": workflow.execute_workflow,
        "get_execution_id": get_execution_id,
        "run_activities_locally": run_activities_locally,
        "InteractiveWorkflow": InteractiveWorkflow,
        "ParentClosePolicy": ParentClosePolicy,
        "Depends": Depends,
        # These configure the worker and the server, and never reach a history.
        "RateLimit": SimpleNamespace,
        "Schedule": SimpleNamespace,
    }
    return {
        package: exports,
        f"{package}.exports": exports,
        f"{package}.exceptions": exceptions,
        f"{package}.core": {},
        f"{package}.core.interactive_workflow": {"InteractiveWorkflow": InteractiveWorkflow},
        f"{package}.core.workflow": {"workflow": workflow_module, "ParentClosePolicy": ParentClosePolicy},
        f"{package}.core.activity": {"activity": activity, "activity_heartbeat": heartbeat},
    }


MODULES = _modules("mistralai.workflows", _WORKFLOW_3X) | _modules("mistralai_workflows", _WORKFLOW_2X)
