"""Writes the part of the catalog that ruff can enforce as a stand-alone settings file."""

import json
import os
import re
from collections.abc import Sequence

from determinism_lint.catalog import load_catalog
from determinism_lint.descriptions import RULES
from determinism_lint.project import globs
from determinism_lint.project.settings import SettingsFinder

_TEMPLATE = """\
# Written by `determinism-lint ruff-config`. Run `ruff check --config <this file>` in the same folder.
include = [
{include}]

[lint]
select = ["TID251"]
external = ["DET"]

[lint.flake8-tidy-imports.banned-api]
{bans}"""


def ruff_settings(files: Sequence[str], finder: SettingsFinder) -> str:
    return _TEMPLATE.format(
        include="".join(f"    {_string(_pattern(path))},\n" for path in files),
        bans="".join(
            f"{_string(name)}.msg = {_string(f'{code} {RULES[code].name}: see `determinism-lint rule {code}`')}\n"
            for name, code in sorted(_common_bans(files, finder))
        ),
    )


def _pattern(path: str) -> str:
    try:
        # Without "./", ruff would match a bare file name in every folder.
        name = os.path.join(".", os.path.relpath(path))
    except ValueError:  # The file is on another drive.
        name = path
    # TOML cannot hold a byte that is not text.
    return re.sub("[\udc80-\udcff]", "*", globs.escape(globs.with_slashes(name)))


def _common_bans(files: Sequence[str], finder: SettingsFinder) -> set[tuple[str, str]]:
    """Ruff has one list for all files, so it gets the bans that hold in every one of them."""
    variants = {(finder.for_path(path).catalogs, finder.for_path(path).codes_for(path)) for path in files}
    bans = [
        {(name, code) for name, code in load_catalog(catalogs).plain_bans().items() if code in codes}
        for catalogs, codes in variants
    ]
    return set.intersection(*bans) if bans else set()


def _string(text: str) -> str:
    # JSON's escapes are valid TOML, except the surrogate pairs that `ensure_ascii` would write.
    return json.dumps(text, ensure_ascii=False)
