"""The table `finding_log`: which findings a partition's latest steps wrote, so that a reader can follow them."""

from msgspec import msgpack

from clickprint.models.state import Entry, StateReader

_STEPS = 4096  # The log is a ring buffer of this many steps.
_LAST = "last"

_decode_slot = msgpack.Decoder(tuple[int, list[str]]).decode


def last_change(state: StateReader) -> int:
    """The number of the last step that wrote a finding, or 0."""
    [value] = state.fetch("finding_log", [_LAST])
    return int(value or 0)


def log_change(number: int, finding_ids: list[str]) -> dict[str, Entry | None]:
    """The writes which say that step `number` wrote or deleted these findings."""
    return {_LAST: Entry(b"%d" % number), str(number % _STEPS): Entry(msgpack.encode((number, finding_ids)))}


def changed_between(state: StateReader, since: int, until: int) -> set[str] | None:
    """The findings that were written after one step and up to another. None if the log does not reach back so far."""
    numbers = range(since + 1, until + 1)
    if not 0 < len(numbers) <= _STEPS:
        return None
    slots = [_decode_slot(value) for value in state.fetch("finding_log", [str(n % _STEPS) for n in numbers]) if value]
    return {one for _, ids in slots for one in ids} if [number for number, _ in slots] == list(numbers) else None
