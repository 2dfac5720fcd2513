"""Decodes a file's text, gives it line feeds, and converts between offsets and positions."""

import codecs
import tokenize
from bisect import bisect_right
from functools import cached_property
from io import BytesIO
from itertools import accumulate

from determinism_lint.errors import UnreadableSourceError
from determinism_lint.findings import Position
from determinism_lint.syntax.masking import masked

UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def decode(data: bytes) -> tuple[str, str]:
    """Returns the text with its own line ends, and the encoding that turns it back into `data`."""
    try:
        encoding, _ = tokenize.detect_encoding(BytesIO(data).readline)
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        reason = f"byte 0x{error.object[error.start]:02x} is not valid {error.encoding}"
        raise UnreadableSourceError(reason, data.count(b"\n", 0, error.start) + 1) from error
    except (SyntaxError, LookupError, UnicodeError) as error:
        reason = "Python cannot read its encoding, UTF-16" if data.startswith(UTF16_MARKS) else str(error)
        raise UnreadableSourceError(reason) from error


class Source:
    def __init__(self, text: str) -> None:
        self.text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")

    @cached_property
    def code(self) -> str:
        """Returns the text with its strings and comments blanked. A line feed in front shifts each offset by one."""
        return "\n" + masked(self.text)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def _line_starts(self) -> list[int]:
        return list(accumulate([len(line) + 1 for line in self.lines], initial=0))

    def row(self, offset: int) -> int:
        return bisect_right(self._line_starts, offset)

    def position(self, offset: int) -> Position:
        row = self.row(offset)
        return Position(row, offset - self._line_starts[row - 1] + 1)

    def offset(self, position: Position) -> int:
        return self._line_starts[position.row - 1] + position.column - 1
