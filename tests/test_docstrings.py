"""Runs the examples in the packages' docstrings, under the names that the modules are installed with."""

import doctest
import importlib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MODULES = sorted(
    ".".join(("clickprint", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(".__init__")
    for package in ("models", "streams")
    for path in (ROOT / package).rglob("*.py")
    if ">>> " in path.read_text()
)


@pytest.mark.parametrize("name", MODULES)
def test_examples(name):
    failed, attempted = doctest.testmod(importlib.import_module(name), optionflags=doctest.ELLIPSIS)
    assert attempted
    assert not failed
