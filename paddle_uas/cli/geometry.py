"""`paddle-uas geometry`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_uas.errors import UserError


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="DIR", help="the output of calibrate or flight")


def run(args: Namespace) -> None:
    import numpy as np

    from paddle_uas.benchmark.geometry import measure_geometry
    from paddle_uas.drone.flight.capture_run import MOSAIC
    from paddle_uas.drone.io.discovery import QUALITY

    paths = [
        path for path in sorted(args.folder.glob("*.tif")) if path.stem != MOSAIC and not path.name.endswith(QUALITY)
    ]
    if not paths:
        raise UserError(f"{args.folder} holds no stacks. Give the output folder of calibrate or flight.")
    names = "Between bands, in pixels", "Between captures, in metres"
    for name, distances in zip(names, measure_geometry(paths), strict=True):
        if distances:
            median, high = np.quantile(distances, (0.5, 0.95))
            print(f"{name}: median {median:.2f}, 95th percentile {high:.2f}, of {len(distances)}")
        else:
            print(f"{name}: nothing to measure on")
