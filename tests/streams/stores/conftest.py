import pytest


@pytest.fixture(params=["redis", "sqlite"])
def where(request, tmp_path):
    """The setting that names an empty store of each kind."""
    return {"redis": request.getfixturevalue("redis_url")} if request.param == "redis" else {"state": tmp_path}
