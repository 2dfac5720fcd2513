"""The errors that the linter raises on purpose."""


class UsageError(Exception):
    """A bad path, setting or catalog. Its text is one line that names the cause."""


class UnreadableSourceError(Exception):
    """A file that cannot be read, decoded or parsed."""

    def __init__(self, reason: str, row: int = 1, column: int = 1) -> None:
        super().__init__(reason, row, column)
        self.reason = reason
        self.row = row
        self.column = column
