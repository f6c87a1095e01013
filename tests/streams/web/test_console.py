"""The console in real Chromium. Any error in the page, and any request to another address, fails the test."""

from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from clickprint.models.identification.records import ModelStatus
from clickprint.models.time import DAY
from tests.needs import need_program
from tests.streams.config.test_geoip import PARIS, SYDNEY, database
from tests.streams.web import story
from tests.streams.web.planted import WORST
from tests.streams.web.running import NOW, pageview, running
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
    """Gives the list of the questions that the console has asked, all of which are answered with yes."""

    def agree(dialog):
        (questions if dialog.type == "confirm" else faults).append(dialog.message)
        dialog.accept()

    def note_fault(message):
        if message.type in ("error", "warning") and "Failed to load resource" not in message.text:  # A 401, say.
            faults.append(message.text)

    faults, questions = [], []
    page.on("pageerror", faults.append)
    page.on("console", note_fault)
    page.on("request", lambda request: request.url.startswith(client.url) or faults.append(request.url))
    page.on("dialog", agree)
    page.goto(f"{client.url}/{place}")
    yield questions
    assert faults == []


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def victims_finding(client):
    return client.get(f"/v1/users/{VICTIM}/risk")["finding"]


def test_an_alert_appears_without_a_reload(page, empty):
    with console(page, empty):
        expect(page.get_by_text("No event has arrived.")).to_be_visible()
        for records in story.days():
            empty.send(records)
        expect(page.locator(".row bdi").get_by_text(VICTIM, exact=True)).to_be_visible()


@pytest.mark.parametrize(("label", "ruling"), [("It was the user", "user"), ("It was an intruder", "intruder")])
def test_the_link_in_an_alert_leads_to_its_evidence_and_a_ruling(page, busy, label, ruling):
    finding = victims_finding(busy)
    with console(page, busy, f"#/findings/{finding['id']}") as questions:
        expect(page.locator(".summary")).to_have_text(finding["summary"])
        expect(page.locator(".columns .evidence li")).to_have_count(len(finding["evidence"]))
        expect(page.locator(".facts")).to_contain_text(finding["ip"])
        button(page, label).click()
        expect(page.locator(".finding header .pill", has_text=label)).to_be_visible()
        assert busy.get(f"/v1/findings/{finding['id']}")["status"] == ruling
        assert ruling == "user" or f"in the account of {VICTIM}?" in questions[0]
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
        page.locator(".facts code").first.click()
        expect(page.locator("h1")).to_contain_text(MARKUP)
        assert_inert()
        page.locator(".card", has_text="Most like").locator("td a").first.click()
        expect(page.locator("h1")).to_have_text(f"A session of {MARKED_VICTIM}")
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


def test_a_users_page_shows_habits_and_takes_rulings_and_mutes(page, busy):
    profile = busy.get("/v1/users/u5")
    with console(page, busy, "#/users/u5"):
        expect(page.locator(".heat i")).to_have_count(24 * len(profile["heat_map"]))
        expect(page.locator(".risks g")).to_have_count(len(profile["sessions"]))
        expect(page.locator(".classes h3")).to_have_count(len({tag["pattern"] for tag in profile["interests"]["tags"]}))
        expect(page.locator(".heat-key")).to_contain_text("Pageviews, up to")
        button(page, "1 day").dblclick(delay=300)
        expect(page.get_by_text("Muted until Wed 28 Jan")).to_be_visible()
        button(page, "Unmute").click()
        expect(button(page, "Unmute")).to_be_disabled()
        button(page, "Intruder").first.click()
        expect(page.locator("tbody tr").first).to_contain_text("It was an intruder")


def names(page):
    return page.locator(".row .name")


def test_the_worst_of_a_thousand_is_first_and_the_filters_outlast_a_reload(page, crowded):
    with console(page, crowded):
        expect(page.locator("h1")).to_contain_text(WORST)
        page.get_by_label("Severity").select_option("low")
        page.get_by_label("Order").select_option("user")
        page.get_by_role("searchbox").press_sequentially("P1")
        matching = crowded.get("/v1/findings?severity=low&sort=user&q=p1")
        expect(page.locator(".pager")).to_contain_text(f"1–50 of {matching['total']}")
        button(page, "Next").click()
        for _ in range(2):
            expect(names(page)).to_have_text([one["user"] for one in matching["findings"][50:]])
            expect(page.get_by_role("searchbox")).to_have_value("P1")
            expect(page.get_by_label("Severity")).to_have_value("low")
            page.reload()


def test_findings_are_ruled_on_by_keys_and_in_bulk(page, crowded):
    users = [one["user"] for one in crowded.get("/v1/findings?sort=risk&limit=5")["findings"]]
    with console(page, crowded) as questions:
        expect(page.locator("h1")).to_contain_text(WORST)
        for key in "Tab", "Enter":
            page.keyboard.press(key)
        expect(button(page, "It was the user")).to_be_focused()
        page.keyboard.press("i")
        expect(names(page).first).to_have_text(users[1])
        for number, user in enumerate(users[1:4], 1):
            page.keyboard.press("j")
            expect(page.locator("h1 a")).to_have_text(user)
            page.keyboard.press("x")
            expect(page.locator(".bulk")).to_contain_text(f"{number} ticked")
        button(page, "All user").click()
        expect(names(page).first).to_have_text(users[4])
    assert WORST in questions[0] and ", ".join(users[1:4]) in questions[1]
    assert crowded.get("/v1/status")["findings"]["rulings"] == {"intruder": 1, "user": 3}


def test_rows_keep_still_under_the_pointer(page, crowded):
    findings = crowded.get("/v1/findings?sort=risk&limit=50")["findings"]
    with console(page, crowded):
        page.locator(".row").nth(2).hover()
        crowded.ask("POST", "/v1/feedback", {"finding_id": findings[1]["id"], "ruling": "user"})
        expect(page.locator(".row.gone")).to_have_count(1)
        assert names(page).all_inner_texts() == [one["user"] for one in findings]
        page.mouse.move(0, 0)
        expect(names(page).nth(1)).to_have_text(findings[2]["user"])


def test_one_session_of_a_finding_is_ruled_on_by_itself_and_once(page, busy):
    finding = victims_finding(busy)
    with console(page, busy, f"#/findings/{finding['id']}"):
        expect(page.locator(".flagged > li")).to_have_count(len(finding["sessions"]))
        button(page, "User").first.dblclick(delay=300)
        expect(page.locator(".flagged > li").first).to_contain_text("It was the user")
    rulings = [one["ruling"] for one in victims_finding(busy)["flagged"] if one["ruling"]]
    assert (victims_finding(busy)["status"], rulings) == ("open", ["user"])


def test_a_colleagues_ruling_is_told_and_stands_and_the_notice_stays_with_its_finding(page, busy):
    def colleague_first(route):
        busy.ask("POST", "/v1/feedback", {"finding_id": finding["id"], "ruling": "user"})
        route.continue_()

    finding = victims_finding(busy)
    page.route("**/v1/feedback", colleague_first)
    with console(page, busy, f"#/findings/{finding['id']}"):
        button(page, "It was an intruder").click()
        expect(page.get_by_role("alert")).to_contain_text("local ruled that it was the user")
        page.locator(".row a", has_text=MARKED_VICTIM).click()
        expect(page.locator("#notice")).to_be_empty()
    assert victims_finding(busy)["status"] == "user"


def test_a_ruling_whose_answer_is_lost_is_not_said_to_have_failed(page, busy):
    page.route("**/v1/feedback", lambda route: (route.fetch(), route.abort()))
    with console(page, busy, f"#/findings/{victims_finding(busy)['id']}"):
        button(page, "It was an intruder").click()
        expect(page.locator(".finding header .pill", has_text="It was an intruder")).to_be_visible()
        expect(page.locator("#notice")).to_be_empty()


def test_a_page_that_fails_to_load_leaves_no_button_of_the_last(page, busy):
    page.route("**/v1/users/-?user=u6", lambda route: route.abort())
    with console(page, busy, "#/users/u5"):
        expect(button(page, "1 day")).to_be_visible()
        page.evaluate("location.hash = '#/users/u6'")
        expect(page.get_by_text("This page could not be loaded")).to_be_visible()
        assert page.locator("main button").count() == 0


def test_on_a_phone_the_evidence_has_room_and_nothing_overflows(page, busy):
    page.set_viewport_size({"width": 360, "height": 740})
    finding = victims_finding(busy)
    places = "status", "users", f"users/{VICTIM}", f"addresses/{finding['ip']}", f"sessions/{finding['sessions'][0]}"
    with console(page, busy, f"#/findings/{finding['id']}"):
        assert page.locator(".evidence p").first.bounding_box()["width"] > 280
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        for place in places:
            page.goto(f"{busy.url}/?{place}#/{place}")
            expect(page.locator("h1")).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth") == 360, place


def test_the_status_page_gives_the_models_age_and_accuracy(page, empty, monkeypatch):
    empty.send([pageview()])
    with console(page, empty, "#/status"):
        expect(page.get_by_text("It has the shipped weights.")).to_be_visible()
        monkeypatch.setattr(
            empty.service.engine, "model_status", lambda: ModelStatus(NOW - 3 * DAY, 900, 300, 0.8, 0.5)
        )
        for text in "3 d ago", "80% of sessions", "50% of false claims", "300 later sessions":
            expect(page.get_by_text(text)).to_be_visible()


def test_a_new_user_shows_progress_whatever_the_name(page, empty):
    empty.send([pageview("..", 200), pageview("..", 100), pageview("other", 90), pageview("..")])
    with console(page, empty, "#/users/.."):
        expect(page.locator(".tile", has_text="History")).to_contain_text("Young: 2 of ")
        page.get_by_role("link", name="Status").click()
        expect(page.locator(".card", has_text="Why has nothing fired?")).to_contain_text("Users are still enrolling")


def test_a_campaign_lists_its_accounts_as_text_and_is_ruled_on_as_one(page, empty):
    users = [MARKED_VICTIM, *(f"u{number}" for number in range(39))]
    empty.send(story.stuffing(users, client=MARKUP))
    with console(page, empty, "#/findings?kind=campaign") as questions:
        expect(page.get_by_role("heading", name="A campaign across 40 accounts")).to_be_visible()
        expect(page.locator(".members .name")).to_have_text(users[:30])
        button(page, "Show all 40").click()
        expect(page.locator(".members .name")).to_have_count(40)
        assert page.locator("textarea").input_value().split("\n") == users
        page.locator(".members li", has_text="u38").get_by_role("button", name="User").click()
        expect(page.locator(".members .pill")).to_have_text("It was the user")
        button(page, "It was an intruder").click()
        expect(page.locator(".finding header .pill.grave")).to_have_text("It was an intruder")
        assert len(questions) == 1 and "39 accounts" in questions[0]
    assert empty.get("/v1/users?state=compromised")["total"] == 39


def test_a_profile_leads_to_the_accounts_that_are_similar(page, busy):
    busy.service.clock.leap(8 * DAY)
    busy.send([record | {"user": "u5-again"} for record in story.next_week_of("u5")])
    with console(page, busy, "#/users/u5-again"):
        page.get_by_role("link", name="Similar accounts").click()
        expect(page.get_by_role("heading", name="Accounts similar to u5-again")).to_be_visible()
        expect(page.locator("tbody .name").first).to_have_text("u5")


def test_a_session_leads_to_the_browsing_before_its_login(page, empty):
    empty.send([pageview(None, 100, client="cookie"), pageview("ada", 99, client="cookie"), pageview("other")])
    [session] = empty.get("/v1/users/ada")["sessions"]
    with console(page, empty, f"#/sessions/{session['session_id']}"):
        page.get_by_role("link", name="an anonymous session").click()
        expect(page.get_by_role("heading", name="An anonymous session")).to_be_visible()


def test_the_status_page_names_what_is_polled(page, empty):
    for hour in range(40, 0, -1):
        empty.send([pageview("ada", 60 * hour - minute, "https://poll.example/") for minute in range(0, 60, 2)])
    with console(page, empty, "#/status"):
        expect(page.locator(".card", has_text="Background polling").locator("code")).to_have_text("poll.example")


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
    finding = victims_finding(busy)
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


def test_a_span_names_its_last_day_even_if_that_is_the_same_weekday(page, empty):
    with console(page, empty):
        span = "times => import('./static/format.js').then(({ span }) => span(times))"
        start = "2020-02-05T08:30:00Z"
        assert "12 Feb" in page.evaluate(span, {"start": start, "end": "2020-02-12T12:45:00Z"})
        assert page.evaluate(span, {"start": start, "end": "2020-02-05T12:45:00Z"}).endswith("08:30 to 12:45")


@pytest.mark.parametrize(
    ("place", "label"),
    [(PARIS, "Provider"), ({"country": SYDNEY["country"]}, "Country"), (SYDNEY, "Impossible travel")],
    ids=["provider", "country", "travel"],
)
def test_evidence_about_the_place_and_the_device_is_shown(page, start, tmp_path, place, label):
    asn = "autonomous_system_number"
    records = {"192.0.2.0/24": PARIS | {asn: 64496}, "203.0.113.0/24": place | {asn: 64497}}
    client = start(geoip=(database(tmp_path / "places.mmdb", records),))
    home, away = {"ip": "192.0.2.7", "user_agent": "Firefox/133.0"}, {"ip": "203.0.113.7", "user_agent": "Lynx/2.9"}
    client.send([pageview(minutes_ago=720 * number, client="c1", **home) for number in range(20, 0, -1)])
    client.send([pageview(minutes_ago=120 - at, client="c1", **(away if at else home)) for at in range(4)])
    client.send([pageview("newcomer")])
    with console(page, client):
        for shown in (label, "Device change"):
            expect(page.locator(".columns .evidence strong").get_by_text(shown, exact=True)).to_be_visible()
