"""Reading on in a store that was restored into another number of partitions.

The backup's partitions had each read a source up to their own offset. The new ones all start from the lowest, and
leave out what the old partition of each event had already counted.
"""

from clickprint.models.ids import owner_key, partition_of
from clickprint.streams.worker.packs import Batch


def not_yet_counted(batch: Batch, source: str, cursors: list[int]) -> Batch:
    """The part of a source's batch that is new, given the next offset that each old partition needed.

    Commands and claims all stay, since applying them again in order changes nothing.
    """
    count = len(cursors)
    home = cursors[int(source.partition("#")[0].rpartition("/")[2]) % count]  # As in `Batch.shares`.
    return Batch(
        [one for one in batch.pageviews if one.offset >= cursors[partition_of(owner_key(one.user, one.client), count)]],
        [one for one in batch.rejected if one[0] >= home],
        [offset for offset in batch.skipped if offset >= home],
        batch.commands,
        [one for one in batch.unlisted if one[0] >= home],
        batch.claims,
    )
