"""Builds the models from the settings. What is slow to import is imported when it is needed."""

from typing import TYPE_CHECKING

from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.models.time import Calendar
from clickprint.streams.config.settings import Settings
from clickprint.streams.config.tag_lists import read_tag_lists
from clickprint.streams.inputs.limits import InvalidRecord
from clickprint.streams.inputs.parser import Parser
from clickprint.streams.inputs.values import folded, name

if TYPE_CHECKING:
    from clickprint.models.alerting.risk_scorer import RiskScorer
    from clickprint.models.identification.base import UserModel
    from clickprint.models.identification.records import Locate
    from clickprint.models.pipeline.config import PipelineConfig


def make_tagger(settings: Settings) -> Tagger:
    """A tagger with the lists in --tags. Raises ClickprintError for a list that cannot be used."""
    return Tagger(read_tag_lists(settings.tags), settings.name_sensitive)


def make_parser(settings: Settings, tagger: Tagger) -> Parser:
    """A parser for the input settings. Raises ClickprintError if they are invalid."""
    return Parser(settings.input_options(), tagger)


def user_named(text: str, settings: Settings) -> str:
    """A name that the operator typed, as input would have read it: tidied and folded.

    An address is not respelled, so that a user whom an earlier release stored under another spelling can be erased.
    """
    try:
        user = name(text)
    except InvalidRecord:
        return text
    return text if user is None else folded(user, settings.input_options())


def make_config(settings: Settings) -> "PipelineConfig":
    """The settings that the pipeline's driver needs."""
    from clickprint.models.pipeline.config import PipelineConfig

    watchlist = frozenset(user_named(listed, settings) for listed in settings.watchlist)
    return PipelineConfig(
        settings.gap,
        settings.grace,
        settings.retention,
        watchlist,
        settings.shadow,
        settings.guarded_pages,
        settings.keep_background,
    )


def make_scorer(settings: Settings, tagger: Tagger) -> "RiskScorer":
    """A risk scorer around an empty model of the kind in --method."""
    from clickprint.models.alerting.policy import Policy
    from clickprint.models.alerting.risk_scorer import RiskScorer
    from clickprint.streams.config.geoip import open_geoip

    calendar, locate = Calendar(settings.timezone), open_geoip(settings.geoip)
    policy = Policy(settings.budget, settings.findings_per_day, settings.hold, settings.challenge_budget)
    return RiskScorer(_model(settings, calendar, locate), policy, tagger, calendar, locate)


def _model(settings: Settings, calendar: Calendar, locate: "Locate | None") -> "UserModel":
    if settings.method == "ensemble":
        from clickprint.models.identification.ensemble.model import Ensemble
        from clickprint.models.identification.ensemble.weights import decode_weights

        weights = decode_weights(settings.weights.read_bytes()) if settings.weights else None
        return Ensemble(calendar, settings.gap, weights, locate)
    from clickprint.models.identification.paper.model import PaperModel

    return PaperModel(settings.method, calendar)
