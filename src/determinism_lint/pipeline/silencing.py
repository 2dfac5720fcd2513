"""Decides which comments silence which findings."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec.structs import replace

from determinism_lint.findings import Finding
from determinism_lint.fixes.evidence import ClassSpot, Spot
from determinism_lint.pipeline.outcome import Candidate, Comment, Outcome, Pins, Silencer
from determinism_lint.project.modules import Module
from determinism_lint.rules.suppressions import Suppression, Suppressions, pin

_Range = tuple[Module, int, int]


class Comments:
    """Reads the suppression comments of the files that one analysis meets."""

    def __init__(self) -> None:
        self._by_path: dict[str, Suppressions] = {}

    def candidate(self, finding: Finding, call_chain: Sequence[_Range]) -> Candidate:
        """Adds the comments that silence a finding. `call_chain` leads from the finding's place to the hazard's."""
        code = finding.code
        home, call, _ = call_chain[0]
        module, start, end = call_chain[-1]
        found = [(at, each) for at, *span in dict.fromkeys(call_chain) for each in self._of(at).covering(code, *span)]
        found += [(home, each) for each in self._of(home).file_wide(code)]
        # A bare `noqa` on a helper's file was not written with other files' workflows in mind.
        found += [(module, each) for each in self._of(module).file_wide(code) if each.codes]
        silencers = {Silencer(at.path, each.start, _is_flake8s(each, at, finding)): None for at, each in found}
        text = module.source.text[start:end]
        pinned = [
            (module.path, self._of(module).pinned(code, start, pin(text))),
            (home.path, self._of(home).pinned(code, call, pin(text, module.path))),
        ]
        pins = tuple(Pins(path, tuple(each.start for each in own)) for path, own in pinned if own)
        return Candidate(
            finding,
            Spot(module.path, start, end),
            tuple(silencers),
            pins,
            tuple([Spot(at.path, *span) for at, *span in call_chain]),
        )

    def that_could_be_unused(self, module: Module, classes: Sequence[ClassSpot]) -> Iterator[Comment]:
        source = module.source
        suppressions = self._of(module)
        if suppressions.file_wide("DET902"):
            return
        own = (cls for cls in classes if cls.path == module.path)
        inside = {row for cls in own for row in range(source.row(cls.start), source.row(cls.end) + 1)}
        for each in suppressions.all:
            if each.codes and each.rows is not None:
                start = source.position(each.start)
                yield Comment(each.start, start, source.position(each.end), each.codes, start.row in inside)

    def _of(self, module: Module) -> Suppressions:
        if module.path not in self._by_path:
            self._by_path[module.path] = Suppressions(module)
        return self._by_path[module.path]


def assign_pins(outcomes: Mapping[str, Outcome], is_selected: Callable[[str, Finding], bool]) -> dict[str, Outcome]:
    """Gives each comment with `at=` to one hazard, whichever workflows reach it. A hazard too many gets none."""
    claims: dict[tuple[Pins, str], set[tuple[bool, Spot]]] = defaultdict(set)
    for path, outcome in outcomes.items():
        for each in outcome.candidates:
            for rank, pins in enumerate(each.pins):
                # A hazard that would not be reported anyway takes only a comment that is left over.
                can_wait = bool(rank or each.silencers) or not is_selected(path, each.finding)
                if each.hazard:
                    claims[pins, each.finding.code].add((can_wait, each.hazard))
    assigned: dict[tuple[Pins, str, Spot | None], Silencer] = {
        (pins, code, hazard): Silencer(pins.path, offset, is_own_noqa=False)
        for (pins, code), own in claims.items()
        for offset, hazard in zip(pins.offsets, dict.fromkeys(hazard for _, hazard in sorted(own)), strict=False)
    }

    def with_share(candidate: Candidate) -> Candidate:
        keys = ((pins, candidate.finding.code, candidate.hazard) for pins in candidate.pins)
        share = tuple(assigned[key] for key in keys if key in assigned)
        return replace(candidate, silencers=candidate.silencers + share) if share else candidate

    return {path: replace(each, candidates=list(map(with_share, each.candidates))) for path, each in outcomes.items()}


def _is_flake8s(suppression: Suppression, module: Module, finding: Finding) -> bool:
    rows = suppression.rows
    return suppression.is_flake8s and module.path == finding.path and (rows is None or finding.row in rows)
