"""Reads and checks the `[tool.determinism-lint]` table."""

import os
from typing import Any

import msgspec

from determinism_lint.errors import UsageError

TABLE = "determinism-lint"


class WrittenSettings(msgspec.Struct, frozen=True, rename="kebab"):
    """These are the settings as they are written, in a file or on the command line."""

    select: tuple[str, ...] | None = None
    extend_select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    min_impact: str | None = None
    per_file_ignores: dict[str, tuple[str, ...]] = {}
    exclude: tuple[str, ...] | None = None
    extend_exclude: tuple[str, ...] = ()
    force_exclude: bool | None = None
    src: tuple[str, ...] = ()
    workflow_decorators: tuple[str, ...] = ()
    workflow_bases: tuple[str, ...] = ()
    activity_decorators: tuple[str, ...] = ()
    catalogs: tuple[str, ...] = ()
    follow_packages: tuple[str, ...] = ()
    timezone: str | None = None


def read_pyproject(path: str) -> WrittenSettings | None:
    """Returns None if the file has no `[tool.determinism-lint]` table."""
    data = _read(path)
    # Other projects' files are neither parsed nor judged. Zero bytes go so that UTF-16 gets an error, not silence.
    if b"determinism" not in data.replace(b"\0", b""):
        return None
    table = _our_table(_parse(data, path), path)
    return None if table is None else _convert(table, path)


def read_config(path: str) -> WrittenSettings:
    """Reads the file that `--config` names. Unless it is a pyproject.toml, it may hold the keys at its top level."""
    document = _parse(_read(path), path)
    table = _our_table(document, path)
    if table is None and os.path.basename(path) == "pyproject.toml":
        raise UsageError(f"{path}: there is no [tool.{TABLE}] table")
    return _convert(document if table is None else table, path)


def _read(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error


def _parse(data: bytes, path: str) -> dict[str, Any]:
    import tomllib

    try:
        return tomllib.loads(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UsageError(f"{path}: not UTF-8, which TOML requires") from error
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from error


def _our_table(document: dict[str, Any], path: str) -> object:
    tools = document.get("tool")
    if not isinstance(tools, dict):
        return None
    if "determinism_lint" in tools:
        raise UsageError(f"{path}: write [tool.{TABLE}], not [tool.determinism_lint]")
    return tools.get(TABLE)


def _convert(table: object, path: str) -> WrittenSettings:
    if not isinstance(table, dict):
        raise UsageError(f"{path}: `tool.{TABLE}` must be a table")
    for key in table:
        if key not in WrittenSettings.__struct_encode_fields__:
            from difflib import get_close_matches

            close = get_close_matches(key, WrittenSettings.__struct_encode_fields__, n=1)
            raise UsageError(f"{path}: unknown setting `{key}`" + (f"; did you mean `{close[0]}`?" if close else ""))
    try:
        return msgspec.convert(table, WrittenSettings)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        raise UsageError(f"{path}: wrong type for `{place}: {problem.replace(' | null', '')}") from error
