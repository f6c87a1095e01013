"""A worker's log on standard error, as text or as JSON, with the libraries' messages filtered into it."""

import logging
import re
import sys
import threading
from collections.abc import Iterator
from dataclasses import fields
from datetime import UTC, datetime
from time import monotonic
from urllib.parse import unquote

from msgspec import json

from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring.redaction import redact

log = logging.getLogger("clickprint")

REPEAT_SECONDS = 60
_URL_LOGIN = re.compile(r"(?<=://)[^\s/@]+(?=@)")
_URL_QUERY = re.compile(r"(?<=\?)[^\s?=]+=[^\s'\"]*")


def start_logging(settings: Settings) -> None:
    """Send this process's log, its warnings and its uncaught exceptions to standard error.

    Libraries log from `warning` up, and from `info` up if --log-level is `debug`. Their debug messages quote whole
    requests, so no level shows those.
    """
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    handler = logging.StreamHandler()
    handler.addFilter(redact)
    handler.addFilter(_Repeats())
    handler.setFormatter(LineFormatter(settings))
    logging.basicConfig(
        handlers=[handler], level=logging.INFO if level == logging.DEBUG else max(level, logging.WARNING)
    )
    log.setLevel(level)
    logging.getLogger("mode.timers").setLevel(logging.ERROR)  # It warns whenever a step outlasts Faust's timer.
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: log.critical("The process failed", exc_info=error)
    threading.excepthook = lambda failed: log.critical("A thread failed", exc_info=failed.exc_value)


def last_line(error: Exception, settings: Settings) -> str:
    """What a worker prints when this error ends it."""
    if not settings.log_json:
        return f"Error: {error}"
    record = log.makeRecord(log.name, logging.CRITICAL, "", 0, "The worker stops", (), (type(error), error, None))
    redact(record)
    return LineFormatter(settings).format(record)


class LineFormatter(logging.Formatter):
    """Formats a record that has passed `redact`. It also masks the settings' secrets, and URLs' logins and queries."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._json = settings.log_json
        self._secrets = sorted(filter(None, _secrets(settings)), key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        """One line of JSON, or of text with the stack's frames below it."""
        message, stack = record.getMessage(), getattr(record, "stack", [])
        for secret in self._secrets:
            message = message.replace(secret, "***")
        message = _URL_QUERY.sub("***", _URL_LOGIN.sub("***", message))
        if self._json:
            line = {
                "time": datetime.fromtimestamp(record.created, UTC),
                "level": record.levelname.lower(),
                "logger": record.name,
                "pid": record.process,
                "message": message.encode(errors="replace").decode(),
            }
            return json.encode(line | {"stack": stack} if stack else line).decode()
        source = "" if record.name == log.name else f"{record.name}: "
        text = f"{self.formatTime(record)} {record.levelname} {source}{' '.join(message.splitlines())}"
        return "\n    ".join([text, *stack])


def _secrets(settings: Settings) -> Iterator[str]:
    """The value of each secret setting, and the parts of it that are secret by themselves."""
    for setting in fields(settings):
        value = None if setting.repr else getattr(settings, setting.name)
        for text in value if isinstance(value, tuple) else [value] if value else ():
            yield text
            if setting.name == "tokens":
                yield text.split(":", 2)[-1]
            elif setting.name == "webhook_secret":
                yield from text.split()
            elif login := _URL_LOGIN.search(text):
                password = login[0].partition(":")[2]
                yield from (password, unquote(password))


class _Repeats(logging.Filter):
    """Passes a library's message once a minute, since a client that retries says the same many times a second."""

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()
        self._since = monotonic()

    def filter(self, record: logging.LogRecord) -> bool:
        if record.name == log.name:
            return True
        if monotonic() - self._since > REPEAT_SECONDS:
            self._seen, self._since = set(), monotonic()
        if record.msg in self._seen:
            return False
        self._seen.add(record.msg)
        return True
