"""Which parts of a URL may enter an item's hash: ids do, and secrets and search text never.

Without a key, a hash of a short value can be reversed by trying every value. Losing an id costs a little evidence, and
keeping a reset code costs an account, so every rule errs towards leaving out.
"""

import re
from urllib.parse import unquote_plus

from clickprint.streams.inputs.cache import BoundedCache

_PRIVATE_STEMS = (
    "token|secret|passw|(?<!p)reset|forgot|recover|invit|verif|confirm|activat|validat|unsubscri|magic|sess(?:ion|id)"
    "|log[io]n|sign-?(?:in|on|up)|oauth|authenti|authori[sz]|callback|webhook|api-?key|credential|coupon|voucher|redeem"
    "|(?:pass|access|security|sms|auth|pin|gift|promo|discount)code|(?<!re)search|recherche|lookup|autocomplete|suggest"
)
_PRIVATE_WORDS = (
    "keys?|codes?|pins?|[th]?otp|2fa|mfa|sso|saml|auth|sid|sess|pass|pwd|hooks?|promo|gift-?cards?|e-?mail|phone|ssn"
    r"|[qs](?!\d)|query|find|results?|keywords?|terms?|suche|buscar?|cerca|zoeken"
)
_PRIVATE = re.compile(rf"{_PRIVATE_STEMS}|(?<![a-z0-9])(?:{_PRIVATE_WORDS})(?![a-z])")
_NAME = re.compile(r"[\W_]*+(?:[^\W_]++[\W_]*+){0,3}")  # More words than this make a title, which announces nothing.
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]{2})")
# An e-mail address, a parameter, a URL, a phone number, a JSON web token, or ASP.NET's cookieless session.
_NO_ID = re.compile(r".@|%40|%25|[=?]|://|^\+\d|eyj[\w-]{8}|^\([a-z]\(", re.DOTALL)

# The page of a short link or a one-time code: one hidden section, after a link's host or a word that no item follows.
_SHORT_LINK = re.compile(
    r"""(?: [a-z]{1,5}\.(?:ly|gl|gle|gd|gy) | t\.co | tinyurl\.com
          | (?:go|l|lnk|links?|click|short|url)(?:\.[^./]++){2,}
          | [^/]++/(?:r|l|j|go|link|lnk|short|redir|redirect|out|click|share|join|accept|unlock|pair|one-?time|nonce)
        )/\*""",
    re.VERBOSE,
)

_TEXT_KEYS = (
    "id|v|title|page|pagename|slug|item|product|sku|asin|article|story|post|topic|thread|forum|course|doc|document"
    "|node|video|cat|category|issue"
)
_NUMBER_KEYS = "p|t|f|d|c|n|no|num|showtopic|showforum"  # With other values they are searches, passwords or times.
_ACTION_KEYS = "action|act|do|mode|op|task|route|view|type|step"
_KEY = re.compile(rf"(?P<text>{_TEXT_KEYS})|(?P<number>{_NUMBER_KEYS})|(?P<action>{_ACTION_KEYS})|(?P<id>[\w.-]*id)")
# Ids of a visit, a visitor or an advertisement, and not of what is shown.
_VISIT_KEY = re.compile(
    r"^(?:.{0,2}sid|cfid|zenid|oldid|[gu]uid|_.*|(?:utm|mc|ga|gad|hsa)_.*)$|[_.-]sid|clk?id|braid|srsltid"
    r"|sess|click|track|trace|request|correlation|visit|client|device|campaign|mail|openid|login|auth|key|code|pass"
)
_SHORT_NUMBER = re.compile(r"\d{1,9}")
_SESSION_LIKE = re.compile(r"[a-z0-9]{26}")


def announces_secret(section: str) -> bool:
    """Whether a path section says that its URL carries a secret or search text.

    >>> [announces_secret(text) for text in ("resetPassword", "otp-483920", "research", "how-to-search-for-a-job")]
    [True, True, False, False]
    """
    words = _HUMP.sub("-", section).lower().replace("'s", "")
    return bool(_PRIVATE.search(words) if _NAME.fullmatch(words) else _PRIVATE.match(words) and _ends_in_code(words))


def _ends_in_code(words: str) -> bool:
    return any(map(str.isdigit, words[-12:]))


def is_short_link(page: str) -> bool:
    """Whether the hidden part of a page is, by its place, the code of a link rather than the id of an item.

    >>> [is_short_link(page) for page in ("a.example/r/*", "go.a.example/*", "a.example/p/*", "a.example/r/cats/*")]
    [True, True, False, False]
    """
    return _SHORT_LINK.fullmatch(page) is not None


def may_be_id(text: str) -> bool:
    """False of lower-case text that is plainly something else, such as an e-mail address."""
    return not _NO_ID.search(text)


def query_ids(query: str) -> str | None:
    """The parameters that say what is shown, in order. None if the query says that its URL carries a secret.

    >>> query_ids("utm_source=x&id=7&q=flu&sid=81&courseId=2"), query_ids("action=reset&id=483920")
    ('courseid=2&id=7', None)
    """
    ids = []
    for parameter in query.split("&"):
        key, _, value = parameter.partition("=")
        if not (value and (kind := _kinds[key])):
            continue
        if not (value.isdigit() and len(value) < 10):
            value = unquote_plus(value.partition(";")[0])
            if kind == "action" or "/" in value:
                if any(map(announces_secret, value.split("/"))):
                    return None
            elif value.lower().startswith("special:") and announces_secret(value):
                return None
            value = value.lower().replace(" ", "_")
            if not may_be_id(value) or (kind == "id" and _SESSION_LIKE.search(value)):
                continue
            if kind == "number" and not _SHORT_NUMBER.fullmatch(value):
                continue
        if kind != "action":
            ids.append(f"{key.lower()}={value}")
    return "&".join(sorted(ids))


def _kind(key: str) -> str | None:
    found = _KEY.fullmatch(key := key.lower())
    if not found or (found.lastgroup == "id" and (_VISIT_KEY.search(key) or _PRIVATE.search(key))):
        return None
    return found.lastgroup


_kinds = BoundedCache(_kind)
