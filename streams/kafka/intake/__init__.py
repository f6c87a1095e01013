"""Reads the source topics, and packs their events for the partition that owns each user."""

from clickprint.streams.kafka.intake.consumer import Intake, Status

__all__ = ["Intake", "Status"]
