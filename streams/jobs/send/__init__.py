"""Feeds log files to Kafka or to a running service."""
