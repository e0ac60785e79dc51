"""How a server is set up."""

import os
from dataclasses import dataclass, field
from pathlib import Path

MEGABYTE = 1_000_000
# Processes beyond `workers`, which take over while those are busy with slow work.
SPARE_WORKERS = 14
# For each user.
MOST_WAITING = 100
MOST_UPLOADS = 2


@dataclass(frozen=True)
class Limits:
    """Sizes are in bytes and times in seconds. The first three are for each user."""

    rate: float = 20
    burst: int = 100
    concurrency: int = 4
    body: int = 2 * MEGABYTE
    upload: int = 1000 * MEGABYTE
    time: float = 300
    memory: int = 4000 * MEGABYTE
    padding: float = 0
    device_rate: float = 50


@dataclass(frozen=True)
class Issuer:
    """An OpenID Connect provider, and the name that its tokens give to this server."""

    url: str
    audience: str


@dataclass(frozen=True)
class Settings:
    root: Path
    host: str = "127.0.0.1"
    port: int = 8400
    workers: int = field(default_factory=lambda: min(8, os.cpu_count() or 1))
    limits: Limits = field(default_factory=Limits)
    certificate: Path | None = None
    key: Path | None = None
    behind_proxy: bool = False
    issuer: Issuer | None = None
    checkpoint: Path | None = None
