"""The Faust application: one agent, which takes packs in batches and acknowledges them after their step."""

import logging
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

import faust
import mode
from faust.auth import SASLCredentials, SSLCredentials

from clickprint.streams.kafka.clients import REQUEST_SECONDS, tls_context
from clickprint.streams.kafka.topics import groups, topics
from clickprint.streams.settings import Settings

_BATCH, _WITHIN_SECONDS = 64, 0.01


class _App(faust.App):
    logger = logging.getLogger("faust")

    def _create_directories(self) -> None:
        """There are no tables, and so no files."""


def make_app(
    settings: Settings,
    process: Callable[[dict[int, list[bytes]]], Awaitable[None]],
    assign: Callable[[Iterable[int] | None], Awaitable[None]],
) -> faust.App:
    """`process` gets packs by partition. `assign` gets the worker's partitions, or None during a rebalance."""
    app = _App(
        groups(settings)[1],
        broker=[f"kafka://{broker}" for broker in (settings.kafka or "").split(",")],
        broker_credentials=_credentials(settings),
        broker_client_id="clickprint",
        broker_session_timeout=10,
        broker_heartbeat_interval=1,
        broker_request_timeout=REQUEST_SECONDS,
        broker_rebalance_timeout=REQUEST_SECONDS,
        broker_max_poll_records=_BATCH,
        consumer_auto_offset_reset="latest",  # Older packs may be another store's. Intake resends what is missed.
        consumer_metadata_max_age_ms=5000,
        stream_buffer_maxsize=_BATCH,
        stream_wait_empty=False,
        stream_recovery_delay=0,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        agent_supervisor=mode.CrashingSupervisor,
        web_enabled=False,
    )
    packed = app.topic(topics(settings)["packed"].name, key_serializer="raw", value_serializer="raw")

    @app.agent(packed)
    async def step(stream: Any) -> None:
        async for events in stream.noack_take(_BATCH, within=_WITHIN_SECONDS):
            packs = defaultdict(list)
            for event in events:
                packs[event.message.partition].append(event.value)
            await process(packs)
            for event in events:
                await stream.ack(event)

    async def revoked(*_: Any, **__: Any) -> None:
        await assign(None)

    async def assigned(_: Any, /, *partitions: Any, **__: Any) -> None:
        await assign([partition.partition for partition in partitions[0]])

    app.on_partitions_revoked.connect(revoked)
    app.on_partitions_assigned.connect(assigned)
    return app


def _credentials(settings: Settings) -> Any:
    context = tls_context(settings)
    if not settings.kafka_user:
        return context and SSLCredentials(context)
    login = {"username": settings.kafka_user, "password": settings.kafka_password}
    return SASLCredentials(**login, ssl_context=context, mechanism=settings.kafka_mechanism)
