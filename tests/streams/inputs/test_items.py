import json
from hashlib import blake2s

import pytest

from clickprint.models.errors import ClickprintError
from clickprint.streams.inputs.item_key import key_check
from clickprint.streams.inputs.options import InputOptions
from clickprint.streams.jobs.send.sender import encoded
from tests.streams.inputs.reading import NOW, event, one, parser, refusal

KEY, OTHER_KEY = "0123456789abcdef" * 2, "fedcba9876543210" * 2


def item(path, **options):
    return one(event(url="https://a.example" + path), **options).item


WITH_IDS = [
    "/article/{}",
    "/c512/a{}",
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
    "/{}",
    "/p/{}",
    "/dp/B0{}XYZ",
    "/t/a-topic/{}",
    "/r/python/comments/{}",
    "/r/{}/comments/7",
    "/viewtopic.php?f=2&t={}",
    "/courses/go/{}",
    "/track/{}",
]


@pytest.mark.parametrize("path", WITH_IDS)
def test_ids_tell_apart_the_urls_of_one_page(path):
    first, second = (one(event(url="https://a.example" + path.format(n))) for n in (48392, 48393))
    assert first.page == second.page and "4839" not in first.page
    assert 0 != first.item & 0xFFFFFFFF != second.item & 0xFFFFFFFF != 0
    assert 0 < first.item < 2**63


@pytest.mark.parametrize(
    "path", ["", "/", "/sport/live", "/sport?utm_source=x#top", "/#/orders", "/order/*", "/c512/a"]
)
def test_a_page_that_names_its_url_has_no_item(path):
    assert item(path) == 0


def test_spelling_and_other_parameters_change_no_item():
    assert item("/Order/7/") == item("/order/7;jsessionid=1?utm_source=x#top") == item("//order/%37") != 0
    assert item("/view.php?id=7&cat=2") == item("/view.php?cat=2&q=flu&ID=7&fbclid=abc") != item("/view.php?id=7")


def test_the_high_bits_are_the_folder_if_it_holds_an_id():
    assert item("/course/12/a") >> 32 == item("/course/12/7?id=1") >> 32 != item("/course/13/a") >> 32 != 0
    assert item("/course/12") >> 32 == item("/c512/a804917") >> 32 == item("/mod/view.php?id=7") >> 32 == 0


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
        "/passcode/{}",
        "/r/{}",
        "/redirect?id={}",
        "/r//{}/?id=7",
        "/#/join/{}",
        "/share/Ab{}xK",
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


@pytest.mark.parametrize("host", ["t.co", "ab.ly", "go.shop.example", "links.shop.example"])
def test_a_short_links_host_gives_no_item(host):
    assert one(event(url=f"https://{host}/483920")).item == 0 != one(event(url=f"https://{host}/article/48392")).item


@pytest.mark.parametrize("status", [200, 301, 302, 303, 304, 307, 308, 404])
def test_a_redirect_has_no_item_even_once_it_is_sent(status):
    line = f'192.0.2.7 - ann [02/Mar/2026:09:15:00 +0000] "GET /x/483920?id=7 HTTP/1.1" {status} 0'
    mapped = event(url="/x/483920?id=7", code=status)
    for pageview in one(line, format="nginx"), one(mapped, field_map=("status=code",)):
        assert (pageview.page, bool(pageview.item)) == ("site.invalid/x/*", status in (200, 304, 404))
        assert one(*encoded([pageview])) == pageview


@pytest.mark.parametrize("path", ["/course/12/7", "/course/12/view.php?id=7"])
def test_a_key_changes_both_halves_of_an_item(path):
    items = [item(path, item_key=key) for key in (None, KEY, OTHER_KEY)]
    assert len({one >> 32 for one in items}) == len({one & 0xFFFFFFFF for one in items}) == 3
    assert item(path, item_key=KEY + "\n") == items[1]
    assert item("/course/12/8", item_key=KEY) >> 32 == items[1] >> 32
    assert (
        parser(item_key=KEY, format="squid").body(event(url="a.example" + path), NOW, "csv").pageviews[0].item
        == items[1]
    )


def test_keyed_items_stay_the_same_from_release_to_release():
    key = blake2s(KEY.encode(), person=b"item").digest()
    assert item("/p/7", item_key=KEY) == int.from_bytes(blake2s(b"a.example/p/7", key=key, digest_size=4).digest())


@pytest.mark.parametrize("path", ["/p/7", "/sport"])
@pytest.mark.parametrize(
    ("sender", "service", "cause"),
    [(KEY, None, "has none"), (None, KEY, "without --item-key"), (KEY, OTHER_KEY, "another --item-key")],
)
def test_what_was_sent_with_another_key_is_rejected(path, sender, service, cause):
    pageview = one(event(url="https://a.example" + path), item_key=sender)
    [record] = encoded([pageview], key_check(sender))
    assert one(record, item_key=sender) == pageview and KEY.encode() not in record
    rejected = refusal(record, item_key=service)
    assert rejected.reason == "wrong_key" and cause in rejected.detail


def test_a_short_key_is_refused_and_no_key_is_shown():
    for key in "", "hunter2" + " " * 32:
        with pytest.raises(ClickprintError, match="32 characters"):
            InputOptions(item_key=key)
    assert KEY not in repr(InputOptions(item_key=KEY))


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
