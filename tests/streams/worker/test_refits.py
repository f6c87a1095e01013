"""A worker fits in the background, and every worker takes up the result."""

from collections import Counter
from contextlib import closing

from clickprint.models.identification.ensemble.weights import encode_weights
from clickprint.models.pipeline import Replay
from clickprint.streams.config.build import make_config, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.jobs.enrolment import enrolling
from clickprint.streams.stores.schema import open_store
from tests.models.identification.ensemble.test_trainer import pupils
from tests.streams.stores.stored_state import known_users, start_engine, step
from tests.workers import eventually


def test_new_weights_reach_another_worker_and_outlast_a_failed_step(redis_url):
    settings, log = Settings(redis=redis_url, partitions=1), pupils(22)
    with closing(open_store(settings)) as store, closing(open_store(settings)) as other_store:
        engine, other = start_engine(settings, store), start_engine(settings, other_store)
        other.load()
        for first in range(0, len(log), 40):
            step(engine, log[first + 39].time, log[first : first + 40])
            engine.partitions[0].published()
            if first == len(log) // 2:
                engine.release()
                engine._replica = None  # As after a failed step.
        eventually(lambda: step(engine, log[-1].time) is not None and engine.model_status().fitted)
        step(engine, log[-1].time)
        weights = [
            encode_weights(one.load().scorer.model.weights) for one in (engine, other, start_engine(settings, store))
        ]
        assert weights[0] == weights[1] == weights[2] and other.model_status().sessions > 200
        assert sorted(known_users(other)) == sorted({one.user for one in log})


def test_a_worker_starts_from_the_weights_that_enrolment_fitted(tmp_path):
    settings = Settings(state=tmp_path)
    scorer = make_scorer(settings, make_tagger(settings))
    with enrolling(settings, scorer) as enrolment:
        replay = Replay(make_config(settings), scorer, 1, enrolment)
        enrolment.save(replay, sum((out.counts for out in replay.run([pupils(22)])), Counter()))
    with closing(open_store(settings)) as store:
        assert start_engine(settings, store).load().scorer.model.status == scorer.model.status
        assert scorer.model.status.fitted
