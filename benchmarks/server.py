"""Loads a server on loopback with 50 clients, each a user who sends small fresh queries.

    python -m benchmarks.server [--seconds N]

The clients share the machine with the server. The last column divides the rate by that of
`workspace.query` in one thread with no server, measured in the same run.
"""

import argparse
import asyncio
import itertools
import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import yaml

import hushroom

CLIENTS, PEOPLE, EPSILON = 50, 10_000, 0.125
PLAIN = "SELECT COUNT(*) FROM people"
SLOW = (
    "SELECT COUNT(*) FROM busy a JOIN busy b USING (pid) WHERE md5(CAST(a.n * b.n AS TEXT)) < 'a'"
)


def small_query():
    """Hardly any two have the same text."""
    where = f"WHERE age >= {random.randrange(18, 50)} AND score < {random.randrange(500, 1000)}"
    if random.random() < 0.5:
        return f"SELECT COUNT(*) FROM people {where}"
    return f"SELECT region, COUNT(*) FROM people {where} GROUP BY region"


def write_workspace(folder, queries):
    """With a budget for exactly that many `queries`. Returns the users' tokens."""
    rows = (f"{n},{'nsew'[n % 4]},{18 + n % 61},{n * 37 % 1000}\n" for n in range(PEOPLE))
    (folder / "people.csv").write_text("pid,region,age,score\n" + "".join(rows))
    (folder / "busy.csv").write_text("pid,n\n" + "".join(f"1,{n}\n" for n in range(100_000)))
    people = {"path": "people.csv", "person": "pid", "max_rows_per_person": 1}
    tables = {
        "people": people | {"columns": {"region": {"values": list("nsew")}}},
        "busy": {"path": "busy.csv", "person": "pid"},
    }
    # With no δ there is only the basic filter, so one query too many is plain to see.
    policy = {"epsilon": queries * EPSILON, "delta": 0, "stop_below": 0, "max_risk": 1}
    dataset = {"tables": tables, "policy": policy | {"min_cohort": 100}}
    (folder / "hushroom.yaml").write_text(
        yaml.safe_dump({"version": 1, "datasets": {"d": dataset}})
    )
    with hushroom.open(folder) as workspace:
        workspace.check()
        add = workspace.users.add
        return [add(f"user {n}", role="analyst", datasets="d")["token"] for n in range(CLIENTS + 1)]


class Server:
    def __init__(self, folder, options):
        self.command = [sys.executable, "-m", "hushroom", "-C", str(folder), "serve", *options]
        self.port = 0
        self.start()

    def start(self):
        command = [*self.command, "--port", str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.port = int(self.process.stdout.readline().split(b":")[2].split(b".")[0])

    def kill(self):
        self.process.kill()
        self.process.wait()


class Client:
    """Bare HTTP/1.1 on one connection, since a library would take the server's CPU."""

    def __init__(self, server, token):
        self.server, self.token, self.streams = server, token, None
        self.keys = itertools.count()

    async def ask(self, sql):
        """After a lost connection, it asks again under the same key."""
        body = json.dumps({"sql": sql, "epsilon": EPSILON, "fresh": True})
        request = (
            f"POST /v1/query HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {self.token}\r\n"
            f"Idempotency-Key: {next(self.keys)}\r\nContent-Length: {len(body)}\r\n\r\n{body}"
        )
        while True:
            try:
                self.streams = self.streams or await asyncio.open_connection(
                    "127.0.0.1", self.server.port
                )
                reader, writer = self.streams
                writer.write(request.encode())
                head = (await reader.readuntil(b"\r\n\r\n")).lower()
                size = int(head.split(b"content-length:")[1].split(b"\r")[0])
                reply = json.loads(await reader.readexactly(size))
                return int(head.split()[1]), reply.get("error", {}).get("code", "answered")
            except (OSError, asyncio.IncompleteReadError):
                self.streams = None
                await asyncio.sleep(0.2)


async def load(servers, tokens, seconds, event):
    outcomes, waits, ends, down = Counter(), [], [], 0.0

    async def keep_asking(client):
        while time.monotonic() < began + seconds + down or event == "kill":
            sent = time.monotonic()
            outcomes[outcome := await client.ask(PLAIN if event == "plain" else small_query())] += 1
            if outcome[0] == 429:
                return
            if outcome[0] == 200:
                waits.append(time.monotonic() - sent)
                ends.append(time.monotonic())

    began = time.monotonic()
    clients = [Client(servers[n % len(servers)], token) for n, token in enumerate(tokens)]
    slow = asyncio.create_task(clients[-1].ask(SLOW)) if event == "slow" else None
    everyone = asyncio.gather(*map(keep_asking, clients[:CLIENTS]))
    if event == "kill":
        await asyncio.sleep(seconds / 3)
        killed = time.monotonic()
        servers[0].kill()
        await asyncio.to_thread(servers[0].start)
        down = time.monotonic() - killed
    await everyone
    if slow and not slow.cancel():
        raise SystemExit("the slow query ended too soon to show anything")
    return outcomes, waits, len(ends) / (max(ends) - began - down), down


def alone(seconds):
    with tempfile.TemporaryDirectory() as name:
        write_workspace(Path(name), 10**6)
        with hushroom.open(name) as workspace:
            began, count = time.monotonic(), 0
            while time.monotonic() < began + seconds:
                workspace.query(small_query(), epsilon=EPSILON, fresh=True)
                count += 1
            return count / (time.monotonic() - began)


def measure(seconds, options, count=1, event=None):
    budget = 50 * seconds if event == "kill" else 10**6
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        tokens = write_workspace(Path(name), budget)
        servers = [Server(name, options) for _ in range(count)]
        for each in servers:
            stack.callback(each.kill)
        outcomes, waits, rate, down = asyncio.run(load(servers, tokens, seconds, event))
        with hushroom.open(name) as workspace:
            workspace.log.verify()
            charges = sum(each["kind"] == "charge" for each in workspace.log.entries())
    answered, lost = outcomes[200, "answered"], outcomes[403, "request_unanswered"]
    if charges > budget or charges != answered + lost + (event == "slow"):
        raise SystemExit(f"{charges} charges against a budget of {budget}, for {outcomes}")
    faults = sum(n for (status, _), n in outcomes.items() if status >= 500)
    note = f"{charges} charges of {budget}; {lost} lost; down for {down:.1f} s" * (event == "kill")
    return rate, statistics.median(waits), statistics.quantiles(waits, n=100)[-1], faults, note


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=int, default=30)
    seconds = parser.parse_args().seconds
    floor = alone(seconds / 3)
    print(f"One thread with no server: {floor:.1f} queries a second\n")
    print("| Set-up | Queries a second | Median wait | 99th percentile | 5xx | × one thread |")
    print("|---|---|---|---|---|---|")
    two = ["--workers", "2"]
    for name, arguments in {
        "One worker": (["--workers", "1"],),
        "Two workers": (two,),
        "Two workers, and only the bare count": (two, 1, "plain"),
        "Two servers with one worker each": (["--workers", "1"], 2),
        "Two workers, killed and restarted, until the budget stops": (two, 1, "kill"),
        "Two workers, beside a slow query": (two, 1, "slow"),
    }.items():
        rate, median, worst, faults, note = measure(seconds, *arguments)
        figures = f"{rate:.1f} | {median:.2f} s | {worst:.2f} s | {faults} | {rate / floor:.2f}"
        print(f"| {name} | {figures} | {note}".strip(), flush=True)


if __name__ == "__main__":
    main()
