import random
from base64 import urlsafe_b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clickprint.streams.inputs.pages import to_page


@pytest.mark.parametrize(
    ("url", "page"),
    [
        ("example.com", "example.com"),
        (" HTTP://WWW.Example.COM.:8080/ ", "www.example.com"),
        ("//example.com//a/./b/", "example.com/a/b"),
        ("mail.example.org:443", "mail.example.org"),
        ("https://ann:p@ss@my_host.example/", "my_host.example"),
        ("https://Bücher.example/Café%20noir", "xn--bcher-kva.example/café-noir"),
        ("http://b%C3%BCcher.example", "xn--bcher-kva.example"),
        ("http://ｅｘａｍｐｌｅ。com", "example.com"),
        ("http://192.0.2.7:81/a", "192.0.2.7/a"),
        ("http://[2001:DB8:0::1]:81/a", "[2001:db8::1]/a"),
        ("2001:db8::1", "[2001:db8::1]"),
        ("example.com?next=/a/b", "example.com"),
        ("example.com/a#/b", "example.com/a/b"),
        ("example.com/?from=mail#!/orders/7?tab=2", "example.com/orders/*"),
        ("example.com/a#b/c", "example.com/a"),
        ("example.com/search/flu/remedies", "example.com/search/*/*"),
        ("example.com/research/flu", "example.com/research/flu"),
        ("example.com/c512/a804917", "example.com/c512/*"),
        ("example.com/CS101/notes", "example.com/cs101/notes"),
        ("example.com/c512/", "example.com/*"),
        ("example.com/u512/orders", "example.com/*/orders"),
        ("example.com/pin512/orders", "example.com/*/orders"),
        ("example.com/c51212/orders", "example.com/*/orders"),
        ("example.com/a;jsessionid=1/b", "example.com/a/b"),
        ("example.com/a/b/c/d/e/f", "example.com/a/b/c/d"),
        ("example.com/myAccountSettings/v2/report-2024", "example.com/myaccountsettings/v2/report-2024"),
        ("example.com/password/reset/opensesame/done", "example.com/password/reset/*/done"),
        ("https://shop.example/www.example.org/", "shop.example/www.example.org"),
        ("https://shop.example/s1.cdn-42.example.com/", "shop.example/s1.cdn-42.example.com"),
        ("https://shop.example/img_318.527.example.net", "shop.example/img_318.527.example.net"),
        ("shop.example/0f3a9c41d27be856.cdn.example.net", "shop.example/*.cdn.example.net"),
    ],
)
def test_page(url, page):
    assert to_page(url) == page
    assert to_page(page) == page


@pytest.mark.parametrize(
    "section",
    [
        "7",
        "order-58213",
        "58213.html",
        "3f2b8c1e-9d4a-4c7b-8e21-0a5f6d7c8b9e",
        "3F2B8C1E-9D4A-4C7B-8E21-0A5F6D7C8B9E",
        "deadbeefcafebabe",
        "dQwxWgXcQ",
        "k7xq2m",
        "zqxwvkrtplmnbv",
        "ann@example.org",
        "ann%40example.org",
        "ann%2540example.org",
        "@ann",
        "key=value",
        "a%3Fq%3Dx",
        "eyJhbGciOiJub25lIn0.eyJzdWIiOiJhbm4ifQ.abc",
        "%3Cscript%3E",
        "%ff",
        "a%00",
        "long-" * 20,
    ],
)
def test_what_may_be_an_id_or_a_secret_is_collapsed(section):
    assert to_page(f"https://example.com/a/{section}/b") == "example.com/a/*/b"
    assert to_page(f"https://example.com/a/{section}") == "example.com/a/*"


@pytest.mark.parametrize("spell", [bytes.hex, lambda token: urlsafe_b64encode(token).decode().rstrip("=")])
def test_random_tokens_of_128_bits_are_collapsed(spell):
    generator = random.Random(0)
    kept = sum(to_page("a.example/" + spell(generator.randbytes(16))) != "a.example/*" for _ in range(10_000))
    assert kept <= 10


@pytest.mark.parametrize(
    "url", ["", "/a", "http://", "http:///a", "a b", "a..b", "about:blank", "http://ann:pw", "-", "é" * 64, "a." * 200]
)
def test_no_host(url):
    with pytest.raises(ValueError):
        to_page(url)


@settings(derandomize=True, max_examples=1500, deadline=None)
@given(
    st.sampled_from(["", "http://", "a.example/", "https://a.example/b/"]),
    st.lists(st.text(max_size=3) | st.sampled_from([*"/./-_*%@:;aZ19İ ", "%2F", "%20", "key", "2024", ".com"])),
)
def test_a_page_is_its_own_page(start, parts):
    try:
        page = to_page(start + "".join(parts))
    except ValueError:
        return
    assert to_page(page) == to_page(page + "/") == page
    assert page.count("/") <= 4 and page.isprintable() and not set(page) & set('?#@%;=<>" ')
