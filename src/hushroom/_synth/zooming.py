"""Finds where a column's numbers lie, from noisy counts of ever narrower stretches."""

from collections.abc import Callable, Sequence
from itertools import groupby
from typing import TypeAlias

from hushroom._synth.domains import Piece
from hushroom._synth.scales import Scale, Stretch

# Gives the noisy number of rows in each of some stretches, which must not overlap.
Count: TypeAlias = Callable[[Sequence[Stretch]], Sequence[float]]

# In standard deviations of the noise. One stray value in a far power of ten would wreck a mean,
# so such a stretch needs a count that noise reaches once in 50 million times.
_CERTAIN = 5.5
_LIKELY = 3
_PROBABLE = 2
_WORTH_COUNTING = 8
_ALWAYS_CUT = 25
_SMALLEST_SHARE = 1 / 100


def zoom(scale: Scale, declared: Stretch | None, count: Count, deviation: float) -> list[Piece]:
    """Cut each stretch that holds enough rows to tell its parts apart, a digit at a time.

    It calls `count` at most once more than the scale has digits.
    """
    stretches = scale.first_cut(declared or scale.whole)
    counts = count(stretches)
    kept = _occupied(counts, _LIKELY if declared else _CERTAIN, deviation)
    pending = [(*stretches[n], counts[n]) for n in kept]
    if not pending and declared:
        return [(low, high, float(high - low + 1)) for low, high in stretches]
    enough = max(_WORTH_COUNTING * deviation, _SMALLEST_SHARE * sum(each[2] for each in pending))
    done: list[Piece] = []
    for _ in range(scale.digits):
        cuts = {p: parts for p in pending if p[2] > enough and (parts := scale.cut(p[:2]))[1:]}
        done += [each for each in pending if each not in cuts]
        listed = [part for parts in cuts.values() for part in parts]
        found, pending = dict(zip(listed, count(listed) if cuts else (), strict=True)), []
        for whole, parts in cuts.items():
            own = [found[each] for each in parts]
            there = _parts_kept(parts, own, deviation)
            if there and (whole[2] > _ALWAYS_CUT * deviation or _uneven(parts, own, deviation)):
                share = whole[2] / sum(each[2] for each in there)
                for low, high, rows in there:
                    (done if (low, high) == whole[:2] else pending).append(
                        (low, high, rows * share)
                    )
            else:
                done.append(whole)
    return sorted(done + pending)


def grain_of(grains: Sequence[int], counts: Sequence[float], deviation: float) -> int:
    """The finest that values are seen to need. `counts` has the rows that need each.

    >>> grain_of([1, 10, 100], [9, 500, 80], deviation=10)
    10
    """
    needed = (each for each, n in zip(grains, counts, strict=True) if n - 0.5 > _LIKELY * deviation)
    return next(needed, grains[0])


def _parts_kept(parts: Sequence[Stretch], counts: Sequence[float], deviation: float) -> list[Piece]:
    """Those that stand out, and each run of the others that does so together, as a tail does."""
    kept: list[Piece] = []
    strong = [each - 0.5 > _LIKELY * deviation for each in counts]
    for alone, run in groupby(range(len(parts)), strong.__getitem__):
        for own in [[n] for n in run] if alone else [list(run)]:
            rows = sum(counts[n] for n in own)
            if rows - 0.5 > _PROBABLE * deviation * len(own) ** 0.5:
                kept.append((parts[own[0]][0], parts[own[-1]][1], rows))
    return kept


def _occupied(counts: Sequence[float], needed: float, deviation: float) -> list[int]:
    """Those that stand `needed` deviations out, and their neighbours that come halfway."""
    strengths = [(each - 0.5) / deviation for each in counts]
    strong = {n for n, each in enumerate(strengths) if each > needed}
    return [
        n for n, each in enumerate(strengths) if each > needed / 2 and strong & {n - 1, n, n + 1}
    ]


def _uneven(parts: Sequence[Stretch], counts: Sequence[float], deviation: float) -> bool:
    """Whether the counts are further from an even spread than noise would put them."""
    density = sum(counts) / (parts[-1][1] - parts[0][0] + 1)
    gaps = (n - density * (high - low + 1) for (low, high), n in zip(parts, counts, strict=True))
    return sum((each / deviation) ** 2 for each in gaps) > 3 * len(parts)
