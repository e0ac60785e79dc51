"""Schemathesis finds no 5xx."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.server.support import Served
from tests.server.world import MARKER, write_world

# Real names take the generated requests past the grants, and into the work.
SETTINGS = """
[parameters]
"path.room" = "campaign"
"path.name" = "acme"
"query.dataset" = "shop"
"header.Prefer" = "wait=0"
"""
LONG = os.environ.get("HYPOTHESIS_PROFILE") == "long"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("user", "paths"), [("steward", "^(?!/v1/rooms)"), ("party", "^/v1/rooms(?!.*withdraw)")]
)
def test_no_generated_request_gets_a_server_error(tmp_path, user, paths):
    tokens = write_world(folder := tmp_path / "workspace")
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    with Served(folder, tokens, "--rate", 1e6) as server:
        for party in ("party", "retailer"):
            server.ok(party, "POST /v1/rooms/campaign/approve", {})
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += [
            "--header",
            f"Authorization: Bearer {tokens[user]}",
            "--include-path-regex",
            paths,
        ]
        command += [
            "--checks",
            "not_a_server_error",
            "--phases",
            f"examples,{'coverage,' * LONG}fuzzing",
        ]
        command += ["--max-examples", "200"] if LONG else ["--max-examples", "10", "--seed", "1"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout[-8000:]
        printed = server.printed()
        assert '"status": 5' not in printed and MARKER not in printed
        assert printed.count('"status": 200') > 30 and printed.count('"status": 400') > 100
        server.ok(user, "GET /v1/me")
