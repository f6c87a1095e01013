"""What the operator asks of the risk scorer."""

from msgspec import Struct

from clickprint.models.time import DAY


class Policy(Struct, frozen=True):
    """`budget` is the share of claimed sessions that may raise a false alert, unless `findings_per_day` is set.

    `hold` is how long an alerted session stays unlearned, and its finding open. `challenge_budget` is the share of
    genuine requests that `decide` may challenge.
    """

    budget: float = 0.01
    findings_per_day: float | None = None
    hold: int = 7 * DAY
    challenge_budget: float = 0.02
