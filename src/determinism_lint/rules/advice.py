"""The help under a finding, in the spelling of the workflow's own SDK."""

NEEDS_ACTIVITY = frozenset({"DET201", "DET202", "DET203", "DET204", "DET205", "DET206"})
_TEMPORAL_ACTIVITY = """
    @activity.defn
    async def {name}() -> ...:
        ...  # {subject} goes here

    result = await {workflow}.execute_activity({name}, start_to_close_timeout=timedelta(minutes=1))"""
_MISTRAL_ACTIVITY = """
    @{activity}()
    async def {name}() -> ...:
        ...  # {subject} goes here

    result = await {name}()"""
_NAMES = {
    "DET201": "access_file",
    "DET202": "call_service",
    "DET203": "query_database",
    "DET204": "read_setting",
    "DET205": "run_command",
    "DET206": "do_work",
}


def advice(code: str, subject: str, way_out: str, sdk: str, api: str) -> str:
    if code not in NEEDS_ACTIVITY:
        return f"{way_out[0].upper()}{way_out[1:]}."
    template = _TEMPORAL_ACTIVITY if sdk == "temporalio" else _MISTRAL_ACTIVITY
    package = api.rpartition(".")[0]
    example = template.format(
        name=_NAMES[code], subject=subject, workflow=api, activity=f"{package}.activity".lstrip(".")
    )
    return f"No fix can do this for you. Move it to an activity, whose result is recorded for the replay:\n{example}"
