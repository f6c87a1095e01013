"""Compiles the ensemble, or loads it from the cache, before any real session waits for that."""

from functools import cache

from msgspec.structs import replace

from clickprint.models.identification.base import Probe
from clickprint.models.identification.ensemble.model import Ensemble
from clickprint.models.records import Session
from clickprint.models.time import DAY, Calendar


@cache
def warm_up() -> None:
    """Take two made-up users through everything that is compiled. The first time on a machine takes half a minute."""
    model, session = Ensemble(Calendar()), Session("", None, "client", 0, 0, 1, [0], ["a.example"], {}, "::1", "A/1")
    features = model.features(session)
    for user in "ann", "bob":
        model.learn(user, session.id, features)
    model.load("bob", model.drain()["ann"])
    model.score(Probe(model.features(replace(session, start=DAY, end=DAY)), "ann", example=True)).causes()
    model.similar("ann")
    model.familiar("ann", session.pages)
    model.new_devices("ann", session)
    model.unlearn("ann", session.id)
