"""What an analyst or an operator can tell the pipeline to do."""

from msgspec import Struct

from clickprint.models.findings.records import Feedback


class Mute(Struct, frozen=True, tag=True):
    """Publish no alert for the user until this time on the wall clock."""

    user: str
    until: int


class Forget(Struct, frozen=True, tag=True):
    """Erase the account with this key, and skip its events up to `until` from now on."""

    key: str
    until: int


Command = Feedback | Mute | Forget
