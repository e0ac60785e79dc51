import time
from concurrent.futures import ThreadPoolExecutor

from hushroom._ledger.ledger import Ledger


def test_a_lock_has_one_holder_and_leaves_no_file(tmp_path):
    ledger, inside = Ledger(tmp_path), []

    def enter(_):
        with ledger.lock("release-a"):
            inside.append(None)
            time.sleep(0)
            company = len(inside)
            inside.pop()
        return company

    with ledger.lock("release-a, and more"), ThreadPoolExecutor(8) as pool:
        assert set(pool.map(enter, range(600))) == {1}
    assert list((tmp_path / "locks").iterdir()) == []
