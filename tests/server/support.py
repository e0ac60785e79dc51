"""Starts a real server for a test, as a user would."""

import re
import subprocess
import sys
import tempfile
import time

import httpx


class Served:
    """`hushroom serve` on a free port. `tokens` has each user's, by name."""

    def __init__(self, folder, tokens, *options):
        self.folder, self.tokens = folder, tokens
        self._errors = tempfile.NamedTemporaryFile("a+")  # noqa: SIM115
        command = [sys.executable, "-m", "hushroom", "-C", folder, "serve", "--port", 0, *options]
        self.process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.PIPE, stderr=self._errors, text=True
        )
        address = re.search(r"https?://\S+\d", self.process.stdout.readline())
        assert address, self.printed()
        self.url = address[0]
        self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)

    def __call__(self, user, route, body=None, headers=None, **options):
        """Send `route`, such as "GET /v1/budget", as that user or with no token."""
        method, path = route.split(" ", 1)
        token = {"Authorization": f"Bearer {self.tokens[user]}"} if user else {}
        return self.http.request(
            method, path, json=body, headers=token | (headers or {}), **options
        )

    def ok(self, user, route, body=None, **options):
        response = self(user, route, body, **options)
        assert response.status_code == 200, response.text
        return response.json()

    def printed(self):
        """What the server has written to standard error."""
        self._errors.seek(0)
        return self._errors.read()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.http.close()
        self.process.terminate()
        self.process.communicate(timeout=60)
        self._errors.close()


def refusal(response):
    return response.status_code, response.json()["error"]["code"]


def hoard(_visit):
    """Work for a worker, which holds 600 MB."""
    held = b"x" * 600_000_000
    time.sleep(60)
    return {"size": len(held)}
