"""`paddle-uas prepare`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_uas.cli import process

_MODELS = ["corrector", "skynet"]


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("clones", type=Path, help="the folder that holds a clone of each source repository")
    parser.add_argument("-o", "--output", type=Path, help="the data folder (default: $PADDLE_UAS_DATA, or data)")
    parser.add_argument("--only", choices=_MODELS, help="prepare just this model's data")


def run(args: Namespace) -> None:
    process.start_engine()
    from paddle_uas.datasets.base import data_path
    from paddle_uas.datasets.preparation.corrector import prepare_corrector_data
    from paddle_uas.datasets.preparation.sky import prepare_sky_textures

    data = args.output or data_path("data")
    if args.only != "skynet":
        prepare_corrector_data(args.clones, data / "uas" / "corrector")
    if args.only != "corrector":
        prepare_sky_textures(args.clones, data)
    print(f"The training data is in {data}")
