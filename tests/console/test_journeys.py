"""The analyst, the steward and the parties, from signing in to a file in hand."""

import json

import pytest
from playwright.sync_api import expect

import hushroom
from tests.console.sample import write_audience

pytestmark = pytest.mark.slow

BY_REGION = "SELECT region, COUNT(*) AS n FROM people GROUP BY region ORDER BY region"


def spent(served, user):
    own = served.ok(user, "GET /v1/budget")["analysts"]
    return own[user]["epsilon"] if own else 0


def test_an_analyst_sees_the_cost_and_then_spends(visit, served):
    tab = visit("analyst")
    tab.estimate("SELECT '😀' AS face,\n  '😀' || regoin FROM people")
    expect(tab.main.get_by_role("alert")).to_contain_text("no column regoin")
    expect(tab.main.locator("mark")).to_have_text("regoin")

    tab.estimate("SELECT MEDIAN(age), COUNT(*) FROM people")
    errors = {name: error for name, _, error in tab.rows("Expected error")}
    assert [name for name in errors if errors[name].endswith("rows in rank")] == ["median(age)"]

    tab.field("SQL").fill(BY_REGION)
    tab.button("Practise").click()
    tab.shows("These figures are fake")
    expect(tab.button("Download")).to_have_count(0)

    for edit in (lambda: tab.field("SQL").press("Space"), tab.page.get_by_label("Choose ε").check):
        tab.estimate(BY_REGION)
        expect(tab.button("Spend ε = 0.1")).to_be_visible()
        edit()
        expect(tab.button("Spend")).to_have_count(0)
    tab.field("ε for this query").fill("0.75")
    tab.estimate(BY_REGION)
    tab.shows("Your allotment would keep1.25", "Expected error")
    assert spent(served, "analyst") == 0

    tab.button("Spend ε = 0.75").dblclick()
    rows = tab.rows()
    assert [row[0] for row in rows] == ["east", "north", "south", "NULL"]
    expect(tab.main.locator("svg .whisker")).to_have_count(4)
    tab.shows("Your allotment1.25 of 2")
    answer = json.loads(tab.download("Download JSON"))
    assert [row[1:] for row in rows] == [
        [f"{n:,}", f"{low:,} to {high:,}"]
        for (_, n), (_, (low, high)) in zip(answer["rows"], answer["intervals"], strict=True)
    ]
    for name, start in {"CSV": b"region,n", "Excel": b"PK", "Parquet": b"PAR1"}.items():
        assert tab.download(f"Download {name}").startswith(start)

    tab.go("History")
    tab.open("Open answer")
    tab.shows(BY_REGION, "Stored answer, free")
    assert tab.rows() == rows
    assert spent(served, "analyst") == 0.75


def test_a_recipient_opens_a_published_synthetic_table(visit, served, unlinked):
    with hushroom.open(served.folder) as workspace:
        workspace.synth("people", columns="region", epsilon=0.5, name="copy", to="plotter")
    tab = visit("plotter")
    tab.go("History")
    tab.main.get_by_role("row", name="copy").get_by_role("link").click()
    tab.shows("These rows are synthetic", "north", "These are the first 1,000")
    expect(tab.button("Edit as a new query")).to_have_count(0)


def test_a_named_query_runs_by_keyboard_alone(visit):
    tab = visit("named")
    expect(tab.field("SQL")).to_have_count(0)
    tab_to(tab, tab.button("Run headcount"))
    tab.page.keyboard.press("Enter")
    tab.page.keyboard.press("Escape")
    expect(tab.button("Run headcount")).to_be_focused()
    tab.page.keyboard.press("Enter")
    tab_to(tab, tab.dialog.get_by_role("button", name="Run"))
    tab.page.keyboard.press("Enter")
    tab.shows("95% interval", "0 runs reserved")


def tab_to(tab, target, key="Tab"):
    target.wait_for()
    for _ in range(40):
        tab.page.keyboard.press(key)
        if target.evaluate("each => each === document.activeElement"):
            expect(target).to_have_css("outline-style", "solid")
            return
    pytest.fail(f"the keyboard does not reach {target}")


def test_an_analyst_needs_no_mouse(visit, served):
    tab = visit()
    keyboard = tab.page.keyboard
    keyboard.insert_text(served.tokens["typist"])
    keyboard.press("Enter")
    tab.field("SQL").wait_for()
    tab_to(tab, tab.page.get_by_role("link", name="Skip to the content"))
    keyboard.press("Enter")
    keyboard.press("Tab")
    expect(tab.field("SQL")).to_be_focused()
    keyboard.type("SELECT AVG(age) AS age FROM people")
    keyboard.press("Tab")
    keyboard.press("ArrowRight")
    keyboard.press("Shift+Tab")
    keyboard.press("Control+Enter")
    expect(tab.main.get_by_role("heading", name="Estimate")).to_be_focused()
    keyboard.press("Control+Enter")
    assert spent(served, "typist") == 0

    tab_to(tab, tab.button("Spend ε = 0.5"))
    keyboard.press("Enter")
    expect(tab.main.get_by_role("heading", name="Answer")).to_be_focused()
    tab_to(tab, tab.page.get_by_role("link", name="History"), "Shift+Tab")
    keyboard.press("Enter")
    expect(tab.main.get_by_role("heading", name="History")).to_be_focused()
    assert spent(served, "typist") == 0.5


def test_a_steward_assesses_certifies_and_waits_for_the_officer(visit, served):
    tab = visit("steward")
    expect(tab.main.get_by_role("meter", name="Allotment analyst")).to_be_visible()
    tab.go("Risk")
    tab.button("Assess risk").click()
    tab.shows("Passes", "Highest record risk0.0167")

    tab.go("Certificates")
    tab.field("Dataset").select_option("survey")
    tab.button("Issue a certificate").click()
    tab.confirm("Issue")
    tab.shows("Dataset survey", "Posterior bound0.0518", "checked its signature")
    signed = json.loads(tab.download("Download JSON"))
    assert served.ok("auditor", "POST /v1/verify", {"document": signed})["verified"]

    served.ok("steward", "POST /v1/query", {"sql": "SELECT COUNT(*) FROM survey"})
    tab.go("Approvals")
    tab.button("Review and accept").click()
    tab.confirm("Accept the risk")
    tab.shows("Waits for officer")
    expect(tab.button("Approve")).to_have_count(0)
    officer = visit("officer")
    officer.go("Approvals")
    officer.button("Approve changes").click()
    officer.confirm("Approve")
    officer.shows("Accepted so far: a lifetime ε of 8")

    tab.go("Reports")
    assert tab.download("Download CSV").startswith(b"record,")
    tab.go("Log")
    tab.button("Show older").click()
    expect(tab.main.locator("tbody tr").nth(25)).to_be_visible()
    tab.field("Kind").select_option("certificate")
    tab.button("Filter").click()
    assert {row[1] for row in tab.rows("Entries of the log")} == {"Certificate"}
    tab.button("Verify").click()
    tab.shows("The log verifies")
    assert json.loads(tab.download("Export"))["entries"]


def test_a_steward_adds_narrows_and_revokes_a_user(visit, served):
    tab = visit("steward")
    tab.go("Users")
    tab.button("Add a user").click()
    tab.field("Name").fill("acme")
    tab.dialog.get_by_label("Narrowed").check()
    tab.confirm("Add user")
    expect(tab.dialog).to_contain_text("narrowed to nothing")
    tab.field("people").check()
    tab.field("joined").uncheck()
    tab.field("Only the rows of people where").fill("region = 'north'")
    tab.confirm("Add user")
    served.tokens["acme"] = token = tab.field("Token").input_value()
    tab.confirm("Close")
    tab.shows("members (narrowed)")
    assert token not in tab.page.content()

    acme = visit("acme")
    acme.shows("only the rows where region = 'north'")
    expect(acme.button("Insert age")).to_be_visible()
    expect(acme.button("Insert joined")).to_have_count(0)

    tab.open("Manage acme")
    before = served.ok("acme", "GET /v1/schema")
    tab.button("Grant or narrow").click()
    expect(tab.field("joined")).not_to_be_checked()
    tab.confirm("Save grant")
    tab.shows("The grant is saved")
    assert served.ok("acme", "GET /v1/schema") == before

    tab.button("Revoke").click()
    tab.confirm("Revoke")
    tab.shows("They have no token")
    acme.estimate("SELECT COUNT(*) FROM people")
    acme.shows("Your session has expired")
    acme.field("Token").fill(served.ok("steward", "POST /v1/users/acme/token", {})["token"])
    acme.button("Sign in").click()
    expect(acme.field("SQL")).to_have_value("SELECT COUNT(*) FROM people")

    tab.button("Remove user").click()
    tab.confirm("Remove")
    tab.shows("Everyone")
    expect(tab.main).not_to_contain_text("acme")


def test_two_parties_agree_run_review_and_leave(visit, served, tmp_path):
    brand = visit("brand")
    expect(brand.button("Approve")).to_have_count(0)
    brand.button("Upload audience").click()
    brand.field("File").set_input_files(write_audience(tmp_path / "my audience.csv"))
    brand.confirm("Upload")
    brand.shows("audience is uploaded")
    agreement = served.ok("brand", "GET /v1/rooms/pilot")["agreement"]
    shop = visit("shop")
    expect(shop.button("Replace audience")).to_have_count(0)
    for tab in (shop, brand):
        tab.button("Approve the agreement").click()
        with tab.page.expect_request("**/approve") as sent:
            tab.confirm("Approve")
        assert sent.value.post_data_json == {"agreement": agreement}
        tab.shows("You have approved")

    brand.go("Run")
    values = {"start": "2026-01-01", "least": "1", "most": "99.5", "apart": "east"}
    for name, value in values.items():
        brand.field(name).fill(value)
    brand.field("arm").select_option("shown")
    brand.button("Preview").click()
    brand.shows("Noisy counts", "7 of 8")
    brand.button("Run").click()
    brand.shows("held for review", "39 of 40")
    shop.go("Results")
    shop.button("Look at it").click()
    shop.button("Release").click()
    shop.confirm("Release")
    shop.shows("You passed result")
    brand.go("Results")
    brand.open("Open result")
    assert brand.rows() == [["north", "500"], ["south", "500"]]
    assert b"north,500" in brand.download("Download CSV")

    brand.go("Proposals")
    brand.field("Name").fill("reach")
    brand.field("SQL").fill("SELECT COUNT(DISTINCT person) AS n FROM sales WHERE day >= :start")
    brand.button("Propose").click()
    brand.shows("Waits for shop", "start (date)")
    expect(brand.button("Accept")).to_have_count(0)
    shop.go("Proposals")
    shop.button("Accept for one run").click()
    shop.confirm("Accept for one run")
    shop.shows("Accepted for one run")

    brand.go("Room risk")
    brand.button("Issue a certificate").click()
    brand.shows("Monitored, not proven", "Not covered")
    signed = json.loads(brand.download("Download JSON"))
    assert served.ok("auditor", "POST /v1/verify", {"document": signed})["verified"]

    brand.go("Agreement")
    brand.button("Withdraw").click()
    expect(brand.dialog.get_by_role("button", name="Withdraw")).to_be_disabled()
    brand.field("Type withdraw to confirm").fill("withdraw")
    brand.confirm("Withdraw")
    brand.shows("This room has ended")
    for title in brand.pages():
        brand.go(title)
        expect(brand.main.get_by_role("alert")).to_have_count(0)
