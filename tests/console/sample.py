"""A small workspace for the console's tests, with markup wherever a name or a value can hold it."""

import csv

import yaml

import hushroom

PEOPLE = 3000
IMAGE = "<img src=x onerror=window.ran=1>"
SCRIPT = "</script><script>window.ran=1</script>"
REVERSING = "abc\u202edef"
MARKUP_USER = "<img src=x onerror=ran=1>"

_REGIONS = ["north", "south", "east"]
_PLAN = """\
queries:
  - {name: headcount, sql: SELECT COUNT(*) AS people FROM people, epsilon: 0.1}
"""
_TEMPLATE = {
    "sql": """SELECT region, COUNT(DISTINCT person) AS buyers FROM sales
              WHERE day >= :start AND amount >= :least AND amount < :most AND region <> :apart
                AND person IN (SELECT person FROM audience WHERE arm = :arm)
              GROUP BY region ORDER BY region""",
    "parameters": {
        "start": "date",
        "least": "integer",
        "most": "number",
        "apart": "text",
        "arm": ["held", "shown"],
    },
}


def write_csv(file, header, line):
    with file.open("w", newline="", encoding="utf-8") as target:
        csv.writer(target).writerows([header, *map(line, range(PEOPLE))])
    return file


def write_audience(file):
    return write_csv(file, ["email", "arm"], lambda n: [_email(n), ["held", "shown"][n % 2]])


def _email(n):
    return f"p{n}@example.com"


def _person(n):
    note = [IMAGE, SCRIPT, REVERSING][n % 3]
    return [n, _REGIONS[n % 3] if n % 10 else "", 20 + n % 50, f"2026-0{1 + n % 6}-01", note]


def _room(audience, **policy):
    match = {"match": {"column": "email", "kind": "email"}}
    return {
        "operator": "shop",
        "parties": {
            "shop": {"tables": {"sales": {"path": "sales.csv", **match}}},
            "brand": {"tables": {"audience": audience | match}},
        },
        "templates": {"buyers": _TEMPLATE},
        "policy": policy,
    }


def write_sample(folder):
    """Gives each user's token. The room `pilot` awaits an upload, and `steady` is open."""
    write_csv(folder / "people.csv", ["id", "region", "age", "joined", IMAGE], _person)
    write_csv(folder / "survey.csv", ["score"], lambda n: [n % 5])
    write_csv(
        folder / "sales.csv",
        ["email", "region", "day", "amount"],
        lambda n: [_email(n), _REGIONS[n % 3], "2026-03-01", 10 + n % 7],
    )
    write_audience(folder / "audience.csv")
    columns = {"age": {"type": "integer", "range": [18, 100], "quasi_identifier": True}}
    people = {"path": "people.csv", "person": "id", "max_rows_per_person": 1, "columns": columns}
    policy = {"epsilon": 40, "max_query_epsilon": 2, "min_cohort": 100, "max_risk": 1}
    settings = {
        "version": 1,
        "datasets": {
            "members": {
                "tables": {"people": people},
                "policy": policy | {"allotments": {"analyst": {"epsilon": 2}}},
            },
            "survey": {
                "tables": {"survey": {"path": "survey.csv", "one_row_per_person": True}},
                "policy": {"epsilon": 4, "prior": 0.001, "officer": "officer"},
            },
        },
        "rooms": {
            "pilot": _room({}, output_review=True),
            "steady": _room({"path": "audience.csv"}),
        },
    }
    (folder / "hushroom.yaml").write_text(yaml.safe_dump(settings, sort_keys=False))
    (folder / "plan.yaml").write_text(_PLAN)
    with hushroom.open(folder) as workspace:
        workspace.plan(folder / "plan.yaml", adopt=True)
        for party in ("shop", "brand"):
            workspace.room("steady").approve(party=party)
        return {name: workspace.users.add(name, **each)["token"] for name, each in _users().items()}


def _users():
    analyst = {"role": "analyst", "datasets": "members"}
    return {
        **dict.fromkeys(("analyst", "typist", "retrier", "plotter", MARKUP_USER), analyst),
        "named": analyst | {"queries": "headcount"},
        "newcomer": {"role": "analyst"},
        **{each: {"role": each, "everything": True} for each in ("steward", "officer", "auditor")},
        **{each: {"role": "party", "rooms": "pilot"} for each in ("shop", "brand")},
        "partner": {"role": "party", "rooms": "steady", "party": "brand"},
    }
