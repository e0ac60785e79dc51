import datetime as dt

import pytest

import hushroom
from hushroom._ledger import periods
from tests.ledger.shared import moved, new_ledger
from tests.support import write_people


@pytest.fixture
def clock(monkeypatch):
    """Sets the ledger's clock to the start of a day."""

    def set_to(day):
        moment = dt.datetime.fromisoformat(day).replace(tzinfo=dt.UTC)
        monkeypatch.setattr(periods, "now", lambda: moment)

    set_to("2030-02-10")
    return set_to


@pytest.fixture
def policy(tmp_path, clock):
    """Writes the policy, on top of the defaults with no floor, and opens the workspace."""
    return lambda **settings: hushroom.open(write_people(tmp_path, **settings))


@pytest.fixture
def home(tmp_path):
    """The folder of a workspace whose other servers will lie beside it."""
    (tmp_path / "first").mkdir()
    return write_people(tmp_path / "first")


@pytest.fixture
def first(home, postgres):
    """That workspace, with its ledger on PostgreSQL."""
    with moved(home, new_ledger(postgres)) as workspace:
        yield workspace
