"""Which pages a deployment skips as background polling."""

from clickprint.models.pipeline.sessionizing.background import BACKGROUND, decode_polling
from clickprint.streams.stores.base import Store


def polled_pages(store: Store, partitions: int) -> list[str]:
    """Those that any partition has found and that may be named, in sorted order."""
    stored = store.fetch_each("head", {partition: [BACKGROUND] for partition in range(partitions)})
    return sorted({page for [value] in stored.values() for page in decode_polling(value).pages})
