"""`paddle-uas flight`"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_uas.cli import options
from paddle_uas.cli.calibrate import add_calibration


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("images", nargs="+", type=Path, metavar="CAPTURES_OR_PHOTOS", help="folders or files")
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder for the results")
    parser.add_argument("--mosaic", action="store_true", help="also merge the captures into mosaic.tif")
    parser.add_argument(
        "--elevation",
        type=float,
        metavar="METRES",
        help="of the surface, as the camera's GPS gives altitude (default: from the take-off point or the panel)",
    )
    parser.add_argument(
        "--heading-offset",
        type=float,
        metavar="DEGREES",
        help="clockwise from the tagged heading to the image's top (default: from the overlap or the glint)",
    )
    parser.add_argument(
        "--always-even", action="store_true", help="even out exposure and vignetting even if the light was even"
    )
    parser.add_argument("--keep-glint", action="store_true", help="mend only the light")
    parser.add_argument("--water", choices=["all"], help="take every pixel for water")
    parser.add_argument("--model", help="a shipped model's name or an export's folder (default: corrector)")
    add_calibration(parser)
    parser.add_argument("--relative", action="store_true", help="accept a Sequoia with no panel, as `calibrate` does")
    options.add_runtime(parser)
    options.add_scheduler(parser)
    options.add_overwrite(parser)


def run(args: Namespace) -> int:
    import inspect

    from paddle_uas.drone.flight.api import flight
    from paddle_uas.drone.flight.job import REPORT_FILES
    from paddle_uas.utils.parallel import claim_process

    claim_process(largest_kept=16 << 20)
    keywords = {name: value for name, value in vars(args).items() if name in inspect.signature(flight).parameters}
    summary = flight(progress=True, **keywords).summary
    methods = ", ".join(f"{count} by {method}" for method, count in summary["methods"].items())
    print(f"{args.output}: {summary['written']} written, {summary['failed']} failed. Light: {methods}.")
    if summary["mosaic"]:
        print(f"Mosaic: {args.output / summary['mosaic']}")
    print(f"Report: {args.output / REPORT_FILES[0]} and {REPORT_FILES[2].name}")
    return 1 if summary["failed"] else 0
