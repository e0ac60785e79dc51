"""Text stays text, the session stays secret, and a failure never costs twice."""

import json

import pytest
from playwright.sync_api import expect

from tests.console.sample import IMAGE, MARKUP_USER, SCRIPT

pytestmark = pytest.mark.slow


def assert_inert(tab):
    assert tab.page.locator("main img, dialog img, body script").count() == 0
    assert tab.page.evaluate("window.ran") is None
    assert "\u202e" not in tab.page.locator("body").text_content()


def test_markup_in_values_names_and_sql_stays_text(visit):
    tab = visit(MARKUP_USER)
    sql = f'SELECT "{IMAGE}", COUNT(*) AS "{SCRIPT}" FROM people GROUP BY 1 -- \u202e{IMAGE}'
    tab.page.get_by_label("High accuracy").check()
    tab.ask(sql)
    assert {row[0] for row in tab.rows()} == {IMAGE, SCRIPT, "abc\\u202edef"}
    expect(tab.main.locator("figcaption")).to_have_text(SCRIPT)
    expect(tab.main.locator("svg")).to_contain_text(IMAGE)
    tab.shows("invisible control codes")
    assert_inert(tab)

    steward = visit("steward")
    for title in ("Users", "Budget", "Log"):
        steward.go(title)
        steward.shows(MARKUP_USER)
        assert_inert(steward)
    steward.button("Entry").first.click()
    expect(steward.dialog).to_contain_text(sql.replace("\u202e", "\\u202e"))
    assert_inert(steward)


def test_no_script_can_read_the_token_or_the_cookie(visit, served):
    tab = visit("auditor")
    (cookie,) = tab.context.cookies()
    assert cookie["httpOnly"]
    kept = tab.page.evaluate("[document.cookie, localStorage.length, sessionStorage.length]")
    assert kept == ["", 0, 0]
    history = tab.context.new_cdp_session(tab.page).send("Page.getNavigationHistory")
    seen = [tab.page.content(), *(each["url"] for each in history["entries"])]
    assert not any(served.tokens["auditor"] in each for each in seen)

    tab.page.get_by_role("button", name="Sign out").click()
    tab.shows("You have signed out")
    assert tab.context.cookies() == []
    tab.field("Token").fill("hr_wrong é")
    tab.button("Sign in").click()
    tab.shows("token is wrong")


def test_a_link_does_not_switch_users_unasked(visit, served):
    tab = visit("plotter")
    for choice, name in (("Stay as plotter", "plotter"), ("Switch", "newcomer")):
        tab.page.goto(f"{served.url}/#token={served.tokens['newcomer']}")
        tab.confirm(choice)
        expect(tab.dialog).to_have_count(0)
        assert "token" not in tab.page.url
        assert tab.page.request.get(f"{served.url}/v1/me").json()["name"] == name
    tab.shows("Nothing is granted to you")


def test_a_lost_reply_is_not_paid_for_twice(visit, served):
    tab, sql = visit("retrier"), "SELECT COUNT(*) AS n FROM people WHERE age > 33"
    served.ok("steward", "POST /v1/query", {"sql": sql})
    tab.estimate(sql)
    # Only a fresh answer would be charged again.
    tab.button("Estimate a fresh answer").click()

    def lose(route):
        headers = route.request.all_headers()
        route.fetch(headers={name: headers[name] for name in headers if name != "prefer"})
        route.abort()

    tab.page.route("**/v1/query", lose, times=1)
    tab.button("Spend").click()
    tab.shows("server cannot be reached")
    tab.button("Try again").click()
    assert tab.rows()
    assert served.ok("retrier", "GET /v1/budget")["analysts"]["retrier"]["epsilon"] == 0.1


def test_long_work_can_be_cancelled_and_a_limit_is_explained(visit):
    tab, polls = visit("plotter"), []
    job = {"id": "slow", "operation": "POST /v1/explain", "state": "running"}

    def refusal(code, message):
        return {"error": {"code": code, "message": message, "hint": ""}}

    tab.page.route("**/v1/explain", lambda route: route.fulfill(status=202, json=job), times=1)
    tab.page.route("**/v1/jobs/slow/result*", lambda route: polls.append(route))
    tab.page.route("**/v1/jobs/slow", lambda route: route.fulfill(json=job))
    with tab.page.expect_request("**/v1/jobs/slow/result*"):
        tab.estimate("SELECT COUNT(*) FROM people")
    with tab.page.expect_request("**/v1/jobs/slow") as cancelling:
        tab.button("Cancel").click()
    assert cancelling.value.method == "DELETE"
    polls[0].fulfill(status=403, json=refusal("cancelled", "the work was cancelled"))
    tab.shows("The work was cancelled")

    body = json.dumps(refusal("rate_limited", "plotter is sending too many requests"))
    limited = {"status": 429, "body": body, "headers": {"Retry-After": "30"}}
    tab.page.route("**/v1/explain", lambda route: route.fulfill(**limited), times=1)
    tab.button("Estimate cost").click()
    tab.shows("too many requests")
    tab.button("Try again").click()
    tab.shows("Expected error")
