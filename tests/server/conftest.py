import pytest

from tests.server.support import Served
from tests.server.world import write_world


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One server with a boundless budget and rate, for tests that change nothing for others."""
    folder = tmp_path_factory.mktemp("served")
    with Served(folder, write_world(folder), "--rate", 1e6, "--max-upload", 1) as served:
        for party in ("party", "retailer"):
            served.ok(party, "POST /v1/rooms/campaign/approve", {})
        yield served
