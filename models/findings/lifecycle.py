"""The life of a finding.

Theory of operation
-------------------

One incident is one finding. It has a status, and only these events change it:

    mismatch   a session counts against the account (or is identified as an account on the watchlist)
    withdrawn  a session that raised an early alert closes as a match, and other sessions still count
    cleared    the same, and no other session counts
    merged     a campaign lists its only session. If it has others, that one is `withdrawn`
    expired    nothing was added for the hold time, or the anonymous client now resembles another listed account
    ruled      an analyst rules on some of its sessions, and others are left
    user       a ruling leaves none, and all were the user's
    intruder   a ruling leaves none, and at least one was an intruder's

`TRANSITIONS` gives the status that follows each event. Every transition makes a new revision. An event that a
status has no entry for changes nothing: so `user` can be corrected to `intruder`, but no ruling undoes `intruder`,
which has deleted what could be learned. A ruling that changes no session's is no event.

An account has at most one open finding, and its mismatches go there. Without one, a mismatch starts a finding whose
id comes from the session's. So it reaches a resolved finding only when that finding's first session is reported
again, as when it outlasts the hold time. The finding then reopens, and its revisions go on.

A campaign's finding is raised and added to by `campaigns`. Rulings and expiry end it like any other.
"""

from typing import Literal

from clickprint.models.findings.records import Status

Event = Literal["mismatch", "withdrawn", "cleared", "merged", "expired", "ruled", "user", "intruder"]

TRANSITIONS: dict[Status, dict[Event, Status]] = {
    "open": {
        "mismatch": "open",
        "withdrawn": "open",
        "cleared": "cleared",
        "merged": "merged",
        "expired": "expired",
        "ruled": "open",
        "user": "user",
        "intruder": "intruder",
    },
    "cleared": {"mismatch": "open", "ruled": "cleared", "user": "user", "intruder": "intruder"},
    "expired": {"mismatch": "open", "ruled": "expired", "user": "user", "intruder": "intruder"},
    "merged": {"mismatch": "open"},
    "user": {"mismatch": "open", "intruder": "intruder"},
    "intruder": {"mismatch": "open", "intruder": "intruder"},
}
