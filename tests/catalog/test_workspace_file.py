"""Every fault in the workspace file gets its line and a next step."""

import pytest

import hushroom
from tests.support import exact

VALID = """\
version: 1
datasets:
  shop:
    tables:
      people:
        path: people.csv
        person: pid
        columns:
          country: {values: [NO, SE, 007]}
          age: {type: integer, range: [18, 100]}
      visits:
        path: visits.csv
        person: {via: card, references: people.card}
    policy:
      epsilon: 1e20
      delta: 1e-6
      max_query_epsilon: 1e15
      min_cohort: 0
      max_risk: 1
"""


def open_with(folder, text, encoding="utf-8"):
    (folder / "people.csv").write_text("pid,card,country,age\n1,10,NO,30\n2,20,007,40\n")
    (folder / "visits.csv").write_text("card\n10\n10\n30\n")
    (folder / "hushroom.yaml").write_bytes(text.encode(encoding))
    return hushroom.open(folder)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_scalars_mean_what_they_look_like(tmp_path, encoding):
    workspace = open_with(tmp_path, "# café\r\n" + VALID.replace("\n", "\r\n"), encoding)
    assert workspace.budget().delta == 1e-6
    rows = exact(workspace, "SELECT country, COUNT(*) FROM people GROUP BY 1")
    assert rows == [("007", 1), ("NO", 1), ("SE", 0)]
    assert exact(workspace, "SELECT COUNT(*) FROM shop.visits") == [(2,)]


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ("min_cohort", "min_cohrt", 18, "did you mean min_cohort?"),
        ("person: pid", "persn: pid", 7, "did you mean person?"),
        ("range:", "rang:", 10, "did you mean range?"),
        ("references:", "refs:", 13, "references"),
        ("        person: pid\n", "", 5, "say whose rows these are"),
        ("person: pid", "public: false", 5, "say whose rows these are"),
        ("person: pid", "person: pid\n        public: true", 5, "a public table has no person"),
        ("person: pid", "person: pid\n        person: card", 8, "given twice"),
        ("      visits:", "      People:", 11, "given twice"),
        ("person: pid", "person: pdi", 7, "did you mean pid?"),
        ("person: pid", "person: [pid]", 7, "not valid"),
        ("via: card", "via: cart", 13, "did you mean card?"),
        ("people.card", "peeple.card", 13, "did you mean people?"),
        ("people.card", "people", 13, "TABLE.COLUMN"),
        ("people.card", "visits.card", 13, "circle"),
        ("person: pid", "one_row_per_person: true", 13, "does not say who"),
        ("age:", "aeg:", 10, "did you mean age?"),
        ("age: {type: integer", "pid: {type: number", 10, "could merge"),
        ("type: integer", "type: intger", 10, "the types are"),
        ("type: integer", "type: decimal(10,2)", 10, "in quotes"),
        ("type: integer", "type: text", 10, "has no range"),
        ("[18, 100]", "[100, 18]", 10, "backwards"),
        ("[18, 100]", "[18, 99.5]", 10, "does not fit"),
        ("[18, 100]", "[18]", 10, "at least 2"),
        ("path: people.csv", "path: nobody.csv", 6, "no file matches"),
        ("person: {via: card, references: people.card}", "public: true", 12, "private table"),
        ("epsilon: 1e20", "epsilon: -1", 15, "greater than or equal to 0"),
        ("epsilon: 1e20", "epsilon: nan", 15, "finite"),
        ("epsilon: 1e20", "epsilon: 0,5", 15, "should be a number"),
        ("delta: 1e-6", "delta: 1", 16, "less than 1"),
        ("version: 1", "version: 2", 1, "upgrade"),
        ("version: 1\n", "", 1, "version: 1"),
        ("    policy:", "\tpolicy:", 14, "Indent with spaces"),
    ],
)
def test_a_fault_is_located_and_explained(tmp_path, old, new, line, words):
    text = VALID.replace(old, new, 1)
    if words == "private table":
        text = text.replace("visits.csv", "'*.csv'")
    with pytest.raises(hushroom.InputError) as raised:
        open_with(tmp_path, text).query("SELECT COUNT(*) FROM people")
    assert f"(line {line}," in raised.value.message
    assert words in str(raised.value)


BOMB = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{b}: &{b} [{', '.join([f'*{a}'] * 9)}]\n"
    for a, b in zip("abcdefghi", "bcdefghij", strict=True)
)


@pytest.mark.parametrize(
    "text",
    ["", "[]", "hello", "\0", "a: &a [*a]", "[" * 5000, BOMB, "x: !!python/object/apply:exit [3]"],
    ids=range(8),
)
def test_what_is_no_workspace_file_is_an_input_error(tmp_path, text):
    with pytest.raises(hushroom.InputError):
        open_with(tmp_path, text)


def test_a_folder_with_no_workspace_file_is_left_alone(tmp_path):
    with pytest.raises(hushroom.InputError, match="hushroom demo"):
        hushroom.open(tmp_path)
    assert list(tmp_path.iterdir()) == []
