"""What a test does about a missing program: skip and say how to install it, or, in CI, fail."""

import contextlib
import os

import pytest

from deploy.local.programs import UnavailableError, find_program


@contextlib.contextmanager
def skip_if_unavailable():
    try:
        yield
    except UnavailableError as error:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(str(error))


def need_program(name):
    with skip_if_unavailable():
        return find_program(name)
