"""Keeping deployments apart. Two that shared a store, a topic prefix or a group would mix their users, or stall.

A deployment is known by its store's identity, and it leaves a mark on each of the three:

    store          its layout names the Kafka cluster, topics and group that feed it (the binding)
    topic prefix   each record of `packed` and `posted` has a signature
    group          each agent's client id ends in the identity

A worker checks all three before it joins, and goes on checking, since two deployments may start at the same moment.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from time import monotonic, time

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import GroupCoordinatorNotAvailableError
from msgspec.structs import replace

from clickprint.models.errors import ClickprintError
from clickprint.streams.config.settings import Settings
from clickprint.streams.kafka.clients import REQUEST_SECONDS, administrator, connection, explained
from clickprint.streams.kafka.producer import FAILURES
from clickprint.streams.kafka.signature import Signature
from clickprint.streams.kafka.topics import groups, topics
from clickprint.streams.stores.base import LEASE_SECONDS, Store
from clickprint.streams.stores.schema import Binding, Layout, read_layout, settle_layout, update_layout

_CLIENT_PREFIX = "clickprint-deployment-"
_LINGER_SECONDS = LEASE_SECONDS + 3  # A killed worker keeps its hold on the store, and its place in the group.
_QUIET_SECONDS = 2  # A running intake writes to every packed partition several times a second.
_TAKE_OVER = "If this deployment replaces that one, start once with --take-over."


class SharedWithAnother(ClickprintError):
    """Another deployment uses this one's store, topic prefix or consumer group."""


class Deployment:
    """One worker's checks. Each raises SharedWithAnother with the cause and the remedy."""

    def __init__(self, settings: Settings, store: Store, layout: Layout) -> None:
        self._settings, self._store, self._layout = settings, store, layout
        self._signature, self._joined = Signature.of(store), 0.0
        self.client_id = _CLIENT_PREFIX + layout.identity

    async def check(self) -> None:
        """Before the worker makes or writes anything. Raises ClickprintError, too, if Kafka cannot be used."""
        settings = self._settings
        with explained(settings):
            async with administrator(settings) as admin:
                cluster, existing = (await admin.describe_cluster()).get("cluster_id"), await admin.list_topics()
            prefix = settings.topic_prefix.removesuffix(".")
            self._binding = Binding(cluster or "", settings.kafka or "", settings.topic, prefix, settings.group)
            await self._check_store()
            for name in (topics(settings)[role].name for role in ("packed", "posted")):
                if name in existing and await self._check_newest(TopicPartition(name, 0)):
                    break
            if await _lasts(self._group_is_shared):
                raise self._shared_group()

    def join(self, topic_ids: bool) -> Layout:
        """Bind the store to this worker's Kafka, and return its layout. `topic_ids` says whether Kafka has them."""

        def bind(layout: Layout) -> Layout:
            if layout.binding != self._layout.binding:
                self._verify(layout)  # Another worker came first.
            return replace(layout, binding=self._binding, topic_ids=layout.topic_ids and topic_ids)

        self._layout, self._joined = update_layout(self._store, bind), self._joined or time()
        return self._layout

    def watch_store(self) -> None:
        """Check that the store is still ours, and mark it again if it was emptied. Raises StoreUnavailable, too."""
        layout = read_layout(self._store) if self._store.layout() else None
        if layout and layout.binding:
            self._verify(layout)
        else:
            self._verify(settle_layout(self._store, self._settings))
            self.join(self._layout.topic_ids)

    async def watch_group(self) -> None:
        """After a rebalance, when every member of the group is alive."""
        shared = False
        with suppress(*FAILURES, ClickprintError):  # An outage is for the clients that do the work to report.
            shared = await self._group_is_shared()
        if shared:
            raise self._shared_group()

    def wrote(self, headers: Iterable[tuple[str, bytes | None]] | None, timestamp: float) -> bool:
        """Whether a pack is not another deployment's. Raises if that one wrote it while this worker was running."""
        if not self._is_foreign(Signature.among(headers)):
            return True
        if timestamp > self._joined + _QUIET_SECONDS:
            raise self._shared_topics("is writing to")
        return False

    async def _check_store(self) -> None:
        theirs, ours = self._layout.binding, self._binding
        if theirs is None or not _differences(theirs, ours):
            return
        # The input topic and the group may change between runs, and Kafka may be rebuilt at its old address.
        other_kafka = theirs.cluster != ours.cluster and theirs.kafka != ours.kafka
        if (other_kafka or theirs.topic_prefix != ours.topic_prefix) and not self._settings.take_over:
            raise self._shared_store(theirs, _TAKE_OVER)
        if await _lasts(lambda: asyncio.to_thread(self._store.in_use, self._layout.partitions)):
            raise self._shared_store(theirs, "To change those settings, stop all its workers first.")

    async def _check_newest(self, partition: TopicPartition) -> bool:
        """Check who wrote a partition's newest record. Return False if it has none."""
        consumer = AIOKafkaConsumer(**connection(self._settings), enable_auto_commit=False, fetch_max_wait_ms=50)
        try:
            await consumer.start()
            consumer.assign([partition])
            end = (await consumer.end_offsets([partition]))[partition]
            if end == (await consumer.beginning_offsets([partition]))[partition]:
                return False
            consumer.seek(partition, end - 1)
            async with asyncio.timeout(REQUEST_SECONDS):
                last = Signature.among((await consumer.getone()).headers)
            if last and self._is_foreign(last):
                await self._check_succession(last, consumer)
            return True
        finally:
            await consumer.stop()

    async def _check_succession(self, last: Signature, consumer: AIOKafkaConsumer) -> None:
        """A deployment that has stopped may be followed by one whose store was rebuilt in place, or restored."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_QUIET_SECONDS):
                async for record in consumer:
                    if self._is_foreign(Signature.among(record.headers)):
                        raise self._shared_topics("is writing to")
                    return  # Another of our workers has just taken over.
        successor = last.address == self._signature.address or last.identity == self._layout.restored_from
        if not (successor or self._settings.take_over):
            raise self._shared_topics("has written to", _TAKE_OVER)

    async def _group_is_shared(self) -> bool:
        async with administrator(self._settings) as admin:
            try:
                [response] = await admin.describe_consumer_groups([groups(self._settings)[1]])
            except GroupCoordinatorNotAvailableError:
                return False  # No group has used this cluster yet.
        clients = [member[1] for group in response.groups for member in group[5]]
        return any(client.startswith(_CLIENT_PREFIX) and client != self.client_id for client in clients)

    def _is_foreign(self, signature: Signature | None) -> bool:
        return signature is not None and signature.identity != self._signature.identity

    def _verify(self, layout: Layout) -> None:
        if layout.identity != self._signature.identity:
            raise SharedWithAnother(f"The state in {self._store.name} was replaced. Start the worker again.")
        if layout.binding and _differences(layout.binding, self._binding):
            raise self._shared_store(layout.binding)

    def _shared_store(self, theirs: Binding, more: str = "") -> SharedWithAnother:
        cause = f"Another deployment uses {self._store.name}, with {' '.join(_differences(theirs, self._binding))}."
        return SharedWithAnother(f"{cause} Give this one its own database in --redis. {more}".rstrip())

    def _shared_topics(self, verb: str, more: str = "") -> SharedWithAnother:
        cause = f"Another deployment, with another store, {verb} the topics {self._binding.topic_prefix}.*."
        return SharedWithAnother(f"{cause} Give this one its own --topic-prefix, or the same --redis. {more}".rstrip())

    def _shared_group(self) -> SharedWithAnother:
        return SharedWithAnother(
            f"Another deployment, with another store, is in the consumer group {self._settings.group}. "
            "Give this one its own --group, or the same --redis."
        )


def _differences(theirs: Binding, ours: Binding) -> list[str]:
    """Their flags, where they are not ours. Workers may know one cluster by different addresses."""
    names = [name for name in ("topic", "topic_prefix", "group") if getattr(theirs, name) != getattr(ours, name)]
    names += ["kafka"] * (theirs.cluster != ours.cluster)
    return [f"--{name.replace('_', '-')} {getattr(theirs, name)}" for name in names]


async def _lasts(sign_of_life: Callable[[], Awaitable[bool]]) -> bool:
    """Whether a sign of another worker stays for longer than a killed one's would."""
    deadline = monotonic() + _LINGER_SECONDS
    while await sign_of_life():
        if monotonic() > deadline:
            return True
        await asyncio.sleep(0.5)
    return False
