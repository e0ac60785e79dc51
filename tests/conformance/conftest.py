import pytest

from tests.conformance.sites import open_on
from tests.support import SHOP_TABLES


@pytest.fixture(
    scope="session", params=["postgres", pytest.param("spark", marks=pytest.mark.spark)]
)
def engine(request):
    return request.param


@pytest.fixture(scope="session")
def far_shop(engine, request, shop_data):
    """The same shop as `shop`, in another engine."""
    # Compiling and adapting each of hundreds of tiny statements would take most of their time.
    quick = {"spark.sql.adaptive.enabled": "false", "spark.sql.codegen.wholeStage": "false"}
    options = quick if engine == "spark" else {}
    return open_on(engine, request, shop_data, SHOP_TABLES, unit="customer", options=options)
