"""The console in real Chromium. Any error in the page, and any request to another address, fails the test."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.needs import need_program
from tests.streams.web import story
from tests.streams.web.running import pageview, running
from tests.streams.web.story import MARKED_TAG, MARKED_VICTIM, MARKUP, VICTIM

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    path = need_program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--host-resolver-rules=MAP other.test 127.0.0.1"])


@pytest.fixture
def page(browser):
    with browser.new_context() as context:
        yield context.new_page()


@contextmanager
def console(page, client, place=""):
    def hear(message):
        if message.type in ("error", "warning") and "Failed to load resource" not in message.text:  # A 401, say.
            faults.append(message.text)

    faults = []
    page.on("pageerror", faults.append)
    page.on("console", hear)
    page.on("request", lambda request: request.url.startswith(client.url) or faults.append(request.url))
    page.on("dialog", lambda dialog: (dialog.type == "confirm" or faults.append(dialog.message), dialog.accept()))
    page.goto(f"{client.url}/{place}")
    yield
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def test_an_alert_appears_without_a_reload(page, empty):
    with console(page, empty):
        expect(page.get_by_text("No event has arrived.")).to_be_visible()
        for records in story.days():
            empty.send(records)
        expect(page.locator(".row bdi").get_by_text(VICTIM, exact=True)).to_be_visible()


@pytest.mark.parametrize(("label", "ruling"), [("It was the user", "user"), ("It was an intruder", "intruder")])
def test_the_link_in_an_alert_leads_to_its_evidence_and_a_ruling(page, busy, label, ruling):
    finding = busy.get(f"/v1/users/{VICTIM}/risk")["finding"]
    with console(page, busy, f"#/findings/{finding['id']}"):
        expect(page.locator(".summary")).to_have_text(finding["summary"])
        expect(page.locator(".evidence li")).to_have_count(len(finding["evidence"]))
        expect(page.locator(".facts")).to_contain_text(finding["ip"])
        button(page, label).click()
        expect(page.locator(".finding .pill", has_text=label)).to_be_visible()
        assert busy.get(f"/v1/findings/{finding['id']}")["status"] == ruling
        button(page, "Resolved").click()
        expect(page.locator(".row").first).to_contain_text(label)


def test_markup_stays_text_on_every_page(page, busy):
    def assert_inert():
        assert page.locator("main :is(img, script, [onclick], [onerror])").count() == 0

    with console(page, busy):
        page.locator(".row", has=page.locator("bdi", has_text=MARKED_VICTIM)).click()
        expect(page.locator("h1")).to_have_text(f"Possible takeover of {MARKED_VICTIM}")
        expect(page.locator(".facts small")).to_contain_text(MARKUP)
        assert_inert()
        page.locator("h1 a").click()
        expect(page.locator("h1")).to_have_text(MARKED_VICTIM)
        expect(page.locator(".curves").get_by_text(MARKED_TAG)).to_be_visible()
        assert_inert()
        page.get_by_role("link", name="Users").click()
        page.get_by_role("searchbox").press_sequentially("<img")
        expect(page.locator("td .name")).to_have_text([MARKED_VICTIM])
        expect(page.get_by_role("searchbox")).to_be_focused()
        assert_inert()


def test_a_users_page_shows_habits_and_takes_orders(page, busy):
    profile = busy.get("/v1/users/u5")
    with console(page, busy, "#/users/u5"):
        expect(page.locator(".heat i")).to_have_count(24 * len(profile["heat_map"]))
        expect(page.locator(".risks g")).to_have_count(len(profile["sessions"]))
        expect(page.locator(".classes h3")).to_have_count(len({tag["pattern"] for tag in profile["interests"]["tags"]}))
        button(page, "1 day").click()
        expect(page.get_by_text("Muted until Wed 28 Jan")).to_be_visible()
        button(page, "Unmute").click()
        expect(button(page, "1 day")).to_be_visible()
        button(page, "Intruder").first.click()
        expect(page.locator("tbody tr").first).to_contain_text("It was an intruder")


def test_a_new_user_shows_progress_whatever_the_name(page, empty):
    empty.send([pageview("..", 200), pageview("..", 100), pageview("..")])
    with console(page, empty, "#/users/.."):
        expect(page.locator(".tile", has_text="Enrolment")).to_contain_text("2 of ")
        page.get_by_role("link", name="Status").click()
        expect(page.locator(".card", has_text="Why has nothing fired?")).to_contain_text("Users are still enrolling")


def test_the_token_is_asked_for_and_the_link_is_kept(page, resume):
    with console(page, resume(token="sésame"), "#/users/u5"):
        for attempt in ("wrong", "sésame"):
            page.get_by_label("token").fill(attempt)
            button(page, "Continue").click()
            expect(page.get_by_role("alert", include_hidden=True)).to_have_text(
                "That token is wrong." * (attempt == "wrong")
            )
        expect(page.locator("h1")).to_have_text("u5")
        button(page, "Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")


def test_a_service_that_has_gone_is_not_shown_as_running(page, tmp_path):
    with running(tmp_path) as client:
        page.goto(client.url)
        expect(page.locator(".tiles")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("The service does not answer.")
    expect(page.locator(".health")).to_have_count(0)


@pytest.mark.parametrize("host", ["127.0.0.1", "other.test"])
def test_another_sites_page_can_neither_read_nor_post_nor_frame(page, busy, tmp_path, host):
    finding = busy.get(f"/v1/users/{VICTIM}/risk")["finding"]
    (tmp_path / "index.html").write_text(f'<iframe src="{busy.url}/"></iframe><a href="{busy.url}/#/status">Look</a>')
    attempts = """async ([url, pageview, feedback]) => {
        const post = (path, body) => fetch(url + path, {method: "POST", mode: "no-cors", body: JSON.stringify(body)});
        await Promise.allSettled([post("/v1/pageviews", pageview), post("/v1/feedback", feedback)]);
        const tries = [fetch(url + "/v1/findings"), fetch(url + "/v1/users/u5", {method: "DELETE"})];
        return (await Promise.allSettled(tries)).map((one) => one.status);
    }"""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as site:
        Thread(target=site.serve_forever, daemon=True).start()
        page.goto(f"http://{host}:{site.server_port}/")
        site.shutdown()
    orders = [busy.url, pageview("planted"), {"finding_id": finding["id"], "ruling": "user"}]
    assert page.evaluate(attempts, orders) == ["rejected", "rejected"]
    assert page.frames[1].locator("#page").count() == 0
    metrics = busy.ask("GET", "/metrics").body.decode()
    assert all(f'code="403",route="/v1/{route}"' in metrics for route in ("pageviews", "feedback", "findings"))
    states = [busy.get(f"/v1/users/{user}/risk")["state"] for user in ("planted", VICTIM)]
    assert states == ["unknown", "alerted"] and busy.get("/v1/users/u5")["sessions"]
    page.get_by_text("Look").click()  # A link, as from a chat message, does work.
    expect(page.locator("h1")).to_have_text("Status")


def test_a_name_that_is_pointed_at_loopback_reads_nothing(page, busy):
    page.goto(f"http://other.test:{busy.port}/")
    expect(page.get_by_role("alert")).to_contain_text("answers only to localhost")
    assert page.evaluate("fetch('/v1/findings').then((answer) => answer.status)") == 403
