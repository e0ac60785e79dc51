"""TPC-H's tables and 22 queries, with the customer as the person."""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import duckdb
import yaml

import hushroom

FOLDER = Path(__file__).parent / "data"
TABLES = {
    "customer": {"person": "c_custkey"},
    "orders": {"person": "o_custkey"},
    "lineitem": {"person": {"via": "l_orderkey", "references": "orders.o_orderkey"}},
    **{name: {"public": True} for name in ("part", "partsupp", "supplier", "nation", "region")},
}
# These list customers or their orders.
LISTS_PEOPLE = (3, 10, 18)


def generate(data: Path, scale: float = 1) -> Path:
    if not (data / "lineitem.parquet").exists():
        generator = Path(sys.executable).with_name("tpchgen-cli")
        subprocess.run([generator, "parquet", "-s", str(scale), "--output-dir", data], check=True)
    return data.resolve()


def query_texts() -> dict[int, str]:
    """As DuckDB's extension holds them, last to first. Empty until `make` has fetched it."""
    extension = next(Path(sys.prefix, "tpch").rglob("tpch.duckdb_extension"), None)
    if extension is None:
        return {}
    found = re.findall(
        rb"((?:SELECT|WITH revenue)[\t\n -~]{150,3000};)\n?\0", extension.read_bytes()
    )
    texts = [each.decode() for each in found if re.search(rb"lineitem|partsupp|customer", each)]
    if "l_linestatus" in texts[-1]:
        texts.reverse()
    if len(texts) != 22 or "l_linestatus" not in texts[0] or "cntrycode" not in texts[-1]:
        raise RuntimeError(f"{extension} does not hold the queries in the expected order")
    return dict(enumerate(texts, start=1))


def open_workspace(
    data: Path, folder: Path, columns: dict | None = None, names: Iterable[str] = TABLES, **where
) -> hushroom.Workspace:
    """With no floor, and a default δ of 1e-6. `columns` has any declarations, by table."""
    tables = {name: {"columns": (columns or {}).get(name, {}), **TABLES[name]} for name in names}
    if where.get("engine") != "postgres":
        tables = {n: {"path": str(data / f"{n}.parquet"), **own} for n, own in tables.items()}
    policy = {"epsilon": 1e30, "delta": 0.004, "max_query_epsilon": 1e20, "min_cohort": 0}
    dataset = {"unit": "customer", "tables": tables, "policy": policy | {"max_risk": 1}}
    text = yaml.safe_dump({"version": 1, "datasets": {"tpch": dataset | where}})
    (folder / "hushroom.yaml").write_text(text, encoding="utf-8")
    return hushroom.open(folder)


def plain_duckdb(data: Path) -> duckdb.DuckDBPyConnection:
    connection = duckdb.connect(config={"enable_external_file_cache": False})
    for name in TABLES:
        connection.read_parquet(str(data / f"{name}.parquet")).create_view(name)
    return connection
