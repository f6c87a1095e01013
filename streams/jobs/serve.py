"""Starting a worker with all its parts, and stopping it."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import closing
from typing import Any

from clickprint.models.errors import ClickprintError
from clickprint.streams.clock import Clock, wall_clock
from clickprint.streams.config.settings import Settings
from clickprint.streams.monitoring.logs import last_line, log, start_logging
from clickprint.streams.process import collect_rarely, exit_within
from clickprint.streams.stores.schema import open_store
from clickprint.streams.web.server import check_address, listening
from clickprint.streams.worker.embedded import EmbeddedService
from clickprint.streams.worker.service import Service

_STOP_SECONDS = 8

Companion = Callable[[Service, str], Awaitable[None]]


def run_service(settings: Settings, clock: Clock = wall_clock, companion: Companion | None = None) -> None:
    """Serve until SIGTERM or SIGINT, or until the companion, which gets the service and its URL, returns."""
    if bool(settings.kafka) != bool(settings.redis):
        raise ClickprintError("--kafka and --redis go together. Without them, --state DIR runs the service by itself.")
    check_address(settings)
    start_logging(settings)
    kind: type[Service] = EmbeddedService
    if settings.kafka:
        from clickprint.streams.kafka.service import KafkaService

        kind = KafkaService
    with closing(open_store(settings)) as store:
        asyncio.run(_serve(kind(settings, store, clock), companion))


async def _serve(service: Service, companion: Companion | None) -> None:
    jobs: list[Callable[[], Coroutine[Any, Any, object]]] = [service.run, service.forward_inbox]
    if service.settings.webhook:
        from clickprint.streams.webhook.delivery import Webhook

        jobs.append(Webhook(service).run)
    stop = asyncio.Event()

    def on_signal() -> None:
        stop.set()
        exit_within(_STOP_SECONDS)

    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, on_signal)
    await service.prepare()
    collect_rarely()
    tasks = [asyncio.ensure_future(job()) for job in (*jobs, stop.wait)]
    try:
        async with listening(service) as url:
            log.info("Serving on %s, using %s", url, service.store.name)
            if companion:
                tasks.append(asyncio.ensure_future(companion(service, url)))
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
    except ClickprintError as error:
        exit_within(_STOP_SECONDS, last_line(error, service.settings) + "\n")
        raise
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
