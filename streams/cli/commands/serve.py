"""`clickprint serve`."""

import sys
from dataclasses import replace
from pathlib import Path

import click
from msgspec import DecodeError

from clickprint.models.errors import ClickprintError
from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@options("input", "tags", "sessions", "judging", "alerts", "delivery", "store", "kafka", "service")
def serve(settings: Settings) -> None:
    """Run the service.

    With --kafka and --redis it is one of any number of workers. Otherwise it runs by itself, and keeps its state and
    its output files in --state (./clickprint-state if not set).
    """
    from clickprint.streams.jobs.serve import run_service
    from clickprint.streams.monitoring.logs import last_line
    from clickprint.streams.stores.schema import with_stored_folding

    if not (settings.state or settings.redis or settings.kafka):
        settings = replace(settings, state=Path("clickprint-state"))
    try:
        run_service(with_stored_folding(settings))
    except (ClickprintError, DecodeError, OSError) as error:
        if not settings.log_json:
            raise
        sys.exit(last_line(error, settings))
