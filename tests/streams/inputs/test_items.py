import json

import pytest

from clickprint.streams.jobs.send.sender import encoded
from tests.streams.inputs.reading import event, one


def item(path):
    return one(event(url="https://a.example" + path)).item


WITH_IDS = [
    "/article/{}",
    "/c375/a{}",
    "/wiki/Q{}",
    "/course/{}/notes",
    "/mod/view.php?id={}",
    "/?p={}",
    "/watch?v=dQw{}XcQ",
    "/w/index.php?title=Flight_{}&action=edit",
    "/wiki/Talk:Flight_{}",
    "/shop?productId={}",
    "/#/orders/{}",
    "/app?x=1#!/orders?id={}",
    "/a/b/c/d/e{}",
    "/news/how-to-search-for-a-job-{}",
]


@pytest.mark.parametrize("path", WITH_IDS)
def test_ids_tell_apart_the_urls_of_one_page(path):
    first, second = (one(event(url="https://a.example" + path.format(n))) for n in (48392, 48393))
    assert first.page == second.page and "4839" not in first.page
    assert 0 != first.item & 0xFFFFFFFF != second.item & 0xFFFFFFFF != 0
    assert 0 < first.item < 2**63


@pytest.mark.parametrize(
    "path", ["", "/", "/sport/live", "/sport?utm_source=x#top", "/#/orders", "/order/*", "/c375/a"]
)
def test_a_page_that_names_its_url_has_no_item(path):
    assert item(path) == 0


def test_spelling_and_other_parameters_change_no_item():
    assert item("/Order/7/") == item("/order/7;jsessionid=1?utm_source=x#top") == item("//order/%37") != 0
    assert item("/view.php?id=7&cat=2") == item("/view.php?cat=2&q=flu&ID=7&fbclid=abc") != item("/view.php?id=7")


def test_the_high_bits_are_the_folder_if_it_holds_an_id():
    assert item("/course/12/a") >> 32 == item("/course/12/7?id=1") >> 32 != item("/course/13/a") >> 32 != 0
    assert item("/course/12") >> 32 == item("/c375/a236294") >> 32 == item("/mod/view.php?id=7") >> 32 == 0


@pytest.mark.parametrize(
    "path",
    [
        "/reset/{}",
        "/reset/MQ/{}/done",
        "/resetPassword/{}",
        "/a/b/c/d/verify/{}",
        "/{}/confirm",
        "/otp-{}",
        "/2fa/{}",
        "/promo/code/{}",
        "/users/ann{}@example.org",
        "/users/ann{}%40example.org/7",
        "/call/+33612{}",
        "/(S(lit3py55t21z5v{}))/order/7",
        "/order/7;jsessionid={}",
        "/order/7/token={}",
        "/search/flu{}",
        "/search/all/flu-{}",
        "/wiki/Special:Search/flu{}",
        "/#/search/{}",
        "/#access_token={}",
        "/search?p={}",
        "/search?title=flu{}",
        "/login?p={}",
        "/list?p=flu{}",
        "/verify.php?id={}",
        "/index.php?action=reset&id={}",
        "/index.php?title=Special:Search/flu{}",
        "/view?id=ann{}%40example.org",
        *(f"/view?id=7&{key}={{}}" for key in "q s search code token sid PHPSESSID session_id gclid email otp".split()),  # noqa: SIM905
    ],
)
def test_no_secret_or_search_text_leaves_a_trace(path):
    first, second = (one(event(url="https://a.example" + path.format(n))) for n in (483920, 175306))
    assert first == second


@pytest.mark.parametrize("path", [*WITH_IDS, "/sport", "/reset/{}"])
@pytest.mark.parametrize("format", ["auto", "squid", "segment"])
def test_send_carries_the_item_and_not_the_id(path, format):
    pageview = one(event(url="https://a.example" + path.format(48392)))
    [record] = encoded([pageview])
    assert one(record, format=format) == pageview and "48392" not in json.loads(record)["url"]


def test_a_field_called_item_is_the_logs_own():
    assert one(event(item="shoes")).item == one(event(item=7)).item == 0


def test_a_trackers_category_is_the_default_tag():
    page = {"type": "page", "userId": "u", "timestamp": 1772442900, "properties": {"url": "a.example/b", "topic": "x"}}
    assert one(json.dumps(page | {"category": "Home, garden"}), format="segment").tags == ("Home, garden",)
    assert one(json.dumps(page | {"category": {"a": 1}}), format="segment").tags == ()
    mapped = one(json.dumps(page | {"category": "Docs"}), format="segment", field_map=("tags=properties.topic",))
    assert mapped.tags == ("x",)
    action = {
        "event": "struct",
        "user_id": "u",
        "collector_tstamp": 1772442900,
        "se_action": "a",
        "se_category": "Video",
    }
    assert one(json.dumps(action), format="snowplow").tags == ("Video",)
