"""What the operator can say about their input."""

from zoneinfo import ZoneInfo

from msgspec import Struct
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.item_key import KEY_CHARS

DATE_ORDERS = ("dmy", "mdy")


class InputOptions(Struct, frozen=True):
    """Each field is a flag of the same name; docs/inputs.md describes them. Raises ClickprintError for a bad one."""

    format: str = "auto"
    field_map: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    timezone: str = "UTC"
    date_order: str | None = None
    site: str = "site.invalid"
    ignore_hosts: tuple[str, ...] = ()
    ignore_users: tuple[str, ...] = ()
    fold_users: bool = False
    fold_domains: tuple[str, ...] = ()
    log_format: str | None = None
    time_format: str | None = None
    trusted_proxies: tuple[str, ...] = ()
    item_key: str | None = None

    def for_format(self, format: str) -> "InputOptions":
        """The same rules for values in another format, without the options that describe this one."""
        return replace(self, format=format, field_map=(), columns=(), log_format=None, time_format=None)

    def __repr__(self) -> str:
        return f"<InputOptions for {self.format}>"  # The usual one would show the key.

    def __post_init__(self) -> None:
        if self.item_key is not None and len(self.item_key.strip()) < KEY_CHARS:
            raise ClickprintError(
                f"--item-key needs {KEY_CHARS} characters or more: make one with `openssl rand -hex 32`."
            )
        if self.date_order not in (None, *DATE_ORDERS):
            raise ClickprintError("--date-order is dmy (day first) or mdy (month first).")
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ClickprintError(f"There is no time zone {self.timezone!r}: use a name like Europe/Paris.") from None
