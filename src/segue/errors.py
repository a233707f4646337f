"""The errors that a user can cause and mend. Each message is one sentence."""


class SegueError(Exception):
    """Something that segue was given, or needs, is wrong or missing."""


class InputError(SegueError, ValueError):
    """A message, passage, file or argument cannot be used as it is."""


class NoPassagesError(InputError):
    """There is nothing to search: the index is empty, or a filter permits none of it."""

    def __init__(self) -> None:
        super().__init__("There are no passages to answer from.")


class WebsiteError(InputError):
    """A website cannot be read as a whole, so what was read of it before must stay."""


class UnavailableError(SegueError):
    """A database cannot be reached just now. The same call may succeed later."""


class MissingPathError(SegueError, FileNotFoundError):
    """A named file or folder does not exist."""

    def __init__(self, path: object) -> None:
        super().__init__(f"There is no file or folder at {path}.")


class PretrainedError(SegueError):
    """A pretrained model cannot be downloaded or read."""
