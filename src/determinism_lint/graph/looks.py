"""What the analysis has asked about a file. An edit that none of it can notice changes no result."""

import re

from msgspec import Struct


class Looks(Struct, array_like=True):
    names: set[str] = set()
    """Those whose binding was looked for at the top of the module."""
    has_listed: bool = False
    """It went through all the statements there."""
    bodies: set[str] = set()
    """The functions whose bodies it read, by their names from the top of the module."""
    searches: set[tuple[str, str]] = set()
    """Each is a text, and a pattern that follows it, for which it searched statements."""
    words: set[str] = set()
    """The texts for which it searched the file as a whole."""

    def __or__(self, other: "Looks") -> "Looks":
        return Looks(
            self.names | other.names,
            self.has_listed or other.has_listed,
            self.bodies | other.bodies,
            self.searches | other.searches,
            self.words | other.words,
        )

    def would_find(self, text: str) -> bool:
        return any(word in text and re.search(re.escape(word) + f"(?:{after})", text) for word, after in self.searches)
