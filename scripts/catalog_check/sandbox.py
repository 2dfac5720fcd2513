"""The names that Temporal's default sandbox refuses in a running workflow."""

import importlib
import inspect
import types
from collections.abc import Iterator

from temporalio.worker.workflow_sandbox import SandboxMatcher, SandboxRestrictions


def restricted_names() -> list[str]:
    children = SandboxRestrictions.default.invalid_module_members.children
    return sorted({name for top, matcher in children.items() for name in _names(top.strip("_"), matcher)})


def _names(path: str, matcher: SandboxMatcher) -> Iterator[str]:
    listed = {*matcher.use, *matcher.access}
    if "*" in listed or (matcher.match_self and path == "os.path"):
        listed = listed - {"*"} | set(_functions_and_classes(path))
    elif matcher.match_self:
        yield path.removesuffix(".__call__")
    yield from (f"{path}.{name}" for name in listed - set(matcher.exclude))
    for name, child in matcher.children.items():
        yield from _names(f"{path}.{name}", child)


def _functions_and_classes(name: str) -> Iterator[str]:
    """Without errors, and without what the module only imports."""
    try:
        module = importlib.import_module(name)
    except ImportError:  # built without it
        return
    for member in getattr(module, "__all__", None) or dir(module):
        value = getattr(module, member, None)
        is_error = inspect.isclass(value) and issubclass(value, BaseException)
        home = "" if hasattr(module, "__all__") else getattr(value, "__module__", None) or ""
        is_own = not home or name.partition(".")[0] in home or isinstance(value, types.BuiltinFunctionType)
        if callable(value) and is_own and not is_error and not member.startswith("_"):
            yield member
