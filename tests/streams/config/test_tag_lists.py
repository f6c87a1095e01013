import gzip
from pathlib import Path

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.models.interests.tagging.tagger import Tagger
from clickprint.streams.config.tag_lists import read_tag_lists

UT1 = Path(__file__).parents[4] / "shared/data/ut1-domains.tsv.gz"
CLEAN = {"example.com": ("news", "sport"), "example.org/wiki": ("reference",)}


def read(folder, content, name="tags.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_tag_lists([folder / name])


@pytest.mark.parametrize(
    "text",
    [
        "example.com\tnews|sport\nexample.org/wiki\treference\n",
        "example.com,news,sport\nexample.org/wiki,reference,\n",
        "example.com; News; SPORT\rEXAMPLE.org/Wiki/ ; reference",
        "example.com   news sport\n  example.org/wiki reference  # The handbook\n",
        "example.com news, sport\nexample.org/wiki | reference\n",
        '\ufeff"Domain","Tags"\r\n"example.com","news, sport"\r\n,\r\n\r\n"example.org/wiki","reference"\r\n',
        "Our tags, March\n\nsite;tags\n# Checked.\nexample.com;news;sport\nexample.org/wiki;reference\nexample.net;\n",
        "sep=;\n*.example.com;news\n.example.com;sport;news\nexample.org/wiki/*;reference\n",
        "sep=,\nValues,\ndomain,tags\nexample.com,news,sport\nexample.org/wiki,reference\0\n",
        "https://ann:pw@example.com:443/\tnews,sport\nhttp://example.org/wiki?a=1,2;3#top\treference\n",
    ],
)
def test_a_list_as_people_save_it(tmp_path, text):
    assert read(tmp_path, text) == CLEAN
    assert read(tmp_path, gzip.compress(text.encode()), "tags.csv.gz") == CLEAN


def test_hosts_without_dots_accented_hosts_and_tags_with_spaces(tmp_path):
    lists = read(tmp_path, "intranet,work\nbücher.example,science fiction\n")
    assert lists == {"intranet": ("work",), "xn--bcher-kva.example": ("science fiction",)}


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        ("", "tags.txt", "gives tags to no domain"),
        ("example.com\nexample.org\n", "tags.txt", "gives tags to no domain"),
        ("tag,domain\nnews,example.com\n", "tags.txt", "gives tags to no domain"),
        ("example.com,news\n\nhttp://,sport\n", "tags.txt", "Line 3 of"),
        ("example.com,news\n".encode("utf-16"), "tags.txt", "not UTF-8"),
        ("example.com,news\n", "tags.gz", "Not a gzipped file"),
        (gzip.compress(b"example.com,news\n")[:-9], "tags.gz", "ended before"),
    ],
)
def test_a_bad_list_is_refused_with_its_cause(tmp_path, content, name, cause):
    with pytest.raises(ClickprintError, match=cause):
        read(tmp_path, content, name)


def test_a_missing_file_or_an_empty_folder(tmp_path):
    with pytest.raises(ClickprintError, match="No such file"):
        read_tag_lists([tmp_path / "absent"])
    with pytest.raises(ClickprintError, match="not a UT1 folder"):
        read_tag_lists([tmp_path])


def test_a_ut1_folder_and_a_file_together(tmp_path):
    for category in ("press", "adult"):
        (tmp_path / category).mkdir()
    (tmp_path / "press/domains").write_text("example.com\nnot a host\n")
    (tmp_path / "press/usage").write_text("black\n")
    (tmp_path / "adult/domains.gz").write_bytes(gzip.compress(b"example.net\n"))
    (tmp_path / "adult/urls").write_text("example.com/page3/\nexample.org/watch?v=1\n")
    (tmp_path / "porn").symlink_to("adult")
    (tmp_path / "own.csv").write_text("example.com,sport\n")
    assert read_tag_lists([tmp_path, tmp_path / "own.csv"]) == {
        "example.com": ("press", "sport"),
        "example.com/page3": ("adult",),
        "example.net": ("adult",),
    }


@pytest.mark.skipif(not UT1.exists(), reason="../shared/data/ut1-domains.tsv.gz is absent")
def test_the_ut1_categories_and_which_are_sensitive():
    lists = read_tag_lists([UT1])
    tagger = Tagger(lists)
    assert len(lists) > 368_000
    assert {tag for tags in set(lists.values()) for tag in tags if not tagger.may_name_tag(tag)} == {
        *("agressif", "associations_religieuses", "dating", "drogue", "fakenews"),
        *("lingerie", "mixed_adult", "sect", "sexual_education"),
    }
