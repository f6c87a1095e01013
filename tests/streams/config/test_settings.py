from dataclasses import fields

import click
import pytest
from click.testing import CliRunner

from clickprint.models.time import MINUTE, SECOND
from clickprint.streams.cli.options import options
from clickprint.streams.config.settings import Settings
from tests.streams.config.settings_table import PAGE, table


def parse(*arguments, **variables):
    parsed = []

    @click.command()
    @options(*(setting.name for setting in fields(Settings)))
    def command(settings):
        parsed.append(settings)

    result = CliRunner().invoke(command, arguments, env=variables)
    return parsed[0] if parsed else result.output


def test_the_flags_defaults_are_the_tables():
    assert parse() == Settings()


def test_a_flag_wins_over_its_variable():
    settings = parse("--gap", "45m", CLICKPRINT_GAP="1", CLICKPRINT_GRACE="1.5", CLICKPRINT_BUDGET="0.5%")
    assert (settings.gap, settings.grace, settings.budget) == (45 * MINUTE, 1.5 * SECOND, 0.005)


def test_lists_are_repeated_or_separated_by_commas():
    names = ("Ann Lee", "bob", "cy")
    assert parse("--watchlist", "Ann Lee, bob", "--watchlist", "cy").watchlist == names
    assert parse(CLICKPRINT_WATCHLIST="Ann Lee,bob,cy").watchlist == names


@pytest.mark.parametrize("bad", ["--gap=soon", "--gap=0", "--grace=-1", "--budget=5", "--console-url=javascript:x"])
def test_a_bad_value_names_its_flag(bad):
    assert f"Invalid value for '{bad.partition('=')[0]}'" in parse(bad)


def test_no_secret_is_in_a_repr():
    secrets = dict.fromkeys(
        ("redis", "token", "kafka_password", "webhook", "webhook_secret", "to", "item_key"), "s3cret"
    )
    assert "s3cret" not in repr(Settings(**secrets))


def test_the_docs_list_every_setting():
    assert table() in PAGE.read_text(), "Run: python -m tests.streams.config.settings_table"


def test_a_flag_sets_aside_the_variable_of_its_rival():
    settings = parse("--to", "http://127.0.0.1:1", CLICKPRINT_STATE="state", CLICKPRINT_KAFKA="127.0.0.1:2")
    assert (settings.to, settings.state, settings.kafka) == ("http://127.0.0.1:1", None, None)
