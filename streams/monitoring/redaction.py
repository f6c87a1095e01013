"""What a log line may say of a failure, or of a library's message.

Both can quote a record, a request or a credential. So text is kept only where its source is known to quote none,
and anything else is named by its type.
"""

import logging
import re
import traceback
from collections.abc import Iterator

from clickprint.models.errors import ClickprintError

_MOST_CAUSES = 3
_SYSTEM_MODULES = ("builtins", "socket", "ssl")
_FORMATTED_VALUE = re.compile(r"[\n(<].*", re.DOTALL)


def describe_error(error: BaseException) -> str:
    """An exception and its causes on one line. Only ours, Kafka's and the system's keep their text.

    >>> error = ValueError("a record")
    >>> error.__cause__ = ConnectionResetError(104, "Connection reset by peer")
    >>> describe_error(error)
    'ValueError, caused by ConnectionResetError: [Errno 104] Connection reset by peer'
    """
    return ", caused by ".join(map(_describe_one, (error, *_causes(error.__cause__))))


def redact(record: logging.LogRecord) -> bool:
    """A logging filter that passes every record, having made it safe to show.

    The exception moves into the message, and its frames, without values, into the record's `stack`.
    """
    if hasattr(record, "stack"):
        return True
    message = record.getMessage() if record.name == "clickprint" else _library_message(record)
    error = record.exc_info[1] if record.exc_info else None
    frames = traceback.extract_tb(error.__traceback__) if error else ()
    if error and (cause := describe_error(error)) not in message:
        message = f"{message.rstrip('.')}: {cause}"
    record.msg, record.args, record.exc_info, record.exc_text, record.stack_info = message, None, None, None, None
    record.stack = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return True


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    for _ in range(_MOST_CAUSES):
        if not isinstance(error, Exception):  # Nothing, or the cancellation behind a timeout.
            return
        yield error
        error = error.__cause__


def _describe_one(error: BaseException) -> str:
    if isinstance(error, ClickprintError):
        return str(error)
    name, module = type(error).__name__, type(error).__module__
    safe = module == "aiokafka.errors" or (isinstance(error, OSError) and module in _SYSTEM_MODULES)
    text = str(error).rstrip(".") if safe else ""
    if isinstance(error, TimeoutError):
        text = text or "no answer in time"
    return text if name in text else f"{name}: {text}" if text else name


def _library_message(record: logging.LogRecord) -> str:
    """The library's own wording, with the arguments that are safe."""
    template = record.msg if isinstance(record.msg, str) else type(record.msg).__name__
    if not isinstance(record.args, tuple) or not record.args:
        return _FORMATTED_VALUE.sub("", template).strip()  # asyncio, for one, puts values into the text itself.
    # Above debug level, aiokafka's strings are the names of hosts, topics and groups.
    names = record.name.startswith("aiokafka") and record.levelno > logging.DEBUG
    try:
        return template % tuple(_argument(value, names) for value in record.args)
    except (TypeError, ValueError):
        return template


def _argument(value: object, names: bool) -> object:
    if isinstance(value, BaseException):
        return describe_error(value)
    if isinstance(value, type):
        return value.__name__
    if value is None or isinstance(value, int | float) or (names and isinstance(value, str)):
        return value
    if type(value).__name__ in ("TopicPartition", "TP"):
        return str(value)
    if names and isinstance(value, list | set | frozenset):
        return [_argument(item, names) for item in value]
    return f"<{type(value).__name__}>"
