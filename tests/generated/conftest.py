import pytest

from tests.generated.harness import Site


@pytest.fixture(scope="session")
def sites(tmp_path_factory):
    """Three workspaces with the same schema. Each test loads its own rows."""
    opened = [Site(tmp_path_factory.mktemp("generated")) for _ in range(3)]
    yield opened
    for each in opened:
        each.close()
