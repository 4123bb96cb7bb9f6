"""`paddle-uas correct`"""

import logging
import os
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import fields
from pathlib import Path
from typing import Any

from paddle_uas.cli import options
from paddle_uas.errors import UserError
from paddle_uas.utils.memory import require_memory

log = logging.getLogger(__name__)
_LIBRARIES, _LIBRARY_ADDRESSES = 180 << 20, 450 << 20  # bytes in memory, and further bytes that they map


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "rasters", nargs="+", type=Path, metavar="RASTER", help="rasters, photos, band files, raw captures or folders"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="a .tif file (or a photo's type), or a folder")
    parser.add_argument("--model", help="a shipped model's name or an export's folder (default: corrector)")
    parser.add_argument("--method", choices=["network", "hedley", "mean-scale"], default="network")
    parser.add_argument("--only", choices=["shadow", "glint"], help="correct just this")
    options.add_raster(parser)
    parser.add_argument("--shadow", metavar="FILE", help="polygons or a mask raster of where the shade is")
    parser.add_argument(
        "--no-fill", action="store_true", help="write nodata, not estimates, where glint hides the water"
    )
    parser.add_argument("--layers", action="store_true", help="also write the water mask and the gain as rasters")
    parser.add_argument("--panel", type=Path, metavar="CAPTURE", help="for raw captures: one of a reflectance panel")
    options.add_runtime(parser)
    options.add_scheduler(parser)
    options.add_overwrite(parser)


def _report(destination: Path, summary: dict[str, Any]) -> None:
    pixels = {name.replace("_", " "): count for name, count in summary["pixels"].items() if name != "nodata"}
    if summary["no_fill"]:
        pixels["left as nodata"] = pixels.pop("filled")
    shares = [f"{count / sum(pixels.values()):.1%} {name}" for name, count in pixels.items() if any(pixels.values())]
    print(f"{destination}: {', '.join(shares) or 'every pixel is nodata'}", flush=True)
    for note in summary["notes"]:
        log.warning(f"{destination}: {note}")


def run(args: Namespace) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # the tiles have the cores, and its threads are slow to start
    if "onnxruntime" not in sys.modules:  # a library that runs out of memory while it loads ends the process
        require_memory(_LIBRARIES, "the libraries", _LIBRARY_ADDRESSES)

    from paddle_uas.drone.api import correct
    from paddle_uas.drone.batch import correct_folder, is_folder
    from paddle_uas.drone.settings import Settings
    from paddle_uas.utils.parallel import claim_process

    claim_process(largest_kept=16 << 20)  # more than a tile, and less than a large raster's overview
    settings = {field.name: getattr(args, field.name) for field in fields(Settings)}
    if not is_folder(args.output):
        corrected = correct(args.rasters, args.output, progress=True, scheduler=args.scheduler, **settings)
        _report(args.output, corrected.summary)
        return 0
    done = failed = 0
    results = correct_folder(args.rasters, args.output, Settings(**settings), progress=True, scheduler=args.scheduler)
    for destination, result in results:
        if isinstance(result, UserError):
            log.error(f"error: {result}")
            failed += 1
        else:
            _report(destination, result)
            done += 1
    return 0 if not failed else 1 if done else 2
