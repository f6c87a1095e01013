"""Names as searches compare them."""

import unicodedata

_STROKED = str.maketrans("øłđħı", "oldhi")  # Unicode does not split these into a letter and an accent.


def searchable(text: str) -> str:
    """Text without its case and its accents.

    >>> searchable("Zoë Łukasz-SØREN")
    'zoe lukasz-soren'
    """
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(letter for letter in letters if not unicodedata.combining(letter)).translate(_STROKED)
