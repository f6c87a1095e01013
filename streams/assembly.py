"""Builds the models from the settings. What is slow to import is imported when it is needed."""

from typing import TYPE_CHECKING

from msgspec.structs import replace

from clickprint.models.days import Calendar
from clickprint.models.interests.tagger import Tagger
from clickprint.streams.inputs.limits import Refusal
from clickprint.streams.inputs.parser import Parser
from clickprint.streams.inputs.values import Values
from clickprint.streams.settings import Settings
from clickprint.streams.tag_lists import read_tag_lists

if TYPE_CHECKING:
    from clickprint.models.core import Rules
    from clickprint.models.judge.identifier import Identifier
    from clickprint.models.memory import Memory


def make_tagger(settings: Settings) -> Tagger:
    return Tagger(read_tag_lists(settings.tags), settings.name_sensitive)


def make_parser(settings: Settings, tagger: Tagger) -> Parser:
    return Parser(settings.input_options(), tagger)


def user_named(text: str, settings: Settings) -> str:
    """A name as input would have read it, such as folded."""
    try:
        name = Values(replace(settings.input_options(), ignore_users=()), False).users[text]
    except Refusal:
        return text
    return name if isinstance(name, str) else text


def make_rules(settings: Settings) -> "Rules":
    from clickprint.models.core import Rules

    watchlist = frozenset(user_named(listed, settings) for listed in settings.watchlist)
    return Rules(settings.gap, settings.grace, settings.retention, watchlist, settings.shadow)


def make_identifier(settings: Settings, tagger: Tagger) -> "Identifier":
    from clickprint.models.judge.identifier import Identifier
    from clickprint.models.judge.policy import Policy

    calendar = Calendar(settings.timezone)
    policy = Policy(budget=settings.budget, findings_per_day=settings.findings_per_day, hold=settings.hold)
    return Identifier(_memory(settings.method, calendar), policy, tagger, calendar)


def _memory(method: str, calendar: Calendar) -> "Memory":
    if method == "ensemble":
        from clickprint.models.ensemble.memory import Ensemble

        return Ensemble(calendar)
    from clickprint.models.paper.memory import PatternMemory

    return PatternMemory(method, calendar)
