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


def run(spark: SparkSession, query: str) -> None:
    session = Session.from_dataframe(
        ApproxDPBudget(1.001, 1e-6), "rows", spark.sql(ROWS[query]), AddRowsWithID("o_custkey")
    )
    rows = QueryBuilder("rows")

    def selected(*columns: str) -> KeySet:
        """With half of ε."""
        found = session.evaluate(rows.get_groups(list(columns)), ApproxDPBudget(0.5, 1e-6))
        return KeySet.from_dataframe(found)

    if query == "a":
        keys = KeySet.from_dict({"o_orderpriority": PRIORITIES})
        groups, epsilon = rows.enforce(MaxRowsPerID(32)).groupby(keys), 1 / 3
        parts = [groups.count(), groups.sum("price", 0, 5e5), groups.average("price", 0, 5e5)]
    elif query == "b":
        rows = rows.enforce(MaxGroupsPerID("o_orderdate", 8))
        rows = rows.enforce(MaxRowsPerGroupPerID("o_orderdate", 1))
        parts, epsilon = [rows.groupby(selected("o_orderdate")).count()], 0.5
    else:
        rows = rows.enforce(MaxRowsPerID(128))
        groups, epsilon = rows.groupby(selected("l_returnflag", "l_linestatus")), 0.5
        parts = [groups.sum("quantity", 0, 50)]
    for part in parts:
        if not session.evaluate(part, ApproxDPBudget(epsilon, 0)).collect():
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
