"""As behaviours.py, with what only a real SDK offers."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.common import RawValue, RetryPolicy
from temporalio.exceptions import ApplicationError, ChildWorkflowError, WorkflowAlreadyStartedError

ONCE = {"start_to_close_timeout": timedelta(seconds=30), "retry_policy": RetryPolicy(maximum_attempts=1)}


@activity.defn
async def refuse() -> None:
    raise KeyError("closed")


@workflow.defn
class Helper:
    @workflow.run
    async def run(self, task: str) -> None:
        if task == "report":
            parent = workflow.get_external_workflow_handle(workflow.info().parent.workflow_id)
            await parent.signal("heard", workflow.memo_value("word"))
        elif task == "fail":
            await workflow.execute_activity(refuse, **ONCE)
        else:
            await asyncio.sleep(600)


@workflow.defn
class ExternalHandles:
    """[["hello"], "ExternalWorkflowExecutionNotFound", "CancelledError"]"""

    @workflow.run
    async def run(self) -> list:
        heard = []
        workflow.set_signal_handler("heard", lambda word: heard.append(word))
        child = await workflow.start_child_workflow(Helper.run, "report", memo={"word": "hello"})
        await child
        seen = [heard]
        try:
            await workflow.get_external_workflow_handle(child.id).signal("late")
        except ApplicationError as error:
            seen.append(error.type)
        child = await workflow.start_child_workflow(Helper.run, "wait")
        await workflow.get_external_workflow_handle(child.id).cancel()
        try:
            await child
        except ChildWorkflowError as error:
            seen.append(type(error.cause).__name__)
        return seen


@workflow.defn
class FailingChildren:
    """["taken", "TimeoutError", ["ActivityError", "KeyError"], "KeyError"]"""

    @workflow.run
    async def run(self) -> list:
        seen, name = [], f"{workflow.info().workflow_id}/one"
        child = await workflow.start_child_workflow(Helper.run, "wait", id=name, execution_timeout=timedelta(seconds=2))
        try:
            await workflow.start_child_workflow(Helper.run, "wait", id=name)
        except WorkflowAlreadyStartedError:
            seen.append("taken")
        try:
            await child
        except ChildWorkflowError as error:
            seen.append(type(error.cause).__name__)
        try:
            await workflow.execute_child_workflow(Helper.run, "fail")
        except ChildWorkflowError as error:
            seen.append([type(error.cause).__name__, error.cause.cause.type])
        try:
            await workflow.execute_local_activity(refuse, **ONCE)
        except ApplicationError as error:
            seen.append(error.type)
        return seen


@workflow.defn
class DynamicHandlers:
    """[["anything", 4]]

    steps: [{query: peek}, {signal: anything, input: 4}]
    """

    def __init__(self) -> None:
        self.seen = []

    @workflow.signal(dynamic=True)
    def any_signal(self, name: str, args: Sequence[RawValue]) -> None:
        self.seen.append([name, workflow.payload_converter().from_payload(args[0].payload)])

    @workflow.query(dynamic=True)
    def any_query(self, name: str, args: Sequence[RawValue]) -> str:
        return name

    @workflow.run
    async def run(self) -> list:
        workflow.deprecate_patch("old")
        await workflow.wait_condition(lambda: bool(self.seen))
        return self.seen
