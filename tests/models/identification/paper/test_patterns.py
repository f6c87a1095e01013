import numpy as np

from clickprint.models.identification.paper.patterns import pooled, row_of, trace_of
from clickprint.models.records import Session
from clickprint.models.time import Calendar


def rows(page, *tags):
    session = Session("s", None, None, 0, 0, 1, [0], [page], {page: tags})
    return set(np.flatnonzero(pooled([trace_of(session, Calendar())])) // 24)


def test_a_section_sets_its_own_row_and_the_one_that_its_site_had_before():
    page = "www.paper.example/sport/*"
    assert rows(page, "paper.example/sport") == {row_of("paper.example/sport"), *rows(page, "paper.example")}
    assert len(rows(page, "paper.example/sport")) == 2


def test_other_tags_set_only_their_own_rows():
    assert rows("paper.example/sport", "news/sport") == {row_of("news/sport")}
    assert rows("bbc.com/future", "bbc.com/future", "news") == {row_of("bbc.com/future"), row_of("news")}
