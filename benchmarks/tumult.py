"""Queries a to c in Tumult Analytics, which has its own environment and its own Spark.

Its bounds are set by hand, and c's join is done outside it. It prints its times as JSON.
"""

import json
import sys

from pyspark.sql import SparkSession
from tmlt.analytics import (
    AddRowsWithID,
    ApproxDPBudget,
    KeySet,
    MaxGroupsPerID,
    MaxRowsPerGroupPerID,
    MaxRowsPerID,
    QueryBuilder,
    Session,
)

from benchmarks.clock import timed

PRIORITIES = ["1-URGENT", "2-HIGH", "3-MEDIUM", "4-NOT SPECIFIED", "5-LOW"]
ROWS = {
    "a": "SELECT o_custkey, o_orderpriority, DOUBLE(o_totalprice) AS price FROM orders",
    "b": "SELECT o_custkey, o_orderdate FROM orders",
    "c": "SELECT o_custkey, l_returnflag, l_linestatus, DOUBLE(l_quantity) AS quantity"
    " FROM lineitem JOIN orders ON l_orderkey = o_orderkey",
}


def asked(query: str) -> list:
    """Each part with its ε and δ."""
    rows = QueryBuilder("rows")
    if query == "a":
        keys = KeySet.from_dict({"o_orderpriority": PRIORITIES})
        groups = rows.enforce(MaxRowsPerID(32)).groupby(keys)
        parts = [groups.count(), groups.sum("price", 0, 5e5), groups.average("price", 0, 5e5)]
        return [(each, 1 / 3, 0) for each in parts]
    if query == "b":
        rows = rows.enforce(MaxGroupsPerID("o_orderdate", 32))
        rows = rows.enforce(MaxRowsPerGroupPerID("o_orderdate", 1))
        return [(rows.groupby(["o_orderdate"]).count(), 1, 1e-6)]
    groups = rows.enforce(MaxRowsPerID(128)).groupby(["l_returnflag", "l_linestatus"])
    return [(groups.sum("quantity", 0, 50), 1, 1e-6)]


def run(spark: SparkSession, query: str) -> None:
    session = Session.from_dataframe(
        ApproxDPBudget(1.001, 1e-6), "rows", spark.sql(ROWS[query]), AddRowsWithID("o_custkey")
    )
    for part, epsilon, delta in asked(query):
        if not session.evaluate(part, ApproxDPBudget(epsilon, delta)).collect():
            raise RuntimeError(f"Tumult gave no rows for {query}")


def main(data: str, options: str) -> None:
    spark = SparkSession.builder.config(map=json.loads(options)).getOrCreate()
    spark.sparkContext.setLogLevel("OFF")
    for name in ("orders", "lineitem"):
        spark.read.parquet(f"{data}/{name}.parquet").createTempView(name)
    run(spark, "a")
    print(json.dumps({query: timed(lambda own=query: run(spark, own)) for query in ROWS}))


if __name__ == "__main__":
    main(*sys.argv[1:])
