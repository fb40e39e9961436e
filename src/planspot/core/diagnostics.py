"""`Diagnostic`: a warning as a code with parameters."""

from typing import Any


class Diagnostic:
    """Something that was guessed, skipped or found inconsistent.

    Code inspects `code` and `parameters`; only output layers call `format_message`.

    Args:
        code: A stable identifier in snake case, such as "outlier_strokes".
        template: A literal `str.format` template. Text from a file goes in `parameters`, never in the template.
            A parameter of the Python interface is written in backticks, which the command line shows as its flag.
        parameters: The JSON-serialisable values that the template refers to.
    """

    def __init__(self, code: str, template: str, /, **parameters: Any) -> None:
        self.code = code
        self.template = template
        self.parameters = parameters

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Diagnostic) and (self.code, self.parameters) == (other.code, other.parameters)

    def __hash__(self) -> int:
        return hash(self.code)

    def __repr__(self) -> str:
        return f"<Diagnostic {self.code} {self.parameters}>"

    def format_message(self) -> str:
        """Return the diagnostic as an English sentence."""
        return self.template.format(**self.parameters)
