"""Guarded pages: those that change credentials, addresses or payment. Reaching one prompts an early check at once.

The built-in rule reads a page's sections. One counts if it is a *subject*, perhaps with words such as `change` or
`my` around it, and nothing else. So `/change-password` is guarded, and `/news/password-leak` is not.
"""

import re
from collections.abc import Callable
from fnmatch import translate
from functools import lru_cache

BUILT_IN, NONE = "default", "none"

# These are guarded wherever they stand. The ambiguous ones need a verb, or an account's section before them.
_SUBJECTS = (
    "passwords?|passwd|passkeys?|credentials?|2fa|mfa|totp|two[-_]?(?:factor|step)|api[-_]?(?:keys?|tokens?)"
    "|checkouts?|payments?|payouts?|payees?|billing|withdraw(?:als?)?|address[-_]?book|place[-_]?order"
)
_AMBIGUOUS = (
    "e-?mails?|phones?|mobile|username|address(?:es)?|shipping|delivery|security|recovery|tokens?|keys?"
    "|(?:credit[-_]?)?cards?|bank|iban|wallet|pay|transfers?"
)
_VERBS = "add|new|change|edit|update|set|setup|save|reset|remove|delete|manage|enable|disable"
_FILLERS = (
    f"{_VERBS}|{_AMBIGUOUS}|my|user|account|confirm|verify|and|auth|authentication|methods?|details|info|numbers?"
    "|options|settings|form|post"
)
_ACCOUNT = "(?:my|your)?[-_]?(?:accounts?|profile|settings|preferences)|customers?|users?|members?|manage|me|my"
_READING = "wiki|blogs?|news|help|docs?|support|faq|articles?|tags?|topics?|forums?|products?|categor(?:y|ies)"

_BEFORE, _AFTER = f"(?:(?:{_FILLERS})[-_]?){{0,3}}", rf"(?:[-_]?(?:{_FILLERS})){{0,3}}(?:\.[a-z]{{2,6}})?(?:/|$)"
_BUILT_IN = rf"""(?x:
    (?:(?!(?:{_READING})/)[^/]*+/)+?                   # The host, and sections that hold no articles.
    (?: {_BEFORE} (?:{_SUBJECTS})                      # /checkout, /change-password
      | (?:{_VERBS}) [-_/]? {_BEFORE} (?:{_AMBIGUOUS}) # /change-email
      | (?:{_AMBIGUOUS}) [-_/]? (?:{_VERBS})           # /address/edit
      | (?:{_ACCOUNT}) (?:[-_]|/(?:[^/]++/)?) {_BEFORE} (?:{_AMBIGUOUS})  # /account/email
      | (?:{_ACCOUNT}) [-_/] (?:\*/)? (?:edit|update) | (?:edit|update) [-_]? (?:account|profile)
    ) {_AFTER})"""

Guard = Callable[[str], bool]


@lru_cache(8)
def guard(patterns: tuple[str, ...] = ()) -> Guard:
    """A test of whether a page is guarded. With no `patterns` it is the built-in rule, which `default` also names.

    A pattern is a path on any host, or a host and a path. It covers the pages below it, and `*` stands for anything.

    >>> [guard()("a.example" + path) for path in ("/account/email", "/en/checkout/*", "/wiki/password", "/phones")]
    [True, True, False, False]
    >>> [guard(("/Konto",))(page) for page in ("a.example/konto/iban", "a.example/kontor", "a.example/checkout")]
    [True, False, False]
    """
    rules = [_BUILT_IN] if not patterns or BUILT_IN in patterns else []
    rules += [_expression(pattern) for pattern in patterns if pattern not in (BUILT_IN, NONE)]
    match = re.compile("|".join(rules) or "(?!)").match
    return lru_cache(1 << 16)(lambda page: match(page) is not None)


def _expression(pattern: str) -> str:
    pattern = pattern.lower().split("://")[-1].replace("[", "[[]")
    host, prefix = "[^/]*+" if pattern.startswith("/") else "", pattern.rstrip("/")
    return f"{host}(?:{translate(prefix)}|{translate(prefix + '/*')})"
