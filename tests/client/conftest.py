from contextlib import ExitStack, closing

import pytest

import hushroom
from hushroom._client import exchange
from tests.client.support import Proxy, write_served
from tests.server.support import Served


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    for name in ("HUSHROOM_SERVER", "HUSHROOM_TOKEN"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def served(shop_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    limits = ("--workers", 1, "--rate", 1000, "--max-upload", 1)
    with Served(folder, write_served(shop_data, folder), *limits) as server:
        yield server


@pytest.fixture(scope="session")
def local(served):
    """The served workspace, on its own machine."""
    with hushroom.open(served.folder) as workspace:
        yield workspace


@pytest.fixture
def connect(served):
    with ExitStack() as opened:
        yield lambda user, url=served.url: opened.enter_context(
            hushroom.connect(url, served.tokens[user])
        )


@pytest.fixture
def proxy(served):
    with closing(Proxy(served.url)) as made:
        yield made


@pytest.fixture
def pauses(monkeypatch):
    """The pauses between tries, which are listed and not taken."""
    monkeypatch.setattr(exchange, "sleep", (taken := []).append)
    return taken
