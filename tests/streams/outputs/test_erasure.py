"""Erasing one user from records that are about others."""

import json

import pytest

from clickprint.models.alerting.records import Evidence
from clickprint.models.identification.records import Candidate
from clickprint.models.ids import owner_key
from clickprint.streams.outputs.alert_formats import encode_alert
from clickprint.streams.outputs.erasure import Eraser
from tests.streams.outputs.samples import campaign, finding

every_format = pytest.mark.parametrize("format", ["ocsf", "ecs"])


@every_format
def test_a_campaign_loses_an_erased_account(format):
    line = encode_alert(campaign("first", "a<b>erased", "last"), format) + b"\n"
    [cleaned] = Eraser([owner_key("a<b>erased")]).clean("alerts", [line])
    assert (b"first" in cleaned, b"erased" in cleaned, b"last" in cleaned) == (True, False, True)


@every_format
@pytest.mark.parametrize("name", ["12", "10", "sites", "ann"])
def test_a_name_that_is_also_a_number_or_a_word_changes_no_other_alert(format, name):
    other = encode_alert(finding(user="ann smith", user_agent="Mozilla/5.0 (Windows NT 10.0)"), format)
    assert Eraser([owner_key(name)]).clean("alerts", [encode_alert(finding(user=name), format), other]) == [other]


@every_format
@pytest.mark.parametrize("name", ["12", "Jo (5%) O'Neil"])
def test_a_resemblance_goes_and_the_other_evidence_stays(format, name):
    evidence = [Evidence("resembles", 2, f"it resembles {name} (61%)", (name,)), *finding().evidence]
    summary = f"It resembles {name} (61%); 12 of its 14 sites are new to the user."
    line = encode_alert(finding(evidence=evidence, summary=summary, candidates=[Candidate(name, 0.61)]), format)
    expected = finding(summary=summary.replace(name, "an erased user", 1), candidates=[])
    assert Eraser([owner_key(name)]).clean("alerts", [line]) == [encode_alert(expected, format)]


def test_a_user_whose_name_contains_the_erased_one_can_still_be_erased():
    line = b'{"user":"ann smith","candidates":[{"user":"ann"}]}'
    [cleaned] = Eraser([owner_key("ann")]).clean("identifications", [line])
    assert json.loads(cleaned) == {"user": "ann smith", "candidates": []}
    assert Eraser([owner_key("ann smith")]).clean("identifications", [cleaned]) == []
