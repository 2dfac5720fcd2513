"""Offers the replay checker to test suites."""

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from determinism_replay.checker.check import check, split_target
from determinism_replay.checker.jobs import EngineName
from determinism_replay.reporting.report import ReplayReport
from determinism_runtime import payloads
from determinism_runtime.errors import EngineError
from determinism_runtime.scenario import load_scenario


def assert_deterministic(
    workflow: type | str | Path,
    input: Any = None,
    *,
    scenario: Mapping[str, Any] | str | Path | None = None,
    run_activities: bool = False,
    allow_effects: bool = False,
    allow_native: bool = False,
    histories: Sequence[str | Path] = (),
    engine: EngineName | None = None,
    use: Sequence[str] = (),
) -> ReplayReport:
    """Fails with the checker's report unless the workflow, a class or `"FILE[:CLASS]"`, replays the same each time."""
    __tracebackhide__ = True
    class_name: str | None
    if isinstance(workflow, type):
        path, class_name = inspect.getfile(workflow), workflow.__name__
    else:
        path, class_name = split_target(str(workflow))
    script = load_scenario(scenario or {})
    if input is not None:
        script = msgspec.structs.replace(script, input=payloads.encode(input))
    try:
        report = check(
            path,
            class_name,
            scenario=script,
            explore=scenario is None,
            run_activities=run_activities,
            allow_effects=allow_effects,
            allow_native=allow_native,
            histories=histories,
            engine=engine,
            use=use,
        )
    except EngineError as error:
        # A test runner prints the arguments of each frame, and the checker's hold values that are not yet hidden.
        raise error.with_traceback(None) from None
    if report.verdict != "deterministic":
        raise AssertionError(report.as_text())
    return report
