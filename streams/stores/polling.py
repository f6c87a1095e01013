"""Which pages a deployment skips as background polling."""

from clickprint.models.pipeline.background import BACKGROUND, decode_polling
from clickprint.streams.stores.base import Store


def polled_pages(store: Store, partitions: int) -> list[str]:
    """Those that any partition has found and that may be named, in sorted order."""
    stored = (store.fetch(partition, "head", [BACKGROUND])[0] for partition in range(partitions))
    return sorted({page for value in stored for page in decode_polling(value).pages})
