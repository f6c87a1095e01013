"""A one-site log ends with the same interests, by section, however it is run."""

from random import Random

from clickprint import Detector
from tests.workers import Worker, clickprint, consume, eventually, final_interests, read_lines, write_lines

START, DAY = 1_700_000_000, 86_400


def event(user, time, url):
    return {"user": user, "timestamp": START + time, "url": "https://" + url}


def held(changes):
    return {key: pattern for key, pattern in final_interests(changes).items() if pattern}


def detected(results):
    return results.to_dicts("interests")


def test_replay_a_detector_and_two_workers_agree(on_kafka, tmp_path):
    random = Random(0)
    events = [
        event(f"reader{user}", day * DAY + user, f"paper.example/c{random.choice([375, 281, user])}/{day}")
        for day in range(24)
        for user in range(12)
    ]
    clickprint("replay", write_lines(tmp_path / "log.jsonl", events), "--out", tmp_path / "out")
    replayed = held(read_lines(tmp_path / "out/interests.jsonl"))
    assert {tag for _, tag in replayed} == {f"paper.example/c{number}" for number in (375, 281, *range(12))}
    detector = Detector()
    assert held(detected(detector.process(events)) + detected(detector.flush())) == replayed

    with Worker(tmp_path, **on_kafka) as one, Worker(tmp_path, **on_kafka):
        one.post(events)
        eventually(lambda: held(consume(on_kafka["kafka"], f"{on_kafka['topic_prefix']}.interests")) == replayed)


def test_a_sites_trial_goes_on_after_a_restart(tmp_path):
    detector = Detector()
    changes = detected(detector.process([event("ann", 0, "paper.example/sport/1")]))
    assert held(changes) == {("ann", "paper.example/sport"): "C1"}
    detector.save(tmp_path / "state")
    changes += detected(Detector.open(tmp_path / "state").process([event("bob", 1, "other.example/sport/1")]))
    assert held(changes) == {("ann", "paper.example"): "C1", ("bob", "other.example"): "C1"}
