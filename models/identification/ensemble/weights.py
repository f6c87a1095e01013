"""The two networks' weights, with what they were fitted on. They hold no user's name or site."""

from functools import cache
from importlib.resources import files

import numpy as np
from msgspec import DecodeError, Struct, json

from clickprint.models.errors import ClickprintError
from clickprint.models.identification.ensemble.compiled import Floats, f32
from clickprint.models.identification.ensemble.params import PARAMS
from clickprint.models.identification.ensemble.scoring.network import HIDDEN_UNITS, Network
from clickprint.models.identification.ensemble.scoring.signals import NAMES
from clickprint.models.identification.records import ModelStatus

_SHAPES = (len(NAMES), HIDDEN_UNITS), (HIDDEN_UNITS,), (HIDDEN_UNITS,), (len(NAMES),), (1,)


class Weights(Struct, frozen=True):
    """Each network gives the log-ratio of two chances of a session: if it is by the person behind a history, and if
    it is by somebody else. `fusion` is for an account's history, and `link` for one of a few recent sessions.

    `typical` is the mean signal of owners.
    """

    fusion: Network
    link: Network
    typical: Floats
    status: ModelStatus = ModelStatus()


class OtherSignals(ClickprintError):
    def __init__(self) -> None:
        super().__init__("The weights were fitted on the signals of another release.")


class _Stored(Struct):
    signals: tuple[str, ...]
    params: dict[str, float]
    networks: dict[str, list[list[float]]]
    typical: list[float]
    status: ModelStatus


def encode_weights(weights: Weights) -> bytes:
    """As JSON."""
    networks = {name: list(map(_numbers, getattr(weights, name))) for name in ("fusion", "link")}
    return json.encode(_Stored(NAMES, PARAMS._asdict(), networks, _numbers(weights.typical), weights.status))


def decode_weights(blob: bytes) -> Weights:
    """Raises ClickprintError if they are damaged, or were fitted on other signals."""
    try:
        stored = json.decode(blob, type=_Stored)
        if stored.signals != NAMES or stored.params != PARAMS._asdict():
            raise OtherSignals
        networks = {
            name: Network(*(np.array(part, f32).reshape(shape) for part, shape in zip(parts, _SHAPES, strict=True)))
            for name, parts in stored.networks.items()
        }
        typical = np.array(stored.typical, f32).reshape(len(NAMES))
        return Weights(networks["fusion"], networks["link"], typical, stored.status)
    except (DecodeError, ValueError, KeyError):
        raise ClickprintError("The weights are damaged.") from None


@cache
def shipped_weights() -> Weights:
    """What a deployment starts from. `python -m benchmarks.fit` writes them."""
    return decode_weights(files(__package__).joinpath("weights.json").read_bytes())


def _numbers(array: Floats) -> list[float]:
    """The shortest decimals that read back as the same 32-bit numbers."""
    return [float(text) for text in array.ravel().astype(str)]
