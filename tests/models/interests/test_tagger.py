from importlib.resources import files

import pytest

from clickprint.models.interests.tagging.genres import GENRES, SENSITIVE_GENRES, built_in_sites
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.streams.inputs.pages import to_page

TAGGER = Tagger(
    {
        "example.com": ["parent"],
        "www.example.com": ["host"],
        "example.com/a": ["section"],
        "example.com/a/b": ["page"],
        "youtube.com": ["training"],
        "webmd.com": ["approved"],
        "quiet.example": ["forums", "dating"],
        "open.quiet.example": ["forums"],
    }
)


@pytest.mark.parametrize(
    ("page", "tag"),
    [
        ("www.example.com/a/b/c", "page"),
        ("www.example.com/a/bc", "section"),
        ("www.example.com/ab", "host"),
        ("x.y.example.com", "parent"),
        ("notexample.com", "notexample.com"),
        ("music.youtube.com", "training"),
        ("mail.google.com/mail", "mail"),
        ("www.google.com/maps/place", "maps"),
        ("www.google.com", "search"),
        ("a.b.unlisted.co.uk/news", "unlisted.co.uk"),
        ("192.0.2.7/admin", "192.0.2.7"),
        ("[2001:db8::1]", "[2001:db8::1]"),
    ],
)
def test_the_most_specific_entry_of_the_first_source_wins(page, tag):
    assert TAGGER.tags(page) == (tag,)


def test_own_tags_come_first_and_no_page_has_more_than_ten():
    many = tuple("aabcdefghijkl")
    assert TAGGER.tags("example.com", many) == Tagger({"example.com": many}).tags("example.com") == tuple("abcdefghij")


@pytest.mark.parametrize(
    "tag",
    [*SENSITIVE_GENRES, "Health", "mental-health", "Santé", "medical", "adult", "porn", "Political news", "LGBTQ+"],
)
def test_sensitive_tags_are_named_only_on_request(tag):
    assert not TAGGER.may_name_tag(tag)
    assert Tagger(name_sensitive=True).may_name_tag(tag)


@pytest.mark.parametrize(
    "page",
    [
        *("www.webmd.com/a", "grindr.com", "quiet.example", "open.quiet.example", "unlisted.xxx", "stjohns.church"),
        *("mycancerdiary.example", "health.example.org", "shop.example/pharmacy", "archive.example/*/tinder.com"),
    ],
)
def test_sensitive_sites_are_named_only_on_request(page):
    assert not TAGGER.may_name_site(page)
    assert Tagger(name_sensitive=True).may_name_site(page)


def test_a_sensitive_domain_is_still_a_tag_but_has_no_name():
    assert TAGGER.tags("www.unlisted.xxx") == ("unlisted.xxx",)
    assert not TAGGER.may_name_tag("unlisted.xxx")


def test_a_tag_that_is_listed_only_beside_a_sensitive_one_has_no_name():
    tagger = Tagger({"a.example": ["health", "Insulin", "daily", "news"], "b.example": ["daily"]})
    assert [tagger.may_name_tag(tag) for tag in ("Insulin", "daily", "news")] == [False, True, True]


def test_an_events_own_tag_makes_its_site_sensitive():
    assert TAGGER.may_name_site("example.org", ["news"])
    assert not TAGGER.may_name_site("example.org", ["news", "religion"])


@pytest.mark.parametrize(
    "name", ["essex.ac.uk", "newsexpress.example", "hospitality", "selection", "media", "updating"]
)
def test_lookalikes_are_named(name):
    assert TAGGER.may_name_tag(name)


def test_the_built_in_table_is_sound():
    sites = built_in_sites()
    rows = files("clickprint.models.interests.tagging").joinpath("genres.tsv").read_text().count("\t")
    assert len(sites) == rows > 1000
    assert {genre for (genre,) in sites.values()} == set(GENRES)
    assert [site for site in sites if to_page(site) != site] == []
    tagger = Tagger()
    assert [site for site, (genre,) in sites.items() if tagger.may_name_site(site) == (genre in SENSITIVE_GENRES)] == []
    assert tuple(genre for genre in GENRES if not tagger.may_name_tag(genre)) == SENSITIVE_GENRES
