"""Segments an archive once, into an output folder, or one file without one."""

import logging
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from paddle_uas.sky.api import Segmenter
from paddle_uas.sky.archive.discovery import Search
from paddle_uas.sky.archive.filing import file_time
from paddle_uas.sky.archive.folder import Filed, open_archive
from paddle_uas.sky.archive.output import Output, numbered
from paddle_uas.sky.archive.record import Result
from paddle_uas.sky.archive.work import judge
from paddle_uas.sky.io.images import read_frames
from paddle_uas.utils.cluster import workers_at
from paddle_uas.utils.parallel import thread_map

log = logging.getLogger(__name__)
_FEW = 3  # frames, for which it does not pay to search a large folder


@dataclass
class Tally:
    """`counts` are of frames, by status. `still` is the result if one still image was given, and nothing else."""

    counts: Counter[str] = field(default_factory=Counter)
    still: Result | None = None


def _with_progress(filed: Iterator[Filed], total: int) -> Iterable[Filed]:
    if not sys.stderr.isatty():
        yield from filed
        return
    from tqdm import tqdm

    with tqdm(total=total if total > 1 else None, unit="frame", delay=0.5, smoothing=0) as bar:
        for item in filed:
            if item.file.series:
                bar.total = None  # a video's length is known only at its end
            bar.update(item.frames)
            yield item


def segment_archive(
    segmenter: Segmenter, inputs: Sequence[Path], output: Output, scheduler: str | None = None
) -> Tally:
    """Frames that the folder holds are skipped, and unreadable ones are noted. One file given alone is a live frame."""
    search = Search(inputs)
    files = search.listed()
    alone = len(inputs) == 1 and not inputs[0].is_dir()
    tally = Tally(Counter(failed=len(search.unreadable)))
    with workers_at(scheduler) as workers, open_archive(segmenter, search, output, workers) as archive:
        pending, tally.counts["done before"] = archive.unfinished(files)
        if len(pending) > _FEW:
            archive.remove_partial_pictures(pending)
        error = ""
        try:
            for filed in _with_progress(archive.add(pending, live=alone), len(pending)):
                tally.counts[filed.status] += filed.frames
                error = filed.error
                if error and (filed.file.series or not alone):
                    log.error(f"error: {error}")
            file = archive.record.last_at(os.fsencode(files[0].path)) if alone else None
            if file and not file.series:
                tally.still = Result(note=error) if error else archive.record.results(file)[0][1]
        finally:
            archive.publish(plot=tally.still is None)  # a camera's hook should not wait for a plot
    return tally


def segment_file(segmenter: Segmenter, path: Path) -> Iterator[tuple[str, Result]]:
    """The name and result of each frame of one file. Nothing is written."""
    frames = read_frames(path)
    first = list(islice(frames, 2))
    if len(first) == 1:
        result = judge(segmenter, first[0]).result
        yield str(path), result._replace(time=result.time or file_time(path.stat().st_mtime_ns))
        return
    for number, judged in enumerate(thread_map(lambda frame: judge(segmenter, frame), chain(first, frames))):
        yield numbered(str(path), number), judged.result
