"""`paddle-uas segment`"""

import os
import signal
import sys
import warnings
from argparse import ArgumentParser, Namespace
from contextlib import ExitStack, closing
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

from paddle_uas.cli import options
from paddle_uas.errors import UserError

if TYPE_CHECKING:
    from paddle_uas.sky.api import Segmenter


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "images", nargs="+", type=Path, metavar="FRAMES", help="images, videos, or folders to search recursively"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="DIR", help="for masks/ and cloud_cover.csv; optional for one file"
    )
    parser.add_argument("--model", help="a shipped model's name or an export's folder (default: skynet)")
    parser.add_argument(
        "--method", choices=["network", "ratio"], default="network", help="ratio: cloud where red/blue > 0.77"
    )
    parser.add_argument("--camera", type=Path, metavar="FILE", help="a fixed camera, as `paddle-uas camera` learnt it")
    parser.add_argument(
        "--circle", default="auto", metavar="X,Y,RADIUS", help="the fisheye circle in pixels, or none (default: auto)"
    )
    parser.add_argument("--mask", type=Path, help="an image that is white on open sky and black on obstructions")
    parser.add_argument("--no-masks", dest="masks", action="store_false", help="write only the table")
    parser.add_argument("--overlays", action="store_true", help="also draw the clouds on each frame")
    parser.add_argument(
        "--watch", action="store_true", help="keep running, and print a line of JSON for each new frame"
    )
    parser.add_argument(
        "--stale",
        type=float,
        metavar="SECONDS",
        help="with --watch, report the camera as stopped after this long (default: 300, or 3 of its intervals)",
    )
    options.add_runtime(parser)
    options.add_scheduler(parser)
    options.add_overwrite(parser)


def quiet_decoders() -> None:
    """A damaged or oversized file gets one message, ours."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    warnings.filterwarnings("ignore", module=r"(PIL|astropy)\.")


def _print_covers(segmenter: "Segmenter", path: Path) -> None:
    from paddle_uas.sky.archive.run import segment_file
    from paddle_uas.sky.archive.table import json_line

    for image, result in segment_file(segmenter, path):
        print(json_line(image, result))


def _watch(segmenter: "Segmenter", args: Namespace) -> None:
    from tempfile import TemporaryDirectory

    from paddle_uas.sky.archive.output import Output
    from paddle_uas.sky.archive.watch import watch

    stop = Event()
    with ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, lambda *_: stop.set()))
        if args.output:
            output = Output(args.output, args.masks, args.overlays, args.overwrite)
        else:
            output = Output(Path(stack.enter_context(TemporaryDirectory())), masks=False)
        for line in stack.enter_context(closing(watch(segmenter, args.images, output, stop, args.stale))):
            print(line, flush=True)


def _fill_folder(segmenter: "Segmenter", args: Namespace) -> int:
    from paddle_uas.sky.archive.output import TABLE, Output
    from paddle_uas.sky.archive.run import segment_archive
    from paddle_uas.sky.archive.table import json_line

    output = Output(args.output, args.masks, args.overlays, args.overwrite)
    tally = segment_archive(segmenter, args.images, output, args.scheduler)
    failed = tally.counts["failed"]
    if tally.still and failed:
        raise UserError(tally.still.note)
    if tally.still:
        print(json_line(str(args.images[0]), tally.still))
    else:
        counts = ", ".join(f"{tally.counts[status]} {status}" for status in ("segmented", "done before", "failed"))
        print(f"{counts}. See {args.output / TABLE}", file=sys.stderr)
    return 0 if not failed else 2 if failed == tally.counts.total() else 1


def run(args: Namespace) -> int:
    alone = len(args.images) == 1 and not args.images[0].is_dir()
    if args.output is None and (args.overlays or not (alone or args.watch)):
        raise UserError("Give an output folder with -o. Only one file's cover can go to standard output alone.")
    if args.stale is not None and not (args.watch and args.stale > 0):
        raise UserError("--stale goes with --watch, and takes a number of seconds above 0.")
    if args.scheduler is not None and (args.watch or args.output is None):
        raise UserError("--scheduler is for an archive: give -o, and no --watch.")
    quiet_decoders()
    from paddle_uas.sky.api import make_segmenter
    from paddle_uas.utils.parallel import claim_process

    claim_process()
    segmenter = make_segmenter(args.model, args.method, args.circle, args.mask, args.runtime, args.camera)
    if args.watch:
        _watch(segmenter, args)
    elif args.output is None:
        _print_covers(segmenter, args.images[0])
    else:
        return _fill_folder(segmenter, args)
    return 0
