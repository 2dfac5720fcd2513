"""This package is a small workflow engine with virtual time, and so an executable definition of replay.

Read it in this order: `events`, `history`, `replay`; then a worker's side, `loop` and `instance`; then the server's,
`engine`. The replay checker is a package of its own, `determinism_replay`, and only `testing` imports it.
"""

from determinism_runtime import workflow
from determinism_runtime.engine import Engine
from determinism_runtime.errors import EngineError
from determinism_runtime.failures import ActivityError, ApplicationError, ChildWorkflowError
from determinism_runtime.history import Journal
from determinism_runtime.operations import activity
from determinism_runtime.scenario import Scenario, load_scenario

__all__ = [
    "ActivityError",
    "ApplicationError",
    "ChildWorkflowError",
    "Engine",
    "EngineError",
    "Journal",
    "Scenario",
    "activity",
    "load_scenario",
    "workflow",
]
