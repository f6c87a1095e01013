import pytest
import redis

from deploy.local.redis import Valkey
from deploy.local.redis_cluster import RedisCluster
from tests.conftest import launcher

LEAST_RIGHTS = "on >s3cret ~clickprint:* +@all -@dangerous"


@pytest.fixture(scope="session")
def valkey(tmp_path_factory):
    with launcher(tmp_path_factory) as launch:
        yield launch(Valkey)


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with launcher(tmp_path_factory) as launch:
        yield launch(RedisCluster)


@pytest.fixture(params=["redis", "valkey", "cluster", "sqlite"])
def where(request, tmp_path):
    """The setting that names an empty store of each kind. On a server, its user has only the rights in the manual."""
    if request.param == "sqlite":
        return {"state": tmp_path / "state"}
    if request.param == "cluster":
        cluster = request.getfixturevalue("cluster")
        for node in cluster.nodes:
            _empty(node)
        return {"redis": f"redis://limited:s3cret@{cluster.nodes[0].address}"}
    server = request.getfixturevalue({"redis": "redis_server", "valkey": "valkey"}[request.param])
    _empty(server)
    return {"redis": f"redis://limited:s3cret@{server.address}/0"}


def _empty(server):
    with redis.Redis.from_url(server.url) as client:
        client.flushall()
        client.execute_command("ACL", "SETUSER", "limited", *LEAST_RIGHTS.split())
