"""What partitions tell each other about campaigns and intruders. A letter that arrives twice does no harm."""

from collections import defaultdict

from msgspec import Struct, msgpack

from clickprint.models.findings.campaigns.openings import Opening
from clickprint.models.findings.intruders import Intruder
from clickprint.models.findings.records import COORDINATOR, Feedback
from clickprint.models.ids import owner_key, partition_of
from clickprint.models.records import Ruling


class Sighted(Struct, tag=True, array_like=True, gc=False):
    """To the coordinator: an opening, or more pageviews of one."""

    opening: Opening


class Confirmed(Struct, tag=True, array_like=True):
    """To the coordinator: what is known of the intruder on the account with this key. See `Intruder`."""

    account: str
    first: int
    last: int
    cookies: list[str]
    features: tuple[bytes, ...]


class RuledOnAccount(Struct, tag=True, array_like=True):
    """To the coordinator: a ruling on a user's sessions, which the campaign in `feedback.finding_id` lists."""

    user: str
    feedback: Feedback


class Erased(Struct, tag=True, array_like=True):
    """To the coordinator: the account with this key is erased. It follows any earlier letter about that account."""

    account: str


class Listed(Struct, tag=True, array_like=True):
    """To an account: a campaign lists one of its sessions."""

    user: str
    session_id: str
    start: int
    finding_id: str


class Recognised(Struct, tag=True, array_like=True):
    """To an account: an opening came from the cookie of a confirmed intruder."""

    opening: Opening
    intruder: Intruder


class RuledOnCampaign(Struct, tag=True, array_like=True):
    """To an account: a ruling on a campaign covers these sessions of it."""

    user: str
    session_ids: list[str]
    ruling: Ruling


Letter = Sighted | Confirmed | RuledOnAccount | Erased | Listed | Recognised | RuledOnCampaign

decode_letters = msgpack.Decoder(list[Letter]).decode


def addressee(letter: Letter) -> str:
    """A key of the partition that a letter is for."""
    return subject(letter) if isinstance(letter, Listed | Recognised | RuledOnCampaign) else COORDINATOR


def subject(letter: Letter) -> str:
    """The key of the account that a letter is about."""
    if isinstance(letter, Confirmed | Erased):
        return letter.account
    return owner_key(letter.opening.user if isinstance(letter, Sighted | Recognised) else letter.user)


class Post:
    """Sorts the letters of partition `number`, which is the only one until it is told of more `partitions`."""

    def __init__(self) -> None:
        self.number, self.partitions = 0, 1
        self.incoming: list[Letter] = []
        self.outgoing: defaultdict[int, list[Letter]] = defaultdict(list)

    def send(self, letter: Letter) -> None:
        """Queue a letter, for this partition or another."""
        partition = partition_of(addressee(letter), self.partitions) if self.partitions > 1 else 0
        (self.incoming if partition == self.number else self.outgoing[partition]).append(letter)

    def erase(self, key: str) -> None:
        """Drop the queued letters about the account with this key."""
        for letters in self.incoming, *self.outgoing.values():
            letters[:] = [letter for letter in letters if subject(letter) != key]
