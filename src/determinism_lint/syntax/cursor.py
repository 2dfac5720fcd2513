"""Finds tokens in the text, in source order. This gives positions at a fraction of the cost of LibCST's own."""


class Cursor:
    """Tokens that nobody asks for are passed over, except strings: a `#` in one would be taken for a comment."""

    def __init__(self, text: str, offset: int = 0) -> None:
        self.text = text
        self.offset = offset
        self.comments: list[int] = []

    def take(self, token: str) -> int:
        """Move past the next `token` outside comments, and return where it starts."""
        text = self.text
        start = text.index(token, self.offset)
        while (comment := text.find("#", self.offset, start)) >= 0:
            self.comments.append(comment)
            self.offset = text.index("\n", comment)
            if start < self.offset:
                start = text.index(token, self.offset)
        self.offset = start + len(token)
        return start

    def take_word(self, word: str) -> int:
        """As `take`, but never inside a longer word, such as `i` in `if`."""
        text = self.text
        while True:
            start = self.take(word)
            if not (text[start - 1 : start].isalpha() or text[self.offset : self.offset + 1].isalpha()):
                return start

    def take_rest(self) -> None:
        self.text += "\n\0"
        self.take("\0")
