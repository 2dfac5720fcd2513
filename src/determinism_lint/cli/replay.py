"""Defines `determinism-lint replay`, the command line of the replay checker."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from typing import Any, NoReturn

import click
import msgspec

from determinism_lint import checker
from determinism_lint.cli.replay_findings import FindingStatuses, compare
from determinism_lint.cli.terminal import progress_bar, show_lines, warn
from determinism_lint.errors import UsageError
from determinism_lint.project.discovery import discover
from determinism_lint.project.settings import SettingsFinder
from determinism_replay.checker.check import SeveralWorkflows, check, split_target
from determinism_replay.checker.project import check_files, may_define_workflow
from determinism_replay.reporting.report import ReplayReport, counted, displayed
from determinism_runtime import payloads
from determinism_runtime.errors import EngineError
from determinism_runtime.scenario import load_scenario


class _CannotCheck(click.ClickException):
    exit_code = 2

    def __init__(self, message: str) -> None:
        super().__init__(displayed(message))


@click.command()
@click.argument("target", metavar="FOLDER|FILE[:CLASS]")
@click.argument("more_histories", nargs=-1, metavar="")
@click.option("--input", "input_json", metavar="JSON", help="The workflow's input, in place of the scenario's.")
@click.option("--scenario", "scenario_path", metavar="YAML", help="Activity results, signals, updates and queries.")
@click.option("--run-activities", is_flag=True, help="Run the activities that the scenario has no result for.")
@click.option("--allow-effects", is_flag=True, help="Let workflow code write, connect and start processes.")
@click.option("--allow-native", is_flag=True, help="Run native libraries also where the system cannot confine them.")
@click.option("--save-history", metavar="FILE", help="Save the recorded run to a new file.")
@click.option("--history", "histories", multiple=True, metavar="PATH...", help="Replay these, and record nothing.")
@click.option("--use", multiple=True, metavar="MODULE:NAME", help="Your worker's converter, codec or interceptor.")
@click.option("--engine", type=click.Choice(["reference", "temporal"]), help="Insist on the imitation, or on the SDK.")
@click.option("--output-format", type=click.Choice(["full", "json"]), default="full", show_default=True)
def replay(
    target: str,
    more_histories: tuple[str, ...],
    input_json: str | None,
    scenario_path: str | None,
    save_history: str | None,
    histories: tuple[str, ...],
    output_format: str,
    **options: Any,
) -> None:
    """Record workflows, then replay them under another clock, zone, hash seed and environment.

    This imports and runs your code. Exit 0: deterministic. 1: diverged, drifted or effect. 2: it could not be checked.
    """
    if more_histories and not histories:
        raise _CannotCheck(f"replay takes one file or folder, and {more_histories[0]} is a second")
    if histories and (input_json is not None or options["run_activities"]):
        raise _CannotCheck("--history records nothing, so --input and --run-activities do not apply")
    histories += more_histories
    acts = options["run_activities"] or options["allow_effects"]
    is_about_one = any((input_json is not None, scenario_path, save_history, acts))
    as_json = output_format == "json"
    try:
        if os.path.isdir(target):
            if is_about_one:
                raise _CannotCheck(
                    "an input, a scenario, a history to save and real effects need one workflow: name its file"
                )
            files = list(filter(may_define_workflow, discover([target], SettingsFinder())))
            _check_many(target, files, histories, options, as_json=as_json)
        scenario = load_scenario(scenario_path or {})
        if input_json is not None:
            scenario = msgspec.structs.replace(scenario, input=_parsed(input_json))
        try:
            report = check(
                *split_target(target),
                scenario=scenario,
                explore=not scenario_path,
                save_history=save_history,
                histories=histories,
                **options,
            )
        except SeveralWorkflows as several:
            if is_about_one or not several.classes:
                raise
            _check_many(target, [os.path.abspath(target)], (), options, as_json=as_json)
    except (EngineError, OSError) as error:
        raise _CannotCheck(str(error)) from None
    (comparison,) = _compared([report])
    if as_json:
        click.echo(json.dumps(report.as_data() | comparison.as_data(), indent=2))
    else:
        show_lines([report.as_text(), *comparison.as_lines()])
    raise SystemExit(0 if report.verdict == "deterministic" else 1)


def _check_many(
    target: str, files: list[str], histories: Sequence[str], options: dict[str, Any], *, as_json: bool
) -> NoReturn:
    with progress_bar() as advance:
        reports = list(check_files(files, histories, advance or (lambda done, total: None), **options))
    if not reports:
        raise _CannotCheck(f"{target} holds no workflow")
    pairs = list(zip(reports, _compared(reports), strict=True))
    counts = Counter(report.verdict for report in reports)
    if as_json:
        click.echo(json.dumps([report.as_data() | comparison.as_data() for report, comparison in pairs], indent=2))
    else:
        per_file = Counter(report.path for report in reports)
        lines = [_one_line(*pair, shares_file=per_file[pair[0].path] > 1) for pair in pairs]
        for report, comparison in pairs:
            if report.verdict != "deterministic":
                lines += ["", report.as_text(), *comparison.as_lines()]
        engines = " and ".join(sorted({report.engine for report in reports if report.engine}))
        verdicts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(counts.items()))
        show_lines([*lines, "", f"Replayed on {engines}: {verdicts}." if engines else f"{verdicts}."])
    if counts.keys() - {"deterministic", "unchecked"}:
        raise SystemExit(1)
    raise SystemExit(2 if counts["unchecked"] else 0)


def _one_line(report: ReplayReport, comparison: FindingStatuses, *, shares_file: bool) -> str:
    counts = Counter(status for _, status in comparison.statuses)
    findings = [f"{counted(count, 'finding')} {status}" for status, count in counts.items()]
    coverage = [report.coverage()] if report.lines else []
    return ", ".join([report.headline(with_class=shares_file), *coverage, *findings])


def _compared(reports: list[ReplayReport]) -> list[FindingStatuses]:
    paths = sorted({report.path for report in reports if not report.error})
    try:
        findings = checker.run(paths, SettingsFinder(), use_cache=False, plan_fixes=False).findings if paths else ()
    except UsageError as error:  # The linter's settings are no reason to withhold a verdict.
        warn(f"no findings to compare with: {displayed(str(error))}")
        return [FindingStatuses([], []) for _ in reports]
    return [compare(report, findings) for report in reports]


def _parsed(text: str) -> Any:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if repeated := [key for key, count in Counter(key for key, _ in pairs).items() if count > 1]:
            raise ValueError(f"the key {repeated[0]!r} is given twice")
        return dict(pairs)

    try:
        return payloads.encode(json.loads(text, object_pairs_hook=mapping))
    except (ValueError, RecursionError) as error:
        raise _CannotCheck(f"--input is not JSON: {error}") from None
