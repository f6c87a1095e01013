"""Delivers alerts to a webhook: signed, queued in the store, and retried."""

from clickprint.streams.webhook.delivery import Webhook

__all__ = ["Webhook"]
