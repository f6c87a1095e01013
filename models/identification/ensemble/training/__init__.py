"""Keeping examples, and fitting the networks on them."""
