"""Standard Webhooks signatures."""

import hmac
from base64 import b64decode, b64encode

from clickprint.models.errors import ClickprintError

HOW_TO_MAKE_A_KEY = 'Make one with: export CLICKPRINT_WEBHOOK_SECRET="whsec_$(openssl rand -base64 32)"'

_SHORTEST = 24


def read_keys(secret: str) -> list[bytes]:
    """The keys in --webhook-secret, which spaces separate. Raises ClickprintError for a malformed or short one."""
    try:
        keys = [b64decode(key.removeprefix("whsec_"), validate=True) for key in secret.split()]
    except ValueError:
        raise ClickprintError(f"--webhook-secret is not whsec_ followed by base64. {HOW_TO_MAKE_A_KEY}") from None
    if any(len(key) < _SHORTEST for key in keys):
        raise ClickprintError(f"--webhook-secret is shorter than {_SHORTEST} bytes. {HOW_TO_MAKE_A_KEY}")
    return keys


def signed_headers(keys: list[bytes], message_id: str, seconds: int, body: bytes) -> dict[str, str]:
    """The headers of a message sent at `seconds` since the epoch, with a signature for each key."""
    headers = {"webhook-id": message_id, "webhook-timestamp": str(seconds)}
    if keys:
        signed = f"{message_id}.{seconds}.".encode() + body
        signatures = (b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys)
        headers["webhook-signature"] = " ".join(f"v1,{signature}" for signature in signatures)
    return headers
