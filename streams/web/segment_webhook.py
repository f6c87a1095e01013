"""Segment's webhook: checking its `X-Signature`, and its requests to delete a user."""

import hmac
from contextlib import suppress

import msgspec
from msgspec import Raw, Struct

from clickprint.streams.inputs.limits import InvalidRecord
from clickprint.streams.inputs.values import name
from clickprint.streams.web.context import HttpError

SIGNATURE = "X-Signature"

_UNREADABLE = (msgspec.MsgspecError, UnicodeError, RecursionError)


class _Message(Struct, rename="camel"):
    type: str = ""
    user_id: str | int | None = None


def check_signature(body: bytes, signature: str, secret: str, has_token: bool) -> None:
    """Raise HttpError 401 unless the signature is the body's HMAC-SHA1, in hexadecimal.

    Of a batch, Segment signs only the first event. Anyone who saw it could add others, so a batch needs a token too.
    """
    if _signs(body, signature, secret):
        return
    with suppress(*_UNREADABLE):
        if (events := msgspec.json.decode(body, type=list[Raw])) and _signs(bytes(events[0]), signature, secret):
            if has_token or len(events) == 1:
                return
            raise HttpError(
                401,
                "Segment signs only the first event of a batch: turn batching off, "
                "or add the header 'Authorization: Bearer TOKEN' there.",
            )
    raise HttpError(401, f"{SIGNATURE} is not the body's signature with --segment-secret.")


def deleted_user(body: bytes) -> str | None:
    """The user that a `delete` message names, or None for any other body. Raises HttpError 400 if it names nobody."""
    try:
        message = msgspec.json.decode(body, type=_Message)
    except _UNREADABLE:
        return None
    if message.type != "delete":
        return None
    with suppress(InvalidRecord):
        if user := name(message.user_id):
            return user
    raise HttpError(400, "The delete message has no valid userId.")


def _signs(data: bytes, signature: str, secret: str) -> bool:
    expected = hmac.new(secret.encode(errors="surrogateescape"), data, "sha1").hexdigest()
    return hmac.compare_digest(expected.encode(), signature.strip().lower().encode(errors="replace"))
