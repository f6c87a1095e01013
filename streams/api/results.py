"""What a call to the detector gives back."""

from collections import Counter
from json import loads
from types import SimpleNamespace
from typing import Any

from msgspec import Struct, field, json

from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Rejected
from clickprint.streams.outputs.alert_formats.formats import encode_alert
from clickprint.streams.outputs.records import STREAMS, Identification, Interest, Stream


class Alert(SimpleNamespace):
    """An OCSF or ECS document, or an object within one: `alert.finding_info.uid`, or `alert["@timestamp"]`."""

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name]


class Results(Struct):
    """The four output streams. `skipped` counts, by cause, the events that are valid but in no session."""

    identifications: list[Identification] = []
    alerts: list[Alert] = []
    interests: list[Interest] = []
    rejected: list[Rejected] = []
    skipped: Counter[str] = field(default_factory=Counter)

    @classmethod
    def of(cls, out: Outputs, rejected: list[Rejected], alert_format: str) -> "Results":
        """The public form of a step's outputs."""
        alerts = (encode_alert(finding, alert_format) for finding in out.findings)
        skipped = {name.partition(":")[2]: count for name, count in out.counts.items() if name.startswith("skipped:")}
        return cls(
            [Identification.of(session, assessment) for session, assessment in out.identifications],
            [loads(alert, object_hook=lambda fields: Alert(**fields)) for alert in alerts],
            list(map(Interest.of, out.interests)),
            rejected,
            +Counter(skipped),
        )

    def to_dicts(self, stream: Stream) -> list[dict[str, Any]]:
        """One stream's records as their JSON, ready for a DataFrame. Raises ValueError for an unknown stream."""
        if stream not in STREAMS:
            raise ValueError(f"There is no stream {stream!r}: use one of {', '.join(STREAMS)}.")
        return json.decode(json.encode(getattr(self, stream), enc_hook=vars), type=list[dict[str, Any]])

    def __add__(self, later: "Results") -> "Results":
        return Results(*(getattr(self, name) + getattr(later, name) for name in self.__struct_fields__))

    def __iadd__(self, later: "Results") -> "Results":
        """In place, so that collecting the results of many calls takes linear time."""
        for stream in STREAMS:
            getattr(self, stream).extend(getattr(later, stream))
        self.skipped += later.skipped
        return self

    def __repr__(self) -> str:
        sizes = ", ".join(f"{len(getattr(self, stream)):,} {stream}" for stream in STREAMS)
        return f"<Results: {sizes}, {self.skipped.total():,} skipped>"
