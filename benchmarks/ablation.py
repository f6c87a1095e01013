"""What each part of the ensemble is worth. `python -m benchmarks.ablation LOG...` prints a Markdown table.

For each log and each part, the networks are fitted from nothing on the earlier half of the log's examples with the
part's signals hidden, and measured on the later half.
"""

import sys
from itertools import chain

import numpy as np

from benchmarks.fit import examples_of, untrained
from clickprint.models.identification.ensemble.scoring.signals import SIGNALS, mask_without
from clickprint.models.identification.ensemble.training.fitting import Schedule, fit, loss_of
from clickprint.models.identification.ensemble.weights import shipped_weights
from clickprint.streams.config import Settings
from clickprint.streams.jobs.evaluate import read_log

PARTS = {
    "Hosts": ("host",),
    "Sections": ("section",),
    "Items": ("item",),
    "Devices": ("client", "address", "network", "provider", "country", "agent", "system", "browser"),
    "Leads and order": ("leads", "order"),
    "Pace and length": ("pace", "longer", "same_length"),
    "The dense memories": ("dense",),
    "The associative memory": ("associated", "together", "readers", "readers_together"),
    "Age and popularity of items": ("same_age", "same_popularity"),
    "Time of day and week": tuple(signal.name for signal in SIGNALS if signal.kind == "hour"),
    "Activity": ("activity", "today", "idle", "traffic_share"),
}


def loss_without(names, examples):
    hidden, half = examples._replace(signals=examples.signals * (mask_without(*names) > 0)), len(examples.genuine) // 2
    return loss_of(
        fit(untrained(), [hidden.at(slice(half))], Schedule(500, 64, 0.01, 0.004)), hidden.at(slice(half, None))
    )


def main(logs):
    sets = [examples_of([*chain(*read_log([log], Settings()))], shipped_weights()) for log in logs]
    whole = np.array([loss_without((), examples) for examples in sets])
    print("| Part |", " | ".join(logs), "|\n|---|" + "--:|" * len(logs))
    for part, names in PARTS.items():
        rises = np.array([loss_without(names, examples) for examples in sets]) - whole
        print(f"| {part} |", " | ".join(f"{rise:z.2f}" for rise in rises), "|", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
