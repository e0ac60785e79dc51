"""Real data sets, with nothing declared but the person."""

import duckdb
import pytest

import hushroom
from tests.support import public_data, write_settings

pytestmark = pytest.mark.slow


def test_hospital_stays_by_age(tmp_path):
    path = str(public_data("diabetes/diabetic_data.csv.gz"))
    tables = {"diabetic_data": {"path": path, "person": "patient_nbr"}}
    workspace = hushroom.open(write_settings(tmp_path, tables, {"min_cohort": 1000}))
    sql = "SELECT age, COUNT(*), AVG(time_in_hospital) FROM diabetic_data GROUP BY age"
    diabetic_data = duckdb.read_csv(path, sample_size=-1)  # noqa: F841
    large = duckdb.sql(f"{sql} HAVING COUNT(DISTINCT patient_nbr) > 10000").fetchall()
    assert len(large) == 4

    good = 0
    for _ in range(16):
        rows = {row[0]: row for row in workspace.query(sql, epsilon=0.5, fresh=True).rows}
        close = all(rows[age][1:] == pytest.approx(true, rel=0.05) for age, *true in large)
        good += close and not {"[0-10)", "[10-20)"} & set(rows)
    # About 1 run in 100 misses, so 5 misses in 16 have a chance below 1e-6.
    assert good >= 12


def test_monthly_revenue(tmp_path):
    tables = {
        "retail": {
            "path": str(public_data("online_retail/online_retail.parquet")),
            "person": "CustomerID",
        }
    }
    workspace = hushroom.open(write_settings(tmp_path, tables, {"min_cohort": 100}))
    sql = "SELECT strftime(InvoiceDate, '%Y-%m'), SUM(Quantity * UnitPrice) FROM retail GROUP BY 1"
    months = dict(workspace.query(sql, epsilon=4).rows)
    assert len(months) == 13
    assert months["2011-11"] == pytest.approx(1_132_408, rel=0.4)


@pytest.mark.parametrize(
    ("name", "person", "rows", "people", "types"),
    [
        ("adult/adult.data", (), 32_561, 32_561, {"column0": "integer", "column14": "text"}),
        ("adult/adult.test", (), 16_281, 16_281, {"column12": "integer"}),
        ("acs/national2019.csv", (), 27_253, 27_253, {"PUMA": "text", "PINCP": "number"}),
        ("diabetes/diabetic_data.csv.gz", "patient_nbr", 101_766, 71_518, {"diag_1": "text"}),
        ("diabetes/IDs_mapping.csv", (), 65, 65, {"description": "text"}),
        ("online_retail/online_retail.parquet", "CustomerID", 541_909, 4372, {}),
    ],
)
def test_each_file_loads_as_published(tmp_path, name, person, rows, people, types):
    setup = hushroom.init(
        public_data(name), person=person, one_row_per_person=True, folder=tmp_path
    )
    (report,) = setup.tables
    assert (report.rows, report.contribution.people) == (rows, people)
    assert types.items() <= report.columns.items()
    lost = [each for each in report.warnings if "skipped" in each or "NULL" in each]
    assert [each[-13:] for each in lost] == ["1, at line 1."] * (name == "adult/adult.test")
