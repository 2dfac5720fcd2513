"""Finds tokens in the text, in source order. This gives positions at a fraction of the cost of LibCST's own."""


class Cursor:
    """Tokens that nobody asks for are passed over, except strings: a `#` in one would be taken for a comment."""

    def __init__(self, text: str, base: int = 0) -> None:
        """`base` is where the text starts in its file. Offsets count from the start of the file."""
        self._text = text + "\n\0"
        self._base = self.offset = base
        self.comments: list[int] = []

    def take(self, token: str) -> int:
        """Moves past the next `token` outside comments, and returns where it starts."""
        text, base = self._text, self._base
        position = self.offset - base
        start = text.index(token, position)
        while start > position and (comment := text.find("#", position, start)) >= 0:
            self.comments.append(base + comment)
            position = text.index("\n", comment)
            if start < position:
                start = text.index(token, position)
        self.offset = base + start + len(token)
        return base + start

    def take_word(self, word: str) -> int:
        """Works like `take`, but never inside a longer word, such as `i` in `if`."""
        text, base = self._text, self._base
        while True:
            start = self.take(word)
            if not (text[start - base - 1].isalpha() or text[self.offset - base].isalpha()):
                return start

    def take_rest(self) -> None:
        self.take("\0")
