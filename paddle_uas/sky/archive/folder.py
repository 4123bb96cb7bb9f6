"""An open output folder, to which frames are added. They are judged on every core, and filed by the caller's thread."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched, islice
from pathlib import Path
from typing import Literal, NamedTuple

from paddle_uas.errors import UserError
from paddle_uas.sky.api import Segmenter
from paddle_uas.sky.archive.discovery import Found, Search
from paddle_uas.sky.archive.filing import Filing, filename_of, frame_stems
from paddle_uas.sky.archive.output import PICTURE_FOLDERS, PLOT, RECORD, TABLE, Output, numbered, printable
from paddle_uas.sky.archive.plot import write_plot
from paddle_uas.sky.archive.record import File, Record, Result, open_record, stamp_of
from paddle_uas.sky.archive.table import write_table
from paddle_uas.sky.archive.work import Judged, Outcome, error_note, examine, judge
from paddle_uas.sky.io.frame import Frame
from paddle_uas.sky.io.images import read_frames
from paddle_uas.utils.files import remove_abandoned, write_bytes
from paddle_uas.utils.outputs import check_folder, refuse_existing
from paddle_uas.utils.parallel import THREADS, Workers, thread_map

_Job = tuple[Found, dict[bytes, str | None]]  # the arguments of `examine`
_BATCH_SECONDS = 1.0  # of work that a kill can cost
_LOOKUP = 900  # paths in one query


class Filed(NamedTuple):
    """What became of `frames` frames of a file. `file` holds their results, from the number `start` on."""

    status: Literal["segmented", "done before", "failed"]
    file: File
    start: int = 0
    frames: int = 1
    error: str = ""


def _batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    """A second's worth at a time. What is finished still comes out before an error or an interruption."""
    batch: list[Item] = []
    due = time.monotonic() + _BATCH_SECONDS
    try:
        for item in items:
            batch.append(item)
            if time.monotonic() > due:
                yield batch
                batch, due = [], time.monotonic() + _BATCH_SECONDS
    except (UserError, KeyboardInterrupt):
        yield batch
        raise
    if batch:
        yield batch


class Archive:
    """Other processes may work on the same folder at the same time."""

    def __init__(self, segmenter: Segmenter, output: Output, record: Record, workers: Workers = THREADS) -> None:
        self.segmenter, self.output, self.record, self.workers = segmenter, output, record, workers
        self._filing = Filing(record, output)
        self._settings = segmenter.setting_digest(segmenter.identity)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self.record.transaction():
            if self.record.settings() != self._settings:
                raise UserError(f"Another run has taken over {self.output.folder}, with other settings.")
            yield

    def unseen(self, files: Iterable[Found]) -> list[Found]:
        """Those that are new or have changed. The memory that it takes does not grow with the rest."""
        unseen = list[Found]()
        for batch in batched(files, _LOOKUP):
            chunk = {os.fsencode(found.path): found for found in batch}
            stamps = self.record.stamps(list(chunk))
            unseen += [found for path, found in chunk.items() if stamps.get(path) != stamp_of(path)]
        return unseen

    def unfinished(self, files: Sequence[Found]) -> tuple[list[Found], int]:
        """Those that are new, changed, failed, outdated or short of a picture, and the number of frames in the rest."""
        by_path = {os.fsencode(found.path): found for found in files}
        if len(files) > _LOOKUP:  # most of a large archive is ruled out in bulk
            drawn = self.output.stems()
            for path, size, modified, stem in self.record.finished_stills(self.output.wanted):
                if path in by_path and (stem in drawn or not self.output.wanted) and stamp_of(path) == (size, modified):
                    del by_path[path]
        pending, done = [], len(files) - len(by_path)
        unseen = set(self.unseen(by_path.values()))
        for path, found in by_path.items():
            file = None if found in unseen else self.record.last_at(path)
            if file and self._is_finished(file):
                done += file.frames
            else:
                pending.append(found)
        return pending, done

    def _has_pictures(self, stem: str) -> bool:
        return all(map(os.path.exists, self.output.pictures(stem, self.output.wanted)))

    def _finished_frames(self, file: File) -> int:
        """How many of its first frames need no more work."""
        if file.outdated or self.output.wanted & ~file.pictures:
            return 0
        return next(
            (count for count, stem in enumerate(frame_stems(file)) if not self._has_pictures(stem)), file.frames
        )

    def _is_finished(self, file: File) -> bool:
        return file.complete and self._finished_frames(file) == file.frames

    def _known(self, found: Found) -> dict[bytes, str | None]:
        """Digests that the file is likely to have if it was only touched, moved or copied, and their times."""
        last = self.record.last_at(os.fsencode(found.path))
        namesakes = "filename = ? AND size = ? LIMIT 500", filename_of(found), stamp_of(found.path)[0]
        files = [last] if last else self.record.find_all(*namesakes)
        return {file.digest: file.taken for file in files if file.digest and self._is_finished(file)}

    def _store(self, file: File, number: int, judged: Judged) -> None:
        stem = numbered(file.stem, number if file.series else None)
        for path, content in zip(self.output.pictures(stem, self.output.wanted), judged.pictures, strict=True):
            write_bytes(Path(path), content)
        self.record.save_result(file, number, judged.result)

    def _file(self, outcome: Outcome, live: bool) -> Filed | None:
        """None if the outcome has no result, and the record turns out to need one."""
        last = None if outcome.digest else self.record.last_at(os.fsencode(outcome.found.path))
        if last and last.frames:  # it is out of reach, as on a disk that is not mounted, and may well be unchanged
            return Filed("failed", last, error=outcome.error)
        match = self._filing.match(outcome)
        finished = match is not None and self._is_finished(match)
        if not (finished or outcome.judged or outcome.series or outcome.error):
            return None
        file = self._filing.place(outcome, match, live)
        kept = 0 if file.outdated else file.pictures
        if outcome.judged and not finished:
            file = file._replace(frames=1, complete=True, outdated=False, pictures=kept | self.output.wanted)
        if file != match or (outcome.judged and not finished):
            file = self.record.save(file)
        self.record.save_path(os.fsencode(outcome.found.path), outcome.stamp, file)
        if outcome.error:
            if not match:
                self.record.save_result(file, 0, Result(note=outcome.error))
            return Filed("failed", file, error=outcome.error)
        if finished:
            return Filed("done before", file, frames=file.frames)
        if outcome.judged:
            self._store(file, 0, outcome.judged)
        return Filed("segmented", file)

    def _add_series(self, outcome: Outcome, live: bool) -> Iterator[Filed]:
        """Goes on from the first frame that is not finished."""
        with self._locked():
            filed = self._file(outcome, live)
            assert filed
            file, start = filed.file, self._finished_frames(filed.file)
            if filed.status == "segmented":
                pictures = self.output.wanted | (file.pictures if file.complete and not file.outdated else 0)
                file = file._replace(series=True, frames=start, complete=False, outdated=False, pictures=pictures)
                self.record.save(file)
                self.record.drop_results(file, start)
        yield Filed("done before", file, frames=start)
        if file.complete:
            return
        errors: list[UserError] = []

        def frames() -> Iterator[Frame]:
            try:
                yield from islice(read_frames(Path(outcome.found.path)), start, None)
            except UserError as error:  # the frames before it are still being judged
                errors.append(error)

        @contextmanager
        def current() -> Iterator[File]:
            with self._locked():
                yield self.record.find("id = ?", file.id) or file  # another process may have renamed it

        done = start
        try:
            for batch in _batches(thread_map(lambda frame: judge(self.segmenter, frame, self.output.wanted), frames())):
                with current() as file:
                    for number, judged in enumerate(batch, done):
                        self._store(file, number, judged)
                    file = self.record.save(file._replace(frames=max(file.frames, done + len(batch))))
                yield Filed("segmented", file, done, len(batch))
                done += len(batch)
        except UserError as error:
            errors.append(error)
        note = error_note(errors[-1], outcome.found) if errors else ""
        with current() as file:
            file = self.record.save(file._replace(complete=not note))
            if note:
                self.record.save_result(file, file.frames, Result(note=note))
            self._filing.remove_shorter_version(file)
        if note:
            yield Filed("failed", file, file.frames, error=note)

    def add(
        self, files: Iterable[Found], live: bool = False, postpone: Callable[[Outcome], bool] = lambda _: False
    ) -> Iterator[Filed]:
        """A `live` frame with no time takes its file's. An outcome that `postpone` accepts leaves no trace."""
        is_empty = not self.record.find("id NOT NULL")
        jobs: Iterable[_Job] = ((found, {} if is_empty else self._known(found)) for found in files)
        segmenter, wanted, series = self.segmenter, self.output.wanted, []
        while jobs:
            outcomes = self.workers.map(lambda job: examine(segmenter, wanted, *job), jobs, ahead=32, batch=16)
            again: list[_Job] = []
            for batch in _batches(outcome for outcome in outcomes if not postpone(outcome)):
                series += [outcome for outcome in batch if outcome.series]
                with self._locked():
                    stills = [(outcome, self._file(outcome, live)) for outcome in batch if not outcome.series]
                again += [(outcome.found, {}) for outcome, filed in stills if not filed]
                yield from (filed for _, filed in stills if filed)
            jobs = again
        for outcome in series:
            yield from self._add_series(outcome, live)

    def remove_partial_pictures(self, files: Iterable[Found]) -> None:
        """Those that a killed run left where the pictures of these files go."""
        for parent in {printable(found.name).rpartition("/")[0] for found in files}:
            for kind in PICTURE_FOLDERS:
                remove_abandoned(self.output.folder / kind / parent)

    def publish(self, plot: bool = True) -> None:
        """Writes the table and the plot, under the lock so that an older state cannot replace a newer one."""
        with self.record.transaction():
            write_table(self.record, self.output.folder)
            if plot:
                write_plot(self.record, self.output.folder)


@contextmanager
def open_archive(segmenter: Segmenter, search: Search, output: Output, workers: Workers = THREADS) -> Iterator[Archive]:
    folder = output.folder
    check_folder(folder)
    pictures = [(folder / name).resolve() for name in PICTURE_FOLDERS]
    has_record = (folder / RECORD).exists()
    for place in pictures:
        holds_frames = not has_record and any(search.at(place))
        if holds_frames or any(root.is_relative_to(place) for root in search.roots):
            raise UserError(f"Some images are in {place}, where results go. Choose another -o.")
    try:
        refuse_existing((folder / name for name in (TABLE, PLOT, *PICTURE_FOLDERS)), output.overwrite or has_record)
    except UserError:
        if not (folder / RECORD).exists():  # unless another run has just begun
            raise
    with open_record(folder) as record:
        earlier = [segmenter.setting_digest(identity) for identity in segmenter.predecessors]
        with record.transaction():
            record.prepare(folder / RECORD)
            if not record.use_settings(segmenter.setting_digest(segmenter.identity), earlier, output.overwrite):
                raise UserError(
                    f"{folder} holds results of another model, method, circle, mask or camera. "
                    "Choose another output folder, or add --overwrite to replace them."
                )
        remove_abandoned(folder)
        yield Archive(segmenter, output, record, workers)
