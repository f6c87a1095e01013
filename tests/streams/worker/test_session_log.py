"""How long, and how many, identifications are kept for look-up."""

from clickprint.models.time import DAY, HOUR, MINUTE
from clickprint.streams.stores import session_log


def kept_after(rig, sessions, wait):
    for hour in range(sessions):
        rig.see(hour * HOUR, user=None, client=f"visitor{hour}")
        rig.reach((hour + 1) * HOUR)
    rig.wall += wait
    rig.reach(sessions * HOUR)
    return [rig.queries.session(record["session_id"]) is not None for record in rig.out["identifications"]]


def test_past_the_limit_the_oldest_go(rig, monkeypatch):
    monkeypatch.setattr(session_log, "MOST_KEPT", 3)
    assert kept_after(rig, 5, MINUTE) == [False, False, True, True, True]


def test_none_outlasts_a_short_retention(make_rig):
    assert kept_after(make_rig(retention=DAY), 2, DAY + HOUR) == [False, False]


def test_a_revised_session_is_kept_as_last_published(rig):
    rig.see(0)
    rig.reach(HOUR)
    rig.see(MINUTE, "b.example")
    rig.reach(4 * HOUR)
    kept = rig.queries.session(rig.out["identifications"][0]["session_id"]).identification()
    assert (kept.revision, kept.pageviews) == (1, 2)
