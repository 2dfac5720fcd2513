"""These errors say why the engine stopped. Each message is written to be shown as it is."""

from determinism_runtime.sources import raised_at


class EngineError(Exception):
    """The engine cannot go on, or was given something that it cannot use."""


class HistoryError(EngineError):
    """A saved history is corrupt, or of a format that this release does not know."""


class LimitExceeded(EngineError):
    """The workflow outgrew its history, or shows no sign of ending."""


class EndlessRetries(LimitExceeded):
    """An activity keeps failing, and its policy never gives up."""


class Deadlock(EngineError):
    """The workflow waits, and nothing that could wake it is pending."""


class Nondeterminism(EngineError):
    """A resumed run issued other commands than its history holds."""


class Unsupported(EngineError):
    """The code uses a part of an SDK that this runtime lacks."""


class ReadOnlyError(EngineError):
    """A query or validator tried to move the workflow on."""


class TaskFailed(EngineError):
    """Workflow code raised an ordinary exception. A real engine retries the task, and the run stays open."""


class TaskTimedOut(TaskFailed):
    """Workflow code did not yield."""

    @classmethod
    def after(cls, workflow: str, seconds: float, where: str | None) -> "TaskTimedOut":
        return cls(
            f"the workflow {workflow} did not yield for {seconds:g} s{f' (at {where})' if where else ''}: "
            "workflow code must await, and leave long work to activities"
        )


class SandboxRefusal(TaskFailed):
    """The SDK's sandbox would not load the workflow, or stopped a call."""

    def __init__(self, message: str, operation: str, source: str | None) -> None:
        super().__init__(message)
        self.operation, self.source = operation, source


class SdkUnusable(EngineError):
    """The workflow's SDK is missing, or its version cannot be driven."""


class WorkflowFailed(EngineError):
    """The workflow ended as failed or canceled."""


def describe(error: BaseException) -> str:
    """Returns one line with the error, and the place in the user's code that raised it."""
    text = str(error) if isinstance(error, EngineError) else f"{type(error).__name__}: {error}"
    place = None if isinstance(error, TaskFailed) else raised_at(error)
    return " ".join(text.encode(errors="backslashreplace").decode().split()) + (f" (at {place})" if place else "")
