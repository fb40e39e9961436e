"""User-facing errors. A message is one line: the file or parameter, the cause and, where there is one, the remedy.

A parameter of the Python interface is written in backticks, which the command line shows as its flag.
"""


class PlanspotError(Exception):
    """Invalid input or an invalid request, as opposed to a bug in planspot."""


class ReadError(PlanspotError):
    """A file is missing, empty, damaged or of an unsupported format."""


class LimitError(ReadError):
    """A file exceeds a documented limit of size or nesting."""
