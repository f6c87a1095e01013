"""A running worker, as HTTP and the webhook see it. It runs by itself, or on Kafka."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from msgspec import msgpack

from clickprint.models.errors import ClickprintError
from clickprint.models.pipeline.commands import COMMAND_LINE, Audit, Command, Forget
from clickprint.streams.clock import Clock, wall_clock
from clickprint.streams.config.build import make_parser, make_tagger, user_named
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.parser import Parsed
from clickprint.streams.inputs.stats import InputStats
from clickprint.streams.monitoring.logs import log
from clickprint.streams.monitoring.metrics import Metrics
from clickprint.streams.stores.base import Store, StoreUnavailable
from clickprint.streams.stores.queries import StateQueries
from clickprint.streams.stores.schema import settle_layout
from clickprint.streams.worker.engine import Engine
from clickprint.streams.worker.packs import Batch

T = TypeVar("T")

_decode_inbox = msgpack.Decoder(Forget | Audit).decode


class Overloaded(ClickprintError):
    """Nothing was taken, and the caller should try again shortly."""


class Unavailable(ClickprintError):
    """Kafka or the store failed. The caller should try again."""


class Service(ABC):
    """Its coroutines run on one event loop, and the engine on one thread beside it."""

    def __init__(self, settings: Settings, store: Store, clock: Clock = wall_clock) -> None:
        self.settings, self.store, self.clock = settings, store, clock
        self.tagger = make_tagger(settings)
        self.parser = make_parser(settings, self.tagger)
        self.layout = settle_layout(store, settings)
        self.queries, self.metrics = StateQueries(store), Metrics()
        self.input_stats = InputStats(lambda warning: log.error("%s", warning))
        self.delivery_problem: str | None = None
        self.engine = Engine(settings, store, self.tagger, self.metrics, clock)
        self.metrics.budget.set(settings.budget)
        self._engine_thread = ThreadPoolExecutor(1, "engine")

    @abstractmethod
    async def prepare(self) -> None:
        """Raise what would keep the worker from ever being ready."""

    @abstractmethod
    async def run(self) -> None:
        """Work until cancelled. Only what cannot heal by itself is raised."""

    @abstractmethod
    def problem(self) -> str | None:
        """Why the worker is not ready, in a sentence."""

    @abstractmethod
    async def take(self, batch: Batch) -> None:
        """Return once the batch would survive a crash. Raises Overloaded or Unavailable."""

    async def submit(self, parsed: Parsed) -> None:
        """Hand over parsed input, and return once it is safe. Raises Overloaded or Unavailable."""
        await self.take(Batch.of(parsed))
        self.input_stats.add(parsed)

    async def execute(self, *commands: Command) -> None:
        """Hand over commands as one, and return once they are safe. Raises Overloaded or Unavailable."""
        await self.take(Batch(commands=[(0, command) for command in commands]))

    async def forward_inbox(self) -> None:
        """Carry out what `clickprint forget` and `export` have left in the store."""
        while True:
            await asyncio.sleep(0.5)
            if 0 in self.engine.partitions:
                with suppress(StoreUnavailable, Overloaded, Unavailable):
                    for key, value in await asyncio.to_thread(lambda: list(self.store.scan(0, "inbox"))):
                        await self.execute(*_with_audit(_decode_inbox(value)))
                        await asyncio.to_thread(self.store.amend, 0, "inbox", key, None)

    def user_named(self, text: str) -> str:
        """A user's name as input would have read it."""
        return user_named(text, self.settings)

    def held_partitions(self) -> list[int]:
        """The numbers of the partitions that this worker holds now."""
        return list(self.engine.partitions)

    async def on_engine(self, work: Callable[..., T], *arguments: object) -> T:
        """Call `work` on the engine's thread, and return its result."""
        return await asyncio.get_running_loop().run_in_executor(self._engine_thread, work, *arguments)


def _with_audit(command: Forget | Audit) -> list[Command]:
    if isinstance(command, Audit):
        return [command]
    return [command, Audit("erase", COMMAND_LINE, command.until, command.key)]
