"""A real PostgreSQL and a real Spark, started for the tests and for nothing else."""

import importlib.util
import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "c0rrect-h0rse"
CONNECT_PORT = "spark.connect.grpc.binding.port"
# Tables are tiny, so Spark is set up to start fast and to run each job as one task.
SPARK_OPTIONS = {
    "spark.sql.shuffle.partitions": "1",
    "spark.driver.extraJavaOptions": (
        "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m -Xms2g"
    ),
    "spark.driver.memory": "4g",
    "spark.sql.ui.retainedExecutions": "10",
    "spark.sql.ui.explainMode": "simple",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
}


def lacking(what):
    """In CI, nothing may be skipped for want of an engine."""
    (pytest.fail if os.environ.get("HUSHROOM_CI") else pytest.skip)(what)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def closed_port():
    """A port of our own on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def postgres_programs():
    """The folder with initdb: HUSHROOM_POSTGRES_BIN, or the path's, or Debian's newest."""
    named = [os.environ.get("HUSHROOM_POSTGRES_BIN"), Path(shutil.which("initdb") or "/").parent]
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    return next((Path(f) for f in (*named, *debian) if f and Path(f, "initdb").exists()), None)


class Postgres:
    """A cluster of its own on a free port. It sorts text in English, as most real ones do."""

    def __init__(self, *settings):
        self.programs, self.port = postgres_programs(), free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="hushroom-postgres-"))
        self._settings, self._numbers = settings, itertools.count()
        # PostgreSQL will not run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        (self.folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)

    def __enter__(self):
        self.run(
            *("initdb", "-D", "data", "-U", "owner", "--pwfile=password", "-A", "scram-sha-256"),
            *("-E", "UTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en", "-N"),
        )
        self.start()
        return self

    def __exit__(self, *exception):
        self.run("pg_ctl", "-D", "data", "-m", "immediate", "stop", check=False)
        shutil.rmtree(self.folder, ignore_errors=True)

    def run(self, program, *arguments, check=True):
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=check, capture_output=True)

    def start(self):
        own = [f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories="]
        options = " ".join(f"-c {each}" for each in (*own, *self._settings))
        self.run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self, mode="fast"):
        self.run("pg_ctl", "-D", "data", "-m", mode, "-w", "stop")

    def url(self, database="postgres", user="owner"):
        return f"postgresql://{user}:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres"):
        import psycopg

        return psycopg.connect(self.url(database), autocommit=True)

    def new_database(self, options=""):
        """The URL of an empty one."""
        name = f"test{next(self._numbers)}"
        with self.connect() as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)


def require_postgres():
    if importlib.util.find_spec("psycopg") is None or postgres_programs() is None:
        lacking("this needs PostgreSQL's server: apt-get install postgresql")


def require_spark():
    if importlib.util.find_spec("pyspark") is None:
        lacking("this needs Spark: make spark")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        lacking("Spark needs Java 17: apt-get install default-jre-headless")


def start_spark(folder):
    """It also serves Spark Connect, on the port in its CONNECT_PORT setting."""
    from pyspark.sql import SparkSession

    options = SPARK_OPTIONS | {
        "spark.sql.warehouse.dir": str(folder),
        "spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
        "spark.connect.grpc.binding.address": "127.0.0.1",
        CONNECT_PORT: str(free_port()),
    }
    # A task that fails is tried again, as on a cluster.
    session = SparkSession.builder.master("local[2,2]").config(map=options).getOrCreate()
    session.sparkContext.setLogLevel("OFF")
    return session
