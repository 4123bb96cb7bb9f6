"""`paddle-uas benchmark`"""

import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

_PARTS = ["segment", "frames", "correct", "train", "val"]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=_PARTS, default=_PARTS)
    parser.add_argument(
        "--size", type=float, default=1.0, help="scales the large inputs (default: 1, which needs 5 GB of disk)"
    )
    parser.add_argument("--mosaic", type=Path, help="a uint16 five-band mosaic to time, in place of a generated one")


def run(args: Namespace) -> None:
    import paddle_uas.engine  # noqa: F401 (it imports Paddle, or says how to install it)
    from paddle_uas.benchmark.suite import HEADER, Suite

    with tempfile.TemporaryDirectory() as folder:
        parts = Suite(Path(folder), args.size, args.mosaic).parts()
        print(HEADER, flush=True)
        for name in args.only:
            for row in parts[name]():
                print(row, flush=True)
