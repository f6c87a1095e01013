"""`clickprint demo`."""

import os
import signal
import socket
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from click.core import ParameterSource

from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings


@click.command()
@click.option("--no-open", is_flag=True, envvar="CLICKPRINT_NO_OPEN", help="Do not open the console in a browser.")
@click.option(
    "--exit-after-alert", is_flag=True, envvar="CLICKPRINT_EXIT_AFTER_ALERT", help="Stop once a takeover is caught."
)
@options("delivery", "host", "port", "token")
def demo(no_open: bool, exit_after_alert: bool, settings: Settings) -> None:
    """Run the service by itself on generated traffic, on a fast clock, with checkouts and takeovers now and then.

    Its state is in a temporary folder, which goes when it stops.
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # Until the service takes over, so that the folder goes.
    click.echo("Starting the demo. The first run also compiles, which takes some seconds.")
    from clickprint.streams.jobs.demo import run_demo

    if click.get_current_context().get_parameter_source("port") is ParameterSource.DEFAULT and _busy(settings.port):
        settings = replace(settings, port=0)
    with TemporaryDirectory(prefix="clickprint-demo-") as folder:
        run_demo(replace(settings, state=Path(folder)), not no_open and _has_screen(), exit_after_alert)


def _busy(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return True
    return False


def _has_screen() -> bool:
    display = sys.platform == "darwin" or "DISPLAY" in os.environ or "WAYLAND_DISPLAY" in os.environ
    return display and sys.stdout.isatty()
