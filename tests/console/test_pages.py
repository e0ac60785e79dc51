"""Each role's pages on a narrow screen, and the shapes that an answer can take."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.slow

RECORDS = ["Reports", "Log"]
OVERSIGHT = ["Certificates", "Agreement", "Room risk", *RECORDS]
PAGES = {
    "typist": ["Query", "History", "Budget", *RECORDS],
    "steward": ["Query", "History", "Budget", "Risk", "Approvals", "Users", *OVERSIGHT],
    "auditor": ["Budget", "Approvals", *OVERSIGHT],
    "partner": ["Agreement", "Run", "Proposals", "Results", "Room risk", *RECORDS],
}
NARROW = {"viewport": {"width": 375, "height": 700}}
_UNLABELLED = """[...document.querySelectorAll("input, select, textarea")]
    .filter((each) => !each.labels.length && !each.ariaLabel).map((each) => each.outerHTML)"""
_CONTRAST = """([front, back]) => {
    const light = (name) => {
        document.body.style.color = `var(--${name})`;
        const [r, g, b] = getComputedStyle(document.body).color.match(/\\d+/g)
            .map((each) => each / 255)
            .map((c) => (c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4));
        return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
    };
    return Math.max(light(front) / light(back), light(back) / light(front));
}"""


def assert_fits(tab):
    assert tab.page.evaluate("document.documentElement.scrollWidth") == 375, tab.page.url


@pytest.mark.parametrize("user", PAGES)
def test_each_role_has_its_own_pages_and_they_fit_a_phone(visit, user):
    tab = visit(user, **NARROW)
    assert tab.pages() == PAGES[user]
    for title in reversed(PAGES[user]):
        tab.go(title)
        assert tab.main.get_by_role("alert").all_text_contents() == []
        assert tab.page.evaluate(_UNLABELLED) == []
        assert_fits(tab)
        if user == "auditor":
            words = " ".join(tab.main.get_by_role("button").all_text_contents())
            assert not {"Approve", "accept", "Issue", "Measure", "Replace"} & set(words.split())


def test_text_has_enough_contrast_in_both_schemes(visit):
    page, backgrounds = visit().page, set()
    pairs = [(text, ground) for text in ("ink", "quiet", "main") for ground in ("page", "wash")]
    pairs += [(tone, f"{tone}-wash") for tone in ("main", "good", "warn", "bad", "fake")]
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for pair in [*pairs, ("on-main", "main"), ("on-main", "bad")]:
            assert page.evaluate(_CONTRAST, list(pair)) >= 4.5, (scheme, pair)
    assert len(backgrounds) == 2


def test_each_shape_of_answer_is_drawn(visit):
    tab = visit("plotter", **NARROW)
    tab.page.get_by_label("Choose ε").check()
    tab.field("ε for this query").fill("2")

    tab.ask("SELECT joined, COUNT(*) AS n, AVG(age) AS age FROM people GROUP BY joined")
    expect(tab.main.get_by_role("img", name="Line chart")).to_have_count(2)
    expect(tab.main.locator("svg .whisker")).to_have_count(12)
    assert_fits(tab)

    tab.ask("SELECT region, COUNT(*) - 600 AS surplus FROM people WHERE age > 0 GROUP BY region")
    zero = float(tab.main.locator("svg .zero").get_attribute("x1"))
    negative = tab.main.locator("svg g:has(.null) .bar")
    left, width = (float(negative.get_attribute(name)) for name in ("x", "width"))
    assert left < zero == pytest.approx(left + width)
    assert_fits(tab)

    tab.ask("SELECT age, COUNT(*) AS n FROM people WHERE id < 500 GROUP BY age")
    tab.shows("Every group was withheld")
    expect(tab.main.locator("svg")).to_have_count(0)


def test_long_numbers_keep_their_digits_and_many_groups_are_cut(visit, served):
    answer = served.ok("steward", "POST /v1/query", {"sql": "SELECT COUNT(*) FROM people"})
    rows = [[f"group {n}", 2**53 + 1, "12345678901234567.89"] for n in range(60)]
    answer |= {
        "columns": ["name", "big", "sum"],
        "types": ["text", "integer", "decimal(38,2)"],
        "rows": [[name, big, float(total)] for name, big, total in rows],
        "intervals": [],
        "exact": {"rows": rows, "intervals": []},
    }
    tab = visit("plotter")
    tab.page.route("**/v1/answers/1", lambda route: route.fulfill(json=answer))
    tab.page.goto(f"{served.url}/#/answer?entry=1")
    cells = tab.main.locator("tbody tr").first.locator("td")
    expect(cells).to_have_text(["group 0", "9,007,199,254,740,993", "12,345,678,901,234,567.89"])
    tab.shows("The first 40 of 60 groups are drawn")
    assert b"9007199254740993" in tab.download("Download JSON")
