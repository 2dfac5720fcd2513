"""Reads the built-in catalog files and the user's."""

import os
from collections.abc import Callable
from functools import cache, lru_cache

from determinism_lint.catalog.entries import Entries
from determinism_lint.catalog.lookup import Catalog
from determinism_lint.errors import UsageError

DATA_FOLDER = os.path.join(os.path.dirname(__file__), "data")


def _read_bytes(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def load_catalog(extra_paths: tuple[str, ...] = (), read: Callable[[str], bytes] = _read_bytes) -> Catalog:
    """Returns the same object for as long as the user's files keep their content."""
    return _catalog_with(tuple((path, _content(path, read)) for path in extra_paths))


@lru_cache(maxsize=16)
def _catalog_with(user_files: tuple[tuple[str, bytes], ...]) -> Catalog:
    return Catalog(built_in_entries(), _entries(user_files, built_in=False))


@cache
def built_in_entries() -> Entries:
    paths = [os.path.join(DATA_FOLDER, name) for name in sorted(os.listdir(DATA_FOLDER)) if name.endswith(".yaml")]
    return _entries(tuple((path, _read_bytes(path)) for path in paths), built_in=True)


def _entries(files: tuple[tuple[str, bytes], ...], *, built_in: bool) -> Entries:
    # Imported late, so that a run which needs no catalog does not pay for YAML.
    from determinism_lint.catalog.reader import read_entries

    return Entries.merged([read_entries(path, content, built_in=built_in) for path, content in files])


def _content(path: str, read: Callable[[str], bytes]) -> bytes:
    try:
        return read(path)
    except OSError as error:
        raise UsageError(f"{path}: cannot read this catalog: {error.strerror}") from None
