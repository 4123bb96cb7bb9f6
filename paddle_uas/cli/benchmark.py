"""`paddle-uas benchmark`"""

import compileall
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_uas.benchmark import parts
from paddle_uas.benchmark.bench import Bench
from paddle_uas.benchmark.timing import HEADER
from paddle_uas.runtime.paddle_setup import import_paddle


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--only", nargs="+", choices=parts.names(), default=parts.names())
    parser.add_argument(
        "--size", type=float, default=1.0, help="scales the large inputs (default: 1, which needs 5 GB of disk)"
    )
    parser.add_argument("--mosaic", type=Path, help="a uint16 five-band mosaic to time, in place of a generated one")


def run(args: Namespace) -> None:
    import_paddle()  # the baselines need it
    compileall.compile_dir(Path(__file__).parents[1], quiet=2)  # as an install does
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), args.size, args.mosaic)
        print(HEADER, flush=True)
        for name in args.only:
            for row in parts.rows(name, bench):
                print(row, flush=True)
