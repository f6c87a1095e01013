"""The names of the keys in Redis."""

from functools import cache
from itertools import count

from redis.crc import REDIS_CLUSTER_HASH_SLOTS, key_slot

LAYOUT = "clickprint:layout"
OLD_HISTORIES, OLD_CHANGES, OLD_SEQUENCE = "clickprint:memory", "clickprint:changes", "clickprint:sequence"
"""Format 1 kept every history in one hash, with a sorted set of sequence numbers, and the last of those."""

_SLOT_BITS = REDIS_CLUSTER_HASH_SLOTS.bit_length() - 1
_SLOTS_A_PLACE = 16  # There are then as many places as a store can have partitions.


@cache
def prefix(partition: int, cluster: bool) -> str:
    """What a partition's keys start with. On a cluster it has a hash tag, so that one script can write them all.

    The tags are chosen to spread any number of partitions evenly over the slots: each halves a largest gap.

    >>> prefix(3, cluster=False)
    'clickprint:3:'
    >>> [key_slot(prefix(partition, cluster=True).encode()) // 2048 for partition in range(8)]
    [0, 4, 2, 6, 1, 5, 3, 7]
    """
    if not cluster:
        return f"clickprint:{partition}:"
    place = int(f"{partition:0{_SLOT_BITS}b}"[::-1], 2) // _SLOTS_A_PLACE
    tags = (f"{partition}.{attempt}" for attempt in count())
    return f"clickprint:{{{next(tag for tag in tags if key_slot(tag.encode()) // _SLOTS_A_PLACE == place)}}}:"
