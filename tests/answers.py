"""Answers made to order, for tests of how they are shown and saved."""

from types import SimpleNamespace

from hushroom import Answer, Charge


def answer_with(columns, rows, error=None, notes=(), practice=False):
    """`columns` has (name, type) pairs. With `error`, the last column is noisy."""

    def intervals(row):
        last = None if error is None or row[-1] is None else (row[-1] - error, row[-1] + error)
        return (*[None] * (len(row) - 1), last)

    return Answer(
        [name for name, _ in columns],
        rows,
        [intervals(row) for row in rows],
        Charge(0.5, 0),
        SimpleNamespace(epsilon=4, spent=0.5, remaining=3.5),
        False,
        "hr1.proof",
        list(notes),
        7,
        "2026-01-02T03:04:05+00:00",
        tuple(type_ for _, type_ in columns),
        practice,
    )
