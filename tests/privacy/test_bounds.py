"""Reading bounds off noisy histograms. The noise here is made up, and seeded."""

import random

from hushroom._privacy.bounds import read_histogram

EDGES = [2 ** (n / 2) for n in range(140)]


def readings(people, scale, runs=300):
    rng = random.Random(1)
    for _ in range(runs):
        noise = (rng.expovariate(1 / scale) * rng.choice([-1, 1]) for _ in EDGES)
        yield read_histogram(
            EDGES, [round(people.get(n, 0) + e) for n, e in enumerate(noise)], scale
        )


def test_noise_in_the_empty_bins_does_not_inflate_the_bound():
    chosen = [each.cutoff(100) for each in readings({40: 3000, 41: 2000, 42: 500}, scale=50)]
    assert min(chosen) >= 42
    assert sorted(chosen)[285] <= 45
    assert max(chosen) <= 52


def test_a_distant_cluster_counts_once_it_is_certain():
    assert {each.cutoff(0.5) for each in readings({4: 500, 120: 1}, scale=0.001)} == {120}


def test_too_few_people_are_reported_as_such():
    assert sum(each.reliable for each in readings({20: 10}, scale=50)) <= 6
    assert all(each.reliable for each in readings({20: 2000}, scale=50))


def test_most_people_are_never_clipped_however_wide_the_noise():
    people = read_histogram(EDGES[:4], [1000, 1000, 1000, 900], scale=1)
    assert people.cutoff(10**9) == 2
