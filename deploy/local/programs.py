"""Finds or fetches the outside programs and Java libraries that the launcher, tests and benchmarks need."""

import fcntl
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

JAVA_VERSION = 17
DEPENDENCY_PLUGIN = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1"

HOW_TO_INSTALL = {
    "chromium": "apt-get install chromium",
    "docker-compose": "micromamba install -c conda-forge docker-compose",
    "git": "apt-get install git",
    "java": "apt-get install default-jdk-headless, or brew install openjdk",
    "mvn": "apt-get install maven, or brew install maven",
    "nginx": "apt-get install nginx-light, or brew install nginx",
    "openssl": "apt-get install openssl, or brew install openssl",
    "prometheus": "apt-get install prometheus, or brew install prometheus",
    "promtool": "apt-get install prometheus, or brew install prometheus",
    "redis-server": "apt-get install redis-server, or brew install redis",
    "rsyslogd": "apt-get install rsyslog, or brew install rsyslog",
    "squid": "apt-get install squid, or brew install squid",
    "valkey-server": "micromamba install -c conda-forge valkey-server, or brew install valkey",
}

CONDA_CLIENTS = ("micromamba", "mamba", "conda")
CONDA_PACKAGES = {
    "docker-compose": "docker-compose",
    "java": f"openjdk={JAVA_VERSION}",
    "mvn": "maven",
    "redis-server": "redis-server",
    "valkey-server": "valkey-server",
}


class UnavailableError(Exception):
    """Something that cannot be had on this machine. The message says how to get it."""


def find_program(name: str) -> str:
    """The program on the PATH or, given a conda client, fetched from conda-forge. Raises UnavailableError."""
    return shutil.which(name) or _fetch_program(name)


@functools.cache
def find_java() -> str:
    """As `find_program`, for a Java that is new enough."""
    if java := shutil.which("java"):
        version = re.search(
            r'version "(\d+)', subprocess.run([java, "-version"], capture_output=True, text=True).stderr
        )
        if version and int(version[1]) >= JAVA_VERSION:
            return java
    return _fetch_program("java")


def classpath(pom: Path) -> str:
    """The Java classpath of a POM's dependencies, which Maven fetches the first time."""

    def fetch(folder: Path) -> None:
        goal = [f"{DEPENDENCY_PLUGIN}:copy-dependencies", f"-DoutputDirectory={folder}"]
        path = f"{Path(find_java()).parent}{os.pathsep}{os.environ['PATH']}"
        install(["env", f"PATH={path}", find_program("mvn"), "-q", "-B", "-f", str(pom), *goal], f"what {pom} lists")

    return f"{cached('jars', pom.read_text(), fetch)}/*"


def cached(name: str, recipe: str, make: Callable[[Path], None]) -> Path:
    """A folder in the user's cache, which `make` fills once for each `recipe`, whichever process asks first."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clickprint"
    cache.mkdir(parents=True, exist_ok=True)
    folder = cache / f"{name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make(folder)
            (folder / "complete").touch()
    return folder


def install(command: Sequence[str], what: str) -> None:
    """Run a command that fetches `what`. Raises UnavailableError, with its output, if it fails."""
    print(f"Fetching {what}, once.", file=sys.stderr)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode:
        raise UnavailableError(f"Could not fetch {what}:\n{done.stdout[-1500:]}")


def _fetch_program(name: str) -> str:
    conda = next(filter(None, map(shutil.which, CONDA_CLIENTS)), None)
    package = CONDA_PACKAGES.get(name)
    if conda is None or package is None:
        wanted = f"Java {JAVA_VERSION} or later" if name == "java" else name
        raise UnavailableError(f"{wanted} is not installed. Install it with: {HOW_TO_INSTALL[name]}")

    def fetch(folder: Path) -> None:
        command = [conda, "create", "-q", "-y", "-p", str(folder), "--override-channels", "-c", "conda-forge", package]
        install(command, f"{package} from conda-forge (or install it with: {HOW_TO_INSTALL[name]})")

    return str(cached("conda", package, fetch) / "bin" / name)
