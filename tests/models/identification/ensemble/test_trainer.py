"""The ensemble fits itself on a site where its shipped weights are wrong."""

from functools import cache
from random import Random

import numpy as np
import pytest
from msgspec import json
from msgspec.structs import replace

from clickprint.models.alerting import Policy, RiskScorer
from clickprint.models.errors import ClickprintError
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.params import TRAINING
from clickprint.models.identification.ensemble.training import fitting
from clickprint.models.identification.ensemble.training.examples import Examples
from clickprint.models.identification.ensemble.training.fitting import logits_of
from clickprint.models.identification.ensemble.training.trainer import Job
from clickprint.models.identification.ensemble.weights import decode_weights, encode_weights, shipped_weights
from clickprint.models.pipeline import PipelineConfig, Replay
from clickprint.models.records import Pageview
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR, MINUTE, Calendar
from tests.models.alerting.play import Site, regulars, session, tagger


def pupils(days):
    """Everybody works through the same lessons, each from their own place. Nobody ever opens one twice."""
    rng, log = Random(0), []
    for day in range(days):
        for user in range(20):
            start, lesson = START + day * DAY + rng.randrange(20 * HOUR), 7 * user + day
            log += [Pageview(start + n * MINUTE, "a.example/l/*", f"u{user}", item=lesson + n + 1) for n in range(2)]
    return sorted(log, key=lambda one: one.time)


def replayed(log, fits=True):
    model = Ensemble(Calendar())
    if not fits:
        model.submit = lambda job: None
    replay = Replay(PipelineConfig(), RiskScorer(model, Policy(), tagger(), Calendar()), wall=0)
    return model, [pair for out in replay.run([log]) for pair in out.identifications]


@cache
def fitted():
    return replayed(pupils(70))


def top1(identifications):
    return np.mean([assessment.candidates[0].user == one.user for one, assessment in identifications[-300:]])


def test_it_fits_unasked_and_then_names_better():
    model, identifications = fitted()
    assert top1(identifications) > top1(replayed(pupils(70), fits=False)[1]) + 0.05
    assert model.status.fitted > START and model.status.sessions > TRAINING.fewest_examples
    assert model.status.top1 == pytest.approx(top1(identifications), abs=0.1)


def test_the_budget_holds_across_the_fits():
    verdicts = [assessment.verdict for _, assessment in fitted()[1][TRAINING.fewest_examples :]]
    assert verdicts.count("mismatch") < 0.02 * len(verdicts)


def test_it_never_looks_ahead():
    whole, cut = fitted()[1][:700], replayed(pupils(40))[1][:700]
    assert [one.risk or 0 for _, one in cut] == pytest.approx([one.risk or 0 for _, one in whole], abs=1e-3)


def test_every_fit_begins_at_the_starting_weights():
    start, jobs = replace(shipped_weights()), []
    model = Ensemble(Calendar(), weights=start)
    model.submit = lambda job: (jobs.append(job), model.adopt(job.run()))
    list(Replay(PipelineConfig(), RiskScorer(model, Policy(), tagger(), Calendar()), wall=0).run([pupils(30)]))
    assert jobs[-1].weights.status.fitted and all(job.start is start for job in jobs)


def test_weights_that_do_worse_on_later_sessions_are_not_taken():
    model, _ = fitted()
    examples = list(model.trainer.examples.values())
    misleading = [replace(one, signals=np.roll(one.signals, 1, axis=0)) for one in examples[:-200]]
    assert Job(model.weights, shipped_weights(), misleading + examples[-200:]).run() is None


def test_sessions_in_doubt_teach_nothing_and_a_ruled_intruder_does():
    model, _ = fitted()
    examples = list(model.trainer.examples.values())
    odd = Examples.of(examples[:150]).signals[:, :1]

    def verdict_after_fitting(label, signals=lambda own: own):
        relabelled = [replace(one, label=label, signals=signals(one.signals)) for one in examples[:150]]
        job = Job(shipped_weights(), shipped_weights(), relabelled + examples[150:])
        return logits_of(job.run().fusion, odd).mean()

    in_doubt = verdict_after_fitting(None)
    assert verdict_after_fitting("intruder") < in_doubt - 1
    assert verdict_after_fitting(None, lambda own: 3 * own[::-1]) == pytest.approx(in_doubt, abs=1e-3)


def test_an_alerted_session_waits_for_its_ruling():
    site = Site()
    for one in regulars(6, 10, seed=1):
        site.judge(one)
    for day, ruling in (11, "user"), (12, "intruder"):
        odd = session("u0", START + day * DAY, [f"strange{day}-{n}.example" for n in range(12)])
        assert site.judge(odd).verdict == "mismatch" and site.model.trainer.examples[site.id].label is None
        site.rule(ruling, "u0", site.id)
        assert site.model.trainer.examples[site.id].label == ruling


def test_weights_are_stored_exactly_and_name_their_inputs():
    weights = fitted()[0].weights
    blob = encode_weights(weights)
    assert all(map(np.array_equal, decode_weights(blob).fusion, weights.fusion)) and b"u1" not in blob
    other = json.decode(blob)
    other["signals"].reverse()
    with pytest.raises(ClickprintError, match="another release"):
        decode_weights(json.encode(other))
    model = Ensemble(Calendar())
    model.load_weights(json.encode(other))
    assert model.weights is shipped_weights()
    with pytest.raises(ClickprintError, match="damaged"):
        model.load_weights(blob[:-9])


def test_weights_that_would_alert_on_far_more_owners_are_not_taken(monkeypatch):
    model, _ = fitted()
    examples, old = list(model.trainer.examples.values()), model.weights
    monkeypatch.setattr(fitting, "loss_of", lambda weights, _: weights is old)
    for shift, taken in (0, True), (-30, False):
        new = replace(old, fusion=old.fusion.plus(shift))
        monkeypatch.setattr(fitting, "fit", lambda *_, new=new: new)
        assert bool(Job(old, old, examples).run()) == taken
