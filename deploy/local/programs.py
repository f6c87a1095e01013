"""Finds the outside programs that the launcher needs, and fetches Java libraries with Maven."""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from pathlib import Path

JAVA_VERSION = 17

HOW_TO_INSTALL = {
    "chromium": "apt-get install chromium",
    "docker-compose": "micromamba install -c conda-forge docker-compose",
    "git": "apt-get install git",
    "java": "apt-get install default-jdk-headless, or brew install openjdk",
    "javac": "apt-get install default-jdk-headless, or brew install openjdk",
    "mvn": "apt-get install maven, or brew install maven",
    "openssl": "apt-get install openssl, or brew install openssl",
    "prometheus": "apt-get install prometheus, or brew install prometheus",
    "promtool": "apt-get install prometheus, or brew install prometheus",
    "redis-server": "apt-get install redis-server, or brew install redis",
}


class UnavailableError(Exception):
    """Something that cannot be had on this machine. The message says how to get it."""


def find_program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise UnavailableError(f"{name} is not installed. Install it with: {HOW_TO_INSTALL[name]}")
    return path


def find_java() -> str:
    java = find_program("java")
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    version = re.search(r'version "(\d+)', banner)
    if version is None or int(version[1]) < JAVA_VERSION:
        raise UnavailableError(f"Kafka needs Java {JAVA_VERSION} or later. Install it with: {HOW_TO_INSTALL['java']}")
    return java


def cache_path(purpose: str, recipe: Path) -> Path:
    """Where to keep what is made from the file `recipe`. An edit to the recipe gives a new place."""
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "clickprint"
    cache.mkdir(parents=True, exist_ok=True)
    return cache / f"{purpose}-{hashlib.sha256(recipe.read_bytes()).hexdigest()[:12]}"


def classpath(pom: Path) -> str:
    """The Java classpath of a POM's dependencies, which Maven fetches the first time."""
    jars = cache_path("jars", pom)
    with jars.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not jars.exists():
            partial = jars.with_suffix(".partial")
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            maven = subprocess.run([find_program("mvn"), "-q", "-B", "-f", pom, *goal], capture_output=True, text=True)
            if maven.returncode:
                raise UnavailableError(f"Maven could not fetch what {pom} lists:\n{maven.stdout[:1000]}")
            partial.rename(jars)
    return f"{jars}/*"
