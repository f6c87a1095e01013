"""Records and backlogs that must neither stall intake nor cost other users their events."""

import json
from collections import Counter

from confluent_kafka import Producer

from benchmarks.processes import family
from clickprint.streams.kafka.intake.unpacking import BATCH_BYTES
from clickprint.streams.worker.packs import MOST_LISTED
from tests.chaos.hostile import EMPTY_EVENTS, MIB, empty_batch, page_call, send_padded, wide_batch
from tests.streams.kafka.test_kafka import DAY, HOUR, T0, event, finish, make_topic, output, sizes
from tests.workers import Worker, eventually, produce


def test_records_that_swell_and_a_pack_that_is_none(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 1)
    produce(address, topic, [empty_batch(), wide_batch("wide", T0, 4000)])
    send_padded(address, topic, [page_call("padded", T0)] * 3000)
    send_padded(address, topic, [page_call("too long", T0)], 20 * MIB)
    send_padded(address, topic, [page_call("bomb", T0)], BATCH_BYTES + MIB)
    produce(address, topic, [page_call("last", T0 + DAY)])
    with Worker(tmp_path, **on_kafka, format="segment") as worker:
        eventually(lambda: worker.metric("sessions_total") == 2)
        assert worker.metric("rejected_events_total") == EMPTY_EVENTS + 2
        assert max(map(peak_memory, family(worker.process))) < 800 * MIB
        produce(address, f"{topic}.packed", [b"junk"])
        eventually(lambda: "clickprint did not write it" in worker.log.read_text())
        finish(worker, 2)
    assert sizes(on_kafka) == [("padded", 3000), ("wide", 4000)]
    *listed, too_long, bomb = output(on_kafka, "rejected")
    assert len(listed) == MOST_LISTED
    assert f"{EMPTY_EVENTS - MOST_LISTED:,} more events" in listed[-1]["detail"]
    assert (too_long["reason"], bomb["reason"], "once unpacked" in bomb["detail"]) == ("too_large", "too_large", True)


def peak_memory(pid):
    with open(f"/proc/{pid}/status") as status:
        return next(int(line.split()[1]) * 1024 for line in status if line.startswith("VmHWM"))


def test_in_a_backlog_a_fast_clock_is_judged_by_when_its_record_was_sent(on_kafka, tmp_path):
    address, topic = make_topic(on_kafka, 1)
    producer = Producer({"bootstrap.servers": address})
    for time in range(T0, T0 + 2 * HOUR, 600):
        for user, ahead in ("fast", HOUR), ("ann", 0), ("slow", -HOUR):
            producer.produce(topic, json.dumps(event(user, time + ahead)), timestamp=time * 1000)
    producer.produce(topic, json.dumps(event("last", T0 + DAY)))
    assert producer.flush(60) == 0
    with Worker(tmp_path, **on_kafka) as worker:
        finish(worker, 2)
    assert sizes(on_kafka) == [("ann", 12), ("slow", 12)]
    assert Counter(record["reason"] for record in output(on_kafka, "rejected")) == {"future": 12}
