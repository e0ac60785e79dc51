"""One row decides whether a file is read in place, so both ways must give the same rows."""

import duckdb
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hushroom._intake import staging, text
from hushroom._intake.layouts import Layout
from hushroom._intake.progress import quietly

NAMES = ("a", "b")
ODD = st.lists(st.sampled_from([*' "a,;\t\\#é', '""', '"a"', "\r", "\n"]), max_size=4).map("".join)
CELL = st.one_of(ODD, st.sampled_from(["1", "", '"x, y"', ' "q"', '"q" ', '5" nail']))
LINES = st.lists(st.tuples(CELL, CELL).map(",".join), min_size=1, max_size=3)


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    return duckdb.connect(), tmp_path_factory.mktemp("readers")


def disagree(reader, lines, end):
    connection, folder = reader
    (path := folder / "t.csv").write_bytes(end.join(["a,b", *lines, ""]).encode())
    layout = Layout(path, "text", NAMES, skip=1)

    def rows(file):
        found = connection.execute(staging.rows_of([file], NAMES)).fetchall()
        cells = [tuple((each or "").strip(" \t") for each in row) for row in found]
        return len(found), [each for each in cells if any(each)]

    plain = staging.as_it_is(layout, quietly)
    try:
        count, quick = rows(plain) if plain else (None, None)
    except duckdb.InvalidInputException:
        return False
    careful = rows(staging.rewritten(layout, folder / "strict.csv", quietly))[1]
    return plain is not None and count == plain.lines and quick != careful


@settings(max_examples=settings().max_examples * 5)
@given(lines=LINES, end=st.sampled_from(["\n", "\r\n"]))
@example(lines=['1,  "a"', '"a" "b",2'], end="\n")
def test_a_file_read_in_place_has_the_rows_that_it_would_if_rewritten(reader, lines, end):
    assert not disagree(reader, lines, end)


def test_a_missed_difference_is_caught(reader, monkeypatch):
    monkeypatch.setattr(text, "_ODD_QUOTE", text.re.compile(b"never"))
    assert disagree(reader, ['1,  "a"'], "\n")
