"""Intervals cover the bounded truth 95% of the time, through the whole private path."""

from dataclasses import replace

import pytest

from hushroom._gate import stages
from hushroom._privacy.sampler import add_noise
from tests.support import one_table

GROUPS, PEOPLE = 4000, 50
SQL = "SELECT g, COUNT(*), SUM(x), SUM(x) / COUNT(*), SUM(x) - 3 * COUNT(*) FROM t GROUP BY g"
# Everyone has 4 rows in one group, where 2 are declared, so the truth is scaled by half.
TRUTH = (2 * PEOPLE, 2 * PEOPLE * 6.25, 6.25, 2 * PEOPLE * 3.25)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    people = [pid for pid in range(GROUPS * PEOPLE) for _ in range(4)]
    cells = {"pid": people, "g": [pid % GROUPS for pid in people], "x": [6.25] * len(people)}
    declared = {"g": {"values": list(range(GROUPS))}, "x": {"range": [0, 6.25]}}
    return one_table(
        tmp_path_factory.mktemp("cover"), cells, max_rows_per_person=2, columns=declared
    )


def coverage(workspace, **options):
    """A ratio whose noisy count is 0 is NULL, and counts as a miss."""
    answer = workspace.query(SQL, fresh=True, **options)
    return [
        sum(row[n][0] <= truth <= row[n][1] for row in answer.intervals if row[n]) / GROUPS
        for n, truth in enumerate(TRUTH, 1)
    ]


OPTIONS = [{"epsilon": 0.5, "noise": "laplace"}, {"epsilon": 2, "noise": "gaussian"}]


@pytest.mark.slow
@pytest.mark.parametrize("options", OPTIONS)
def test_intervals_cover_about_95_percent(workspace, options):
    # A share of 4,000 has a deviation of 0.0035, so each limit is more than 5.5 away.
    assert all(0.92 < share < 0.975 for share in coverage(workspace, **options))


@pytest.mark.slow
@pytest.mark.parametrize("options", OPTIONS)
def test_noise_30_percent_too_small_is_caught(workspace, options, monkeypatch):
    def too_little(values, noise):
        return add_noise(values, replace(noise, scale=0.7 * noise.scale))

    monkeypatch.setattr(stages, "add_noise", too_little)
    assert max(coverage(workspace, **options)) >= 0.975


def test_keys_and_text_have_no_interval_and_every_number_has_one(shop):
    sql = "SELECT qty, AVG(amount), COUNT(*) > 5, round(SUM(tip)) FROM orders GROUP BY qty"
    answer = shop.query(sql, epsilon=50, fresh=True)
    assert len(answer.rows) == 6
    for row, (key, average, flag, total) in zip(answer.rows, answer.intervals, strict=True):
        assert (key, flag) == (None, None)
        assert average[0] < row[1] < average[1]
        assert total[0] < row[3] < total[1]
