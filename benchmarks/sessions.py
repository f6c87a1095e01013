"""A log's sessions, as the pipeline cuts them."""

from clickprint.models.pipeline import Replay
from clickprint.streams.config import Settings
from clickprint.streams.config.build import make_config, make_scorer, make_tagger
from clickprint.streams.jobs.evaluate import read_log
from deploy.local.programs import UnavailableError


def claimed_sessions(log):
    """In order of their close."""
    if log is None:
        raise UnavailableError("it needs --log FILE.")
    settings = Settings(method="hamming")  # The quickest, since the verdicts are not wanted.
    replay = Replay(make_config(settings), make_scorer(settings, make_tagger(settings)), 0)
    return [one for out in replay.run(read_log([str(log)], settings)) for one, _ in out.identifications if one.user]
