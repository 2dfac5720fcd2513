"""Gives each way in which an edit breaks open runs its code, from DET501 to DET508, and its words."""

from typing import NamedTuple

from determinism_lint.breaking.breakages import Breakage, BreakageKind

UNDECIDED = "DET508"


class _Wording(NamedTuple):
    code: str
    problem: str
    remedy: str


_GATE = 'Keep the old code for open runs: `if {patched}("a-new-id"):` the new code, `else:` the old.'
_DIVERGENCE = "open runs recorded {old} where the new code has {new}"
_WORDINGS: dict[BreakageKind, _Wording] = {
    "added": _Wording("DET501", "{new} is added where open runs recorded {old}", _GATE),
    "removed": _Wording("DET501", "{old} is removed: open runs recorded it where the new code has {new}", _GATE),
    "replaced": _Wording(
        "DET501",
        "{old}, which open runs recorded, is replaced by {new}",
        _GATE + " If only a function was renamed, keep its old name with `name=`.",
    ),
    "reordered": _Wording("DET501", "the order of commands changed: " + _DIVERGENCE, _GATE),
    "changed id": _Wording("DET501", "the id of {new} is not the one that open runs recorded", _GATE),
    "shifted timer": _Wording(
        "DET501", "this new timeout starts a timer that open runs did not record, and commands follow it", _GATE
    ),
    "changed condition": _Wording("DET502", "`{subject}` decides differently: " + _DIVERGENCE, _GATE),
    "added wait": _Wording("DET503", "the new code waits here, where open runs went on to {old}", _GATE),
    "overlapped": _Wording(
        "DET503", "{new} now overlaps with other tasks, and open runs recorded them one after another", _GATE
    ),
    "serialised": _Wording("DET503", "{new} no longer overlaps with other tasks, as it did in open runs", _GATE),
    "shifted draw": _Wording(
        "DET504",
        "this edit shifts the random stream, and so the id or the branch that `{subject}` draws",
        "Draw after that place. Or: " + _GATE,
    ),
    "lost workflow": _Wording(
        "DET505",
        "the workflow `{subject}` is renamed or removed, so its open runs fail every task",
        'Keep the old name, as in `@{api}.{define}(name="{subject}")`, until its runs have ended.',
    ),
    "lost handler": _Wording(
        "DET505",
        "{old} is renamed or removed, and open runs depend on it",
        'Keep a handler with `name="{subject}"` until those runs have ended.',
    ),
    "unfit payload": _Wording(
        "DET506",
        "{old} in open runs no longer fits: {new}",
        "Give a new field or parameter a default, and keep the old names and types until those runs have ended.",
    ),
    "ungated path": _Wording(
        "DET507",
        "the path without the patch `{subject}` is not the old code: " + _DIVERGENCE,
        "`{patched}` is false in open runs, so that path must issue the old commands, in their order.",
    ),
    "reused patch": _Wording(
        "DET507",
        "the patch `{subject}` is already deployed, so it does not gate this edit: " + _DIVERGENCE,
        'Put a new id in front: `if {patched}("a-new-id"):` the new code, `elif` the old patch.',
    ),
    "moved patch": _Wording(
        "DET507",
        "the patch `{subject}` has moved: " + _DIVERGENCE,
        "Its marker is a command. Leave the first call for this id where it was, and keep the result in a variable.",
    ),
    "lost patch": _Wording(
        "DET507",
        "the patch `{subject}` is renamed or removed, and open runs recorded its marker",
        'Put `{patched_home}.deprecate_patch("{subject}")` in its place until those runs have ended.',
    ),
    "undecided": _Wording(
        "DET508",
        "cannot tell whether this edit changes what open runs recorded ({old}): {subject}",
        'Replay saved histories on the new code, or keep the old code for open runs with `{patched}("a-new-id")`.',
    ),
    "perhaps lost": _Wording(
        "DET508",
        "cannot tell whether the workflow `{old}` is renamed or removed: {subject}",
        "It may have moved to that file. Mend the file, and compare again.",
    ),
}
GATED_KINDS = frozenset({"added", "removed", "replaced", "reordered", "changed id", "added wait"})
"""For these kinds, wrapping the edited statements is all that it takes."""


def patch_api(sdk: str, api: str) -> str:
    """Mistral has no patches of its own, and Temporal's work in its workflows."""
    return api if sdk == "temporalio" and api else "temporalio.workflow"


def worded(breakage: Breakage, sdk: str, api: str) -> tuple[str, str, str]:
    """Returns the code, the message and the help."""
    wording, home = _WORDINGS[breakage.kind], patch_api(sdk, api)
    words = {"old": breakage.old, "new": breakage.new, "subject": breakage.subject, "api": api or "workflow"}
    words |= {"patched": f"{home}.patched", "patched_home": home, "define": "defn" if sdk == "temporalio" else "define"}
    condition = "the edit is safe, or no run is open" if wording.code == UNDECIDED else "no such run is open"
    silence = f"If {condition}, say so with `# determinism: ignore[{wording.code}]`."
    lines = [*_side_by_side(breakage), wording.remedy.format_map(words), silence]
    return wording.code, wording.problem.format_map(words), "\n".join(lines)


def _side_by_side(breakage: Breakage) -> list[str]:
    rows = [(old.replace("`", ""), new.replace("`", "")) for old, new in [("open runs", "new code"), *breakage.rows]]
    width = max(len(old) for old, _ in rows)
    marks = [">" if at == breakage.difference + 1 else " " for at in range(len(rows))]
    lines = [f" {mark} {old:{width}} | {new}".rstrip() for mark, (old, new) in zip(marks, rows, strict=True)]
    return lines if breakage.rows else []
