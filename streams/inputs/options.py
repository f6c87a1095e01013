"""What the operator can say about their input."""

from zoneinfo import ZoneInfo

from msgspec import Struct

from clickprint.models.errors import ClickprintError

DATE_ORDERS = ("dmy", "mdy")


class InputOptions(Struct, frozen=True):
    """Each field is a flag of the same name; docs/inputs.md describes them."""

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

    def __post_init__(self) -> None:
        if self.date_order not in (None, *DATE_ORDERS):
            raise ClickprintError("--date-order is dmy (day first) or mdy (month first).")
        try:
            ZoneInfo(self.timezone)
        except (KeyError, ValueError, OSError):
            raise ClickprintError(f"There is no time zone {self.timezone!r}: use a name like Europe/Paris.") from None
