"""From log files to output files, through the same pipeline as the service."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path

from clickprint.models.errors import ClickprintError
from clickprint.models.pipeline.replay import Replay
from clickprint.models.pipeline.step import Outputs
from clickprint.models.records import Pageview, Rejected
from clickprint.models.sessions.overlap import without_overlap
from clickprint.streams.clock import wall_clock
from clickprint.streams.config.build import make_config, make_parser, make_scorer, make_tagger
from clickprint.streams.config.settings import Settings
from clickprint.streams.inputs.files import read_files
from clickprint.streams.inputs.sorting import in_time_order
from clickprint.streams.inputs.stats import InputStats
from clickprint.streams.jobs.enrolment import enrolling
from clickprint.streams.outputs.records import STREAMS, as_lines, encode
from clickprint.streams.process import collect_rarely
from clickprint.streams.progress_bar import progress_bar
from clickprint.streams.stores.schema import with_stored_folding


def replay_files(
    files: Sequence[str], folder: Path, settings: Settings, stats: InputStats
) -> tuple[Counter[str], list[str]]:
    """Return the pipeline's counts, and the pages that it found polled. `stats` counts what the parser made."""
    paths = {stream: folder / f"{stream}.jsonl" for stream in STREAMS}
    if clash := {path.resolve() for path in paths.values()} & {Path(file).resolve() for file in files}:
        raise ClickprintError(f"{clash.pop()} is both an input and an output: choose another --out.")
    if settings.state and settings.state.resolve() == folder.resolve():
        raise ClickprintError("--out must not be the state folder, where `serve` keeps files of the same names.")
    settings = with_stored_folding(settings)
    tagger = make_tagger(settings)
    parser = make_parser(settings, tagger)
    logs = [read_files([file], parser, wall_clock, progress=True) for file in files]
    scorer, counts = make_scorer(settings, tagger), Counter[str]()
    collect_rarely()
    with enrolling(settings, scorer) as enrolment, ExitStack() as stack:
        folder.mkdir(parents=True, exist_ok=True)
        outputs = {stream: stack.enter_context(path.open("wb")) for stream, path in paths.items()}

        def write(out: Outputs, rejected: list[Rejected]) -> None:
            counts.update(out.counts)
            for stream, records in encode(out, rejected, settings).items():
                outputs[stream].write(as_lines(records))

        def accepted() -> Iterator[list[Pageview]]:
            for number, log in enumerate(logs):
                for parsed in log:
                    stats.add(parsed)
                    write(Outputs(), parsed.rejected)
                    for pageview in parsed.pageviews if len(logs) > 1 else ():
                        pageview.offset = number
                    yield parsed.pageviews

        history = Replay(make_config(settings), scorer, wall_clock(), enrolment)
        batches = _with_progress(in_time_order(accepted()), stats)
        for out in history.run(without_overlap(batches, counts) if len(logs) > 1 else batches):
            write(out, [])
        stack.close()
        stats.check()  # Before anything is enrolled, so that the run can be repeated with the right flags.
        if enrolment:
            enrolment.save(history, counts)
    counts["skipped:input"] += stats.skipped
    return counts, history.pipeline.background.pages()


def _with_progress(batches: Iterator[list[Pageview]], stats: InputStats) -> Iterator[list[Pageview]]:
    """With a progress bar, whose total is known once the sort gives its first batch."""
    first = list(islice(batches, 1))
    with progress_bar("Identifying", stats.accepted) as advance:
        for batch in chain(first, batches):
            yield batch
            advance(len(batch))
