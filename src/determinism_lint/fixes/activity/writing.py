"""Writes an activity and its call, as an SDK spells them."""

import re
from collections.abc import Callable, Iterator

from determinism_lint.fixes.activity.region import Region
from determinism_lint.fixes.activity.types import JSON
from determinism_lint.fixes.api_names import MISTRAL, TEMPORAL
from determinism_lint.syntax import nodes

Spell = Callable[[str, str], str]
"""It returns the file's name for a module's member."""
_SPANS_LINES = re.compile(r"\"{3}|'{3}|\\\n")


class Writer:
    def __init__(self, region: Region, name: str, sdk: str, spell: Spell, may_block: bool) -> None:
        self._region = region
        self._name = name
        self._sdk = sdk
        self._spell = spell
        self._may_block = may_block
        self._syntax = syntax = region.place.syntax
        line = syntax.text[syntax.line_start(region.place.node.start) : region.place.node.end]
        self._margin = line[: len(line) - len(line.lstrip())]
        self._step = "\t" if line.startswith("\t") else "    "

    def activity(self, sketch: str = "") -> str:
        """Writes an activity with one attempt, as the old code made. A `sketch` is a line for the user to fill in."""
        region, node = self._region, self._region.place.node
        parameters = ", ".join(f"{each.name}: {self._type(each.type)}" for each in region.parameters.values())
        lines, code = [*region.local_imports], self._moved_text()
        if isinstance(node, nodes.With):
            lines.append(code)
            if region.output not in ("", "return"):
                lines.append(f"return {region.output}")
        elif sketch:
            lines += [f"{region.target or 'value'} = {code}", f"...  # {sketch}"]
        else:
            is_awaited = any(isinstance(each, nodes.Await) for each in nodes.walk([node]))
            if self._may_block and not is_awaited:  # It would stall all the worker's other tasks.
                code = f"await {self._spell('asyncio', '')}.to_thread(lambda: {code})"
            lines.append(code if region.result == "None" else f"return {code}")
        result = self._type(None if sketch else region.result)
        head = f"@{self._decorator()}\nasync def {self._name}({parameters}) -> {result}:\n"
        return head + "".join(f"{self._step}{line}\n" for line in lines)

    def call(self, margin: str = "") -> str:
        """`margin` is the indentation of the line that it stands on."""
        arguments = [each.argument for each in self._region.parameters.values()]
        if self._sdk != TEMPORAL:
            return f"await {self._name}({', '.join(arguments)})"
        options = [
            self._name,
            *([f"args=[{', '.join(arguments)}]"] if len(arguments) > 1 else arguments),
            self._timeout(),
            f"retry_policy={self._spell('temporalio.common', 'RetryPolicy')}(maximum_attempts=1)",
        ]
        is_in_text = any(isinstance(each, nodes.Formatted) for each in self._region.place.path[:-1])
        lines = "".join(f"\n{margin}{self._step}{each}," for each in options) + f"\n{margin}"
        return (
            f"await {self._spell(TEMPORAL, 'workflow')}.execute_activity({', '.join(options) if is_in_text else lines})"
        )

    def statement(self, margin: str = "") -> str:
        """Writes the call, with what becomes of its result."""
        if self._region.output == "return":
            return f"return {self.call(margin)}"
        return f"{self._region.target} = {self.call(margin)}" if self._region.target else self.call(margin)

    def in_place(self) -> str:
        """Writes what replaces the region."""
        place = self._region.place
        if isinstance(place.node, nodes.With):
            return self.statement(self._margin)
        is_owner = isinstance(place.parent, nodes.Attribute | nodes.Subscript | nodes.Await) or place.is_called
        return f"({self.call(self._margin)})" if is_owner else self.call(self._margin)

    def _decorator(self) -> str:
        activity = self._spell(self._sdk, "activity")
        if self._sdk == TEMPORAL:
            return f"{activity}.defn"
        return f"{activity}({self._timeout()}, retry_policy_max_attempts=1)"

    def _timeout(self) -> str:
        return f"start_to_close_timeout={self._spell('datetime', 'timedelta')}(minutes=5)"

    def _type(self, written: str | None) -> str:
        if written not in (None, JSON):
            return str(written)
        # Under a bare `Any`, Mistral turns a None into an empty dict.
        name = self._spell("typing", "Any")
        return f"{name} | None" if written == JSON and self._sdk == MISTRAL else name

    def _moved_text(self) -> str:
        node = self._region.place.node
        text = self._syntax.text_of(node)
        edits = [(use.start, use.end, each.name) for each in self._region.parameters.values() for use in each.uses]
        for start, end, new in sorted([*edits, *self._new_margins()], reverse=True):
            text = text[: start - node.start] + new + text[end - node.start :]
        if isinstance(node, nodes.With) or "\n" not in text:
            return text
        # A chain of calls may rely on brackets that stay behind.
        return f"({text})" if re.search(r"\n\s*[.+]", text) or not text.endswith(")") else text

    def _new_margins(self) -> Iterator[tuple[int, int, str]]:
        """Yields the changes of indentation. The lines of a string, or of a value that a name replaces, get none."""
        node, text = self._region.place.node, self._syntax.text
        strings = [each for each in nodes.walk([node]) if isinstance(each, nodes.Const | nodes.Formatted)]
        kept: list[nodes.Node] = [each for each in strings if _SPANS_LINES.search(text, each.start, each.end)]
        kept += [use for each in self._region.parameters.values() for use in each.uses]
        for margin in re.compile(rf"(?<=\n)\f*{self._margin}").finditer(text, node.start, node.end):
            if not any(each.start < margin.start() < each.end for each in kept):
                yield *margin.span(), self._step
