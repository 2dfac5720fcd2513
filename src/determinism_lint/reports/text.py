"""Makes file names and source text fit to show."""

import os


def printable(text: str) -> str:
    """One line in which a control character, such as a terminal's escape, is spelled out instead of obeyed."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def relative(path: str) -> str:
    """A path below the working folder without that folder; any other path as it is."""
    return path.removeprefix(os.path.join(os.getcwd(), ""))


def shown_path(path: str) -> str:
    return printable(relative(path))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
