"""An answer in a notebook, and from `print`."""

import datetime as dt

from hushroom._plan.types import DATE, INTEGER, TEXT
from tests.answers import answer_with


def test_html_escapes_values_names_and_notes():
    answer = answer_with([("<i>", TEXT), ("n", INTEGER)], [("<script>", 1200)], 5, ["<img>"])
    html = answer._repr_html_()
    for tag in ("i", "script", "img"):
        assert f"<{tag}>" not in html
        assert f"&lt;{tag}&gt;" in html
    assert "1,195 to 1,205" in html
    assert "Charged ε = 0.5" in html


def test_a_long_answer_is_cut_with_a_count():
    answer = answer_with([("g", TEXT)], [(f"g{n}",) for n in range(1200)])
    for text in (str(answer), answer._repr_html_()):
        assert "g49" in text
        assert "g50" not in text
        assert "50 of 1,200 rows" in text


def test_text_lines_up_and_holds_no_control_code():
    rows = [("東京", dt.date(2024, 3, 9)), ("\x1b", None)]
    answer = answer_with([("g", TEXT), ("day", DATE)], rows, dt.timedelta(1), ["a\nb"])
    assert str(answer).splitlines() == [
        "g            day              95% interval",
        "────  ──────────  ────────────────────────",
        "東京  2024-03-09  2024-03-08 to 2024-03-10",
        r"\x1b        NULL",
        r"note: a\nb",
        "Charged ε = 0.5; ε = 3.5 of 4 remains. Log entry 7.",
    ]
