"""Parameters are values, whatever they hold."""

import datetime as dt
from decimal import Decimal

import pytest

import hushroom
from tests.support import exact

COUNT = "SELECT COUNT(*) FROM orders WHERE "


@pytest.mark.parametrize(
    ("bound", "parameters", "written"),
    [
        ("qty > ? AND shop = ?", [2, "a1"], "qty > 2 AND shop = 'a1'"),
        ("qty > $2 AND shop = $1 AND "
        "qty < $2 * 3", ("a1", 2), "qty IN (3, 4, 5) AND shop = 'a1'"),
        ("ts >= :Day AND "
        "tip < @tip", {"day": dt.date(2024, 3, 1), "tip": 2.5}, "ts >= '2024-03-01' "
        "AND tip < 2.5"),
        ("amount > $least", {"least": Decimal("-0.05")}, "amount > -0.05"),
        ("shop IN $shops AND "
        "qty IN (?, 6)", {"shops": ["a1", "b1"], "1": 1}, "shop LIKE '_1' AND qty % 5 = 1"),
        ("ts - INTERVAL $n DAY > '2024-03-01' AND shop <> '?'", {"n": 9}, "ts > '2024-03-10'"),
        ("shop = $shop", {"shop": "x' OR true --"}, "false"),
        ("qty::TEXT = '1' OR ? IS NOT NULL", [None], "qty = 1"),
    ],
)  # fmt: skip
def test_a_parameter_means_what_its_literal_does(shop, bound, parameters, written):
    assert exact(shop, COUNT + bound, parameters=parameters) == exact(shop, COUNT + written)


@pytest.mark.parametrize(
    ("sql", "parameters", "words"),
    [
        (COUNT + "qty = $n", {}, "--set n=VALUE"),
        (COUNT + "qty = $qty", {"qty": 1, "qyt": 2}, "did you mean qty"),
        (COUNT + "qty = ?", [[1, 2]], "is a list"),
        (COUNT + "shop IN $s", {"s": "a1,b1"}, "one text with commas"),
        (COUNT + "qty = ?", [float("nan")], "finite"),
        (COUNT + "qty = ?", "1", "list nor a dict"),
        ("SELECT COUNT(*) FROM $table", {"table": "orders"}, "only stand for a value"),
    ],
)
def test_a_bad_parameter_is_named(shop, sql, parameters, words):
    with pytest.raises(hushroom.InputError, match=words):
        shop.query(sql, parameters=parameters)


def test_the_log_has_the_values_and_other_values_are_not_replayed(shop):
    first, again, other = (shop.query(COUNT + "oid > ?", parameters=[n]) for n in (71, 71, 72))
    assert (first.replayed, again.replayed, other.replayed) == (False, True, False)
    assert "-- parameters: 1 = CAST('72' AS BIGINT)" in str(shop.log.entries()[-1])
