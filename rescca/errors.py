"""The one exception that users are meant to see."""

from os import PathLike


class InputError(ValueError):
    """Input that rescca cannot use.

    Parameters
    ----------
    source
        The file at fault, or None where the input came from memory.
    cause
        What is wrong, with the value found: a sentence without its full stop.
    remedy
        What to do about it: a full sentence.
    """

    def __init__(self, source: str | PathLike[str] | None, cause: str, remedy: str) -> None:
        super().__init__(source, cause, remedy)
        self.source, self.cause, self.remedy = source, cause, remedy

    def __str__(self) -> str:
        where = "" if self.source is None else f"{self.source}: "
        return f"{where}{self.cause}.\n{self.remedy}"
