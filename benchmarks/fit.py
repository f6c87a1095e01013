"""Fit the weights that a deployment starts from.

    python -m benchmarks.fit LOG... [--out FILE]

Each log needs a user, a time and a URL or host. It is replayed in several shapes, since deployments differ: with and
without its devices, with few users, and with short sessions. Generated traffic adds the cookies and addresses that
public logs lack. Without --out, the shipped weights are rewritten.
"""

import argparse
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain
from operator import attrgetter
from pathlib import Path
from random import Random

import numpy as np
from msgspec.structs import replace

from clickprint.models.alerting import Policy, RiskScorer
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.identification.ensemble.scoring.network import Network
from clickprint.models.identification.ensemble.scoring.signals import NAMES
from clickprint.models.identification.ensemble.training.examples import Examples
from clickprint.models.identification.ensemble.training.fitting import TASKS, Schedule, fit
from clickprint.models.identification.ensemble.weights import Weights, encode_weights
from clickprint.models.interests import Tagger
from clickprint.models.pipeline import PipelineConfig, Replay
from clickprint.models.records import Pageview
from clickprint.models.simulation import Traffic
from clickprint.models.simulation.shop import Shop
from clickprint.models.simulation.traffic import START
from clickprint.models.time import DAY, HOUR, SECOND, Calendar
from clickprint.streams.config import Settings
from clickprint.streams.jobs.evaluate import read_log

_SCHEDULE = Schedule(steps=4000, batch=32, step_size=0.01, decay=0.006)


def shapes(log: list[Pageview]) -> Iterator[list[Pageview]]:
    bare = [replace(one, client=None, ip=None, user_agent=None) for one in log]
    users = sorted({str(one.user) for one in log})
    yield bare
    if bare != log:
        yield log
    few = set(users[:: max(len(users) // 8, 1)])
    yield [one for one in log if one.user in few]
    if len(log) > 30 * len({(one.user, one.time // HOUR) for one in log}):
        yield bare[::25]


def generated() -> Iterator[list[Pageview]]:
    for seed, (users, days, pageviews, clients) in enumerate(
        [(60, 25, 20, True), (60, 25, 3, True), (12, 40, 12, False), (12, 30, 20, True), (25, 12, 8, True)]
    ):
        yield list(
            Traffic(users=users, days=days, seed=1000 + seed, session_pageviews=pageviews, clients=clients).pageviews()
        )
    for seed, customers in (1005, 300), (1006, 1500):
        yield list(Shop(customers=customers, days=30, seed=seed, attacks=0, campaigns=0).pageviews())
    yield from map(creatures_of_habit, range(5))


def creatures_of_habit(seed: int) -> list[Pageview]:
    """People who keep to a few sites or pages of their own. Each shares some and explores at a rate of their own."""
    rng, log, site = Random(seed), [], "one.example/" * (seed % 3 == 1)
    for user in range((5, 12, 30, 2, 2)[seed]):
        shared, exploring = rng.choice((0, 0, 0.3)), rng.choice((0, 0, 0.02, 0.3))
        own = [
            f"{site}{number}.u{user}.example{rng.choice(('', '/a', '/a/b'))}" for number in range(rng.randint(2, 12))
        ]
        for start in sorted(rng.sample(range(START, START + 15 * DAY, 2 * HOUR), rng.randint(20, 50))):
            pause = rng.choice((3, 5, 20, 45)) * SECOND
            for number in range(rng.randint(1, 30)):
                others = f"{site}common{rng.randrange(5)}.example", f"{site}{rng.getrandbits(40)}.example"
                [page] = rng.choices((rng.choice(own), *others), (1, shared, exploring))
                log.append(Pageview(start + number * pause, page, f"u{user}"))
    return sorted(log, key=attrgetter("time"))


def examples_of(log: list[Pageview], weights: Weights) -> Examples:
    """What a deployment with these weights would collect."""
    model = Ensemble(Calendar(), weights=weights)
    model.submit = lambda job: None
    for _ in Replay(PipelineConfig(), RiskScorer(model, Policy(budget=1e-7), Tagger(), Calendar()), 0).run([log]):
        pass
    return Examples.of([replace(one, label="user") for one in model.trainer.examples.values()])


def untrained() -> Weights:
    """Its fusion already goes by the odds of hosts and sections, so that the rivals that it picks are real ones."""
    rng = np.random.default_rng(0)
    fusion, link = (Network.untrained(len(NAMES), rng) for _ in range(2))
    fusion.direct[[at for at, name in enumerate(NAMES) if name.endswith(".odds")]] = 0.5
    return Weights(fusion, link, np.zeros(len(NAMES), np.float32))


def fit_on(sets: Sequence[Examples]) -> Weights:
    """Signals that no example shows, such as those of --geoip, count for nothing until a deployment fits them."""
    start, shown = untrained(), np.any([one.signals.any(axis=(0, 1)) for one in sets], axis=0)
    return fit(replace(start, **{name: getattr(start, name).reading(shown) for name in TASKS}), sets, _SCHEDULE)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("logs", nargs="+", metavar="LOG")
    parser.add_argument("--out", type=Path, default=files("clickprint.models.identification.ensemble") / "weights.json")
    arguments = parser.parse_args()
    real = [shape for log in arguments.logs for shape in shapes([*chain(*read_log([log], Settings()))])]
    sets = [examples_of(log, untrained()) for log in (*real, *generated())]
    arguments.out.write_bytes(encode_weights(fit_on(sets)) + b"\n")


if __name__ == "__main__":
    main()
