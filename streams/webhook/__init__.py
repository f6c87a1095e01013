"""Delivers alerts to a webhook: signed, queued in the store, and retried."""
