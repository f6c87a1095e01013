"""The Faust application: one agent, which takes packs in batches and acknowledges them after their step."""

import asyncio
import logging
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

import faust
import mode
from faust.auth import OAuthCredentials, SASLCredentials, SSLCredentials

from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.clients import REQUEST_SECONDS, tls_context
from clickprint.streams.kafka.deployment import Deployment
from clickprint.streams.kafka.producer import FAILURES
from clickprint.streams.kafka.tokens import tokens_for
from clickprint.streams.kafka.topics import groups, topics

_BATCH, _WITHIN_SECONDS = 64, 0.01
_SILENT_SECONDS = 5


class _App(faust.App):
    logger = logging.getLogger("faust")

    def _create_directories(self) -> None:
        """There are no tables, and so no files."""

    def _init_fixups(self) -> list[Any]:
        """Otherwise DJANGO_SETTINGS_MODULE would make Faust start Django."""
        return []


def make_app(
    settings: Settings,
    deployment: Deployment,
    process: Callable[[dict[int, list[bytes]]], Awaitable[None]],
    assign: Callable[[Iterable[int] | None], Awaitable[None]],
) -> faust.App:
    """`process` gets the deployment's packs by partition.

    `assign` gets the worker's partitions, or None during a rebalance.
    """
    app = _App(
        groups(settings)[1],
        env={},  # Otherwise variables such as APP_VERSION and BROKER_URL would override these settings.
        broker=[f"kafka://{broker}" for broker in (settings.kafka or "").split(",")],
        broker_credentials=_credentials(settings),
        broker_client_id=deployment.client_id,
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

    silence, working = Counter[int](), asyncio.Lock()

    @app.agent(packed)
    async def step(stream: Any) -> None:
        async for events in stream.noack_take(_BATCH, within=_WITHIN_SECONDS):
            packs = defaultdict(list)
            for event in events:
                if deployment.wrote(event.message.headers, event.message.timestamp):
                    packs[event.message.partition].append(event.value)
                silence[event.message.partition] = 0
            async with working:
                await process(packs)
            for event in events:
                await stream.ack(event)

    async def skip_to_the_end() -> None:
        """The relay writes to every partition several times a second, so a silent one is being misread.

        Faust drops records below the offset that it remembers, which can be that of a deleted topic.
        """
        async with working:
            assignment = set() if app.rebalancing else app.consumer.assignment()
            silence.update(one.partition for one in assignment)
        for one in assignment:
            if silence[one.partition] > _SILENT_SECONDS:
                silence[one.partition] = 0
                with suppress(*FAILURES):
                    await app.consumer.seek_wait(await app.consumer.highwaters(one))

    async def revoked(*_: Any, **__: Any) -> None:
        await assign(None)

    async def assigned(_: Any, /, *partitions: Any, **__: Any) -> None:
        await assign([partition.partition for partition in partitions[0]])

    app.timer(1)(skip_to_the_end)
    app.on_partitions_revoked.connect(revoked)
    app.on_partitions_assigned.connect(assigned)
    return app


def _credentials(settings: Settings) -> Any:
    context = tls_context(settings)
    if tokens := tokens_for(settings):
        return OAuthCredentials(oauth_cb=tokens, ssl_context=context)
    if not settings.kafka_user:
        return context and SSLCredentials(context)
    login = {"username": settings.kafka_user, "password": settings.kafka_password}
    return SASLCredentials(**login, ssl_context=context, mechanism=settings.kafka_mechanism)
