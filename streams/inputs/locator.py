"""From a URL to its page and its item. `Pageview` in models/records.py says what an item holds."""

from clickprint.streams.inputs.cache import BoundedCache
from clickprint.streams.inputs.item_key import item_hasher
from clickprint.streams.inputs.items import is_short_link, query_ids
from clickprint.streams.inputs.pages import PathState, add_section, read_path

# A page, its item, the URL with its ids ("" if it carries a secret), and the folder's half of the item.
Location = tuple[str, int, str, int]


class Locator:
    """A URL that is only a path is on `site`. Items are hashed with `key`, if there is one."""

    def __init__(self, site: str, key: str | None) -> None:
        self._site, self._hash = site, item_hasher(key)
        self._folders = BoundedCache(self._folder)
        self._is_short_link = BoundedCache(is_short_link)

    def locate(self, url: str) -> Location:
        """The location of a URL that has no query or fragment. Raises InvalidRecord if it has no host."""
        url = url.strip()
        if url[:1] == "/" != url[1:2]:
            url = self._site + url
        # Where ids make every URL distinct, the folder that holds them is still cached.
        folder, _, last = url.rstrip("/").rpartition("/")
        if not folder or folder[-1] in "/:":
            (page, _, _, full, has_id), folder_bits = read_path(url), 0
        else:
            state, folder_bits = self._folders[folder]
            page, _, _, full, has_id = add_section(state, last)
        if not full or (has_id and self._is_short_link[page]):
            return page, 0, "", 0
        return page, folder_bits | (self._hash(full.encode()) or 1) if has_id else 0, full, folder_bits

    def with_query(self, location: Location, query: str) -> Location:
        """The page and the item of a URL, given the location of the part before its query."""
        page, item, full, folder_bits = location
        ids = query_ids(query) if full else None
        if ids is None or (ids and self._is_short_link[page + "/*"]):  # As in /r?id=483920.
            item = 0
        elif ids:
            item = folder_bits | (self._hash(f"{full}?{ids}".encode(errors="replace")) or 1)
        return page, item, "", 0

    def _folder(self, url: str) -> tuple[PathState, int]:
        """The folder's half has 31 bits, which leaves the sign bit of a 64-bit integer clear."""
        state = read_path(url)
        has_id = add_section(state, "*")[4]  # A numbered section is no id once more follows.
        return state, (self._hash(state[3].encode()) >> 1 or 1) << 32 if has_id else 0
