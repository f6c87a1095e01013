"""The one kind of error that reaches an operator as a sentence instead of a traceback."""


class ClickprintError(Exception):
    """Its message names the cause and, where there is one, the fix. It holds no secret."""
