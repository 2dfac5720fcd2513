"""`determinism-lint replay`: the command line of the replay checker."""

import json
from collections import Counter
from typing import Any

import click
import msgspec

from determinism_runtime import payloads
from determinism_runtime.checker.check import check, split_target
from determinism_runtime.checker.jobs import EngineName
from determinism_runtime.checker.report import displayed
from determinism_runtime.errors import EngineError
from determinism_runtime.scenario import load_scenario


class _CannotCheck(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(displayed(message))


def _parsed(text: str) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
            raise ValueError(f"the key {repeated[0]!r} is given twice")
        return dict(pairs)

    try:
        return payloads.encode(json.loads(text, object_pairs_hook=mapping))
    except (ValueError, RecursionError) as error:
        raise _CannotCheck(f"--input is not JSON: {error}") from None


@click.command()
@click.argument("target", metavar="FILE[:CLASS]")
@click.argument("more_histories", nargs=-1, metavar="")
@click.option("--input", "input_json", metavar="JSON", help="The workflow's input, in place of the scenario's.")
@click.option("--scenario", "scenario_path", metavar="YAML", help="Activity results, signals, updates and queries.")
@click.option("--run-activities", is_flag=True, help="Run the activities that the scenario has no result for.")
@click.option("--allow-effects", is_flag=True, help="Let workflow code write, connect and start processes.")
@click.option("--allow-native", is_flag=True, help="Run native libraries also where the system cannot confine them.")
@click.option("--save-history", metavar="FILE", help="Save the recorded run to a new file.")
@click.option("--history", "histories", multiple=True, metavar="FILE...", help="Replay these, and record nothing.")
@click.option("--engine", type=click.Choice(["reference", "temporal"]), default="reference", show_default=True)
@click.option("--output-format", type=click.Choice(["full", "json"]), default="full", show_default=True)
def replay(
    target: str,
    more_histories: tuple[str, ...],
    input_json: str | None,
    scenario_path: str | None,
    run_activities: bool,
    allow_effects: bool,
    allow_native: bool,
    save_history: str | None,
    histories: tuple[str, ...],
    engine: EngineName,
    output_format: str,
) -> None:
    """Record a workflow, then replay it under another clock, zone, hash seed and environment.

    This imports and runs FILE. Exit 0: deterministic. 1: diverged, drifted or effect. 2: it could not be checked.
    """
    if more_histories and not histories:
        raise _CannotCheck(f"replay takes one workflow, and {more_histories[0]} is a second")
    if histories and (input_json is not None or run_activities):
        raise _CannotCheck("--history records nothing, so --input and --run-activities do not apply")
    try:
        scenario = load_scenario(scenario_path or {})
        if input_json is not None:
            scenario = msgspec.structs.replace(scenario, input=_parsed(input_json))
        report = check(
            *split_target(target),
            scenario=scenario,
            run_activities=run_activities,
            allow_effects=allow_effects,
            allow_native=allow_native,
            save_history=save_history,
            histories=(*histories, *more_histories),
            engine=engine,
        )
    except (EngineError, OSError) as error:
        raise _CannotCheck(str(error)) from None
    click.echo(report.as_json() if output_format == "json" else report.as_text())
    raise SystemExit(0 if report.verdict == "deterministic" else 1)
