"""Opens a workspace over the same rows on any engine."""

import shutil
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb

import hushroom
from tests.statistics import tables_of
from tests.support import write_settings

_POSTGRES_TYPES = {"DOUBLE": "double precision", "VARCHAR": "text"}


def copy_to_postgres(url, file, table):
    """A Parquet file as a table. A moment before PostgreSQL's first is just a very early one."""
    import psycopg

    rows = duckdb.read_parquet(str(file))
    types = [_POSTGRES_TYPES.get(str(each), str(each)) for each in rows.types]
    columns = ", ".join(f'"{n}" {t}' for n, t in zip(rows.columns, types, strict=True))
    texts = rows.project(
        ", ".join(
            f"""regexp_replace("{n}"::TEXT, '.*[(]BC[)].*', '4000-01-01 BC')"""
            if t in ("DATE", "TIMESTAMP")
            else f'"{n}"::TEXT'
            for n, t in zip(rows.columns, types, strict=True)
        )
    )
    with psycopg.connect(url, autocommit=True) as connection, TemporaryDirectory() as folder:
        texts.write_csv(f"{folder}/rows.csv", header=False)
        connection.execute(f"CREATE TABLE {table} ({columns})")
        with (
            connection.cursor().copy(f"COPY {table} FROM STDIN (FORMAT csv)") as copy,
            Path(folder, "rows.csv").open("rb") as lines,
        ):
            shutil.copyfileobj(lines, copy)
        connection.execute(f"VACUUM ANALYZE {table}")


def placed(engine, request, data, tables):
    """The tables' settings and the dataset's, once each `data/NAME.parquet` is in the engine."""
    if engine == "postgres":
        url = request.getfixturevalue("postgres").new_database()
        for name in tables:
            copy_to_postgres(url, data / f"{name}.parquet", name)
        return tables, {"engine": engine, "url": url}
    if engine == "spark":
        request.getfixturevalue("spark")
    paths = {n: {"path": str(data / f"{n}.parquet"), **own} for n, own in tables.items()}
    return paths, {"engine": engine}


def open_on(engine, request, data, tables, policy=None, **dataset):
    folder = request.getfixturevalue("tmp_path_factory").mktemp(engine)
    tables, where = placed(engine, request, data, tables)
    workspace = hushroom.open(write_settings(folder, tables, policy, **where, **dataset))
    request.addfinalizer(workspace.close)
    return workspace


def held(request, workspace):
    """Its schema and engine, in one snapshot for as long as the fixture lasts."""
    tables, stack = tables_of(workspace), ExitStack()
    stack.enter_context(tables.engine.snapshot())
    request.addfinalizer(stack.close)
    return tables


def both(engine, request, data):
    """The table `t`, on DuckDB and on the other engine."""
    tables = {"t": {"person": "pid"}}
    return [held(request, open_on(each, request, data, tables)) for each in ("duckdb", engine)]
