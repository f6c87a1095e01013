import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from clickprint.streams.cli.commands.serve import serve
from deploy.local.kafka import POM
from tests.needs import need_program

ROOT = Path(__file__).parents[2]
DOCKERFILE = (ROOT / "deploy/Dockerfile").read_text()
WORKERS = ["worker-1", "worker-2"]


def compose_config(folder, **variables):
    """Run on a copy, so that a developer's own .env plays no part."""
    shutil.copy(ROOT / "docker-compose.yml", folder)
    command = [need_program("docker-compose"), "config", "--format", "json"]
    environment = {"PATH": os.environ["PATH"], "HOME": str(folder), **variables}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("compose")


@pytest.fixture(scope="module")
def services(folder):
    done = compose_config(folder, CLICKPRINT_TOKEN="a-token")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


def test_there_is_no_default_token(tmp_path):
    done = compose_config(tmp_path)
    assert done.returncode
    assert "CLICKPRINT_TOKEN" in done.stderr


def test_every_port_is_on_loopback_and_redis_has_none(services):
    assert sorted(services) == ["grafana", "kafka", "prometheus", "redis", *WORKERS]
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", [])} == {"127.0.0.1"}
    assert "ports" not in services["redis"]


def test_images_are_pinned_and_kafka_is_the_version_that_the_tests_run(services):
    images = [service["image"] for service in services.values() if "image" in service]
    for image in images + re.findall(r"^FROM (\S+)", DOCKERFILE, re.MULTILINE):
        assert re.search(r":v?\d+\.\d+\.\d+", image)
    assert f"<kafka.version>{services['kafka']['image'].partition(':')[2]}<" in POM.read_text()


def test_every_service_has_a_health_check_and_workers_are_not_root(services):
    assert [name for name in sorted(services) if "healthcheck" not in services[name]] == WORKERS
    assert "\nHEALTHCHECK " in DOCKERFILE
    assert re.search(r"^USER [1-9]", DOCKERFILE, re.MULTILINE)


def test_redis_persists_and_never_evicts(services):
    assert "--appendonly yes" in (command := " ".join(services["redis"]["command"]))
    assert "--maxmemory-policy noeviction" in command
    assert [(volume["type"], volume["target"]) for volume in services["redis"]["volumes"]] == [("volume", "/data")]


def test_mounted_folders_exist(services, folder):
    mounts = [volume for service in services.values() for volume in service.get("volumes", [])]
    sources = [ROOT / Path(mount["source"]).relative_to(folder) for mount in mounts if mount["type"] == "bind"]
    assert sources
    assert all(source.is_dir() for source in sources)


def test_serve_takes_the_image_s_command_and_the_workers_variables(services):
    name, *flags = json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    assert name == serve.name
    assert serve.make_context(name, flags).params["host"] == "0.0.0.0"
    assert set(services["worker-1"]["environment"]) <= {option.envvar for option in serve.params}


def test_prometheus_scrapes_each_worker_with_the_token(services):
    (job,) = yaml.safe_load((ROOT / "deploy/prometheus/prometheus.yml").read_text())["scrape_configs"]
    assert job["static_configs"] == [
        {"targets": [f"{name}:{services[name]['ports'][0]['target']}" for name in WORKERS]}
    ]
    (secret,) = services["prometheus"]["secrets"]
    assert job["authorization"]["credentials_file"] == f"/run/secrets/{secret['source']}"
