"""`paddle-uas calibrate`"""

import logging
from argparse import ArgumentParser, Namespace
from pathlib import Path

from paddle_uas.cli import options


def add_calibration(parser: ArgumentParser) -> None:
    """The options of every command that takes raw captures."""
    parser.add_argument(
        "--panel",
        type=Path,
        action="append",
        metavar="CAPTURE",
        help="a band file or a folder of panel captures; may be repeated (default: those found on the card)",
    )
    parser.add_argument(
        "--panel-reflectance",
        metavar="VALUES",
        help="one fraction, or one a band in wavelength order, such as 0.49 (default: from the tags or the QR code)",
    )
    parser.add_argument(
        "--panel-area",
        metavar="LEFT,TOP,RIGHT,BOTTOM",
        help="for a panel with no QR code: its edges in the green band's file, in pixels",
    )
    parser.add_argument(
        "--light",
        choices=["auto", "sensor", "panel"],
        default="auto",
        help="default: the panel sets the scale and the light sensor follows the changes, or whichever there is",
    )


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "captures", nargs="+", type=Path, metavar="CAPTURES", help="a card's folders, or any band file of a capture"
    )
    parser.add_argument("-o", "--output", type=Path, required=True, help="the folder for the stacks")
    add_calibration(parser)
    parser.add_argument(
        "--relative", action="store_true", help="accept a Sequoia with no panel: reflectance up to an unknown factor"
    )
    options.add_scheduler(parser)
    options.add_overwrite(parser)


def run(args: Namespace) -> int:
    from paddle_uas.drone.captures.api import calibrate
    from paddle_uas.utils.parallel import claim_process

    claim_process()
    logging.getLogger("tifffile").disabled = True  # a damaged file is named once, in plain words
    keys = "panel", "panel_reflectance", "panel_area", "light", "relative", "scheduler", "overwrite"
    result = calibrate(args.captures, args.output, progress=True, **{key: getattr(args, key) for key in keys})
    counts = {
        "written": len(result.written),
        "already there": len(result.kept),
        "of a panel": len(result.flights.panel_captures),
        "of the sky": len(result.flights.sky_captures),
        "failed": len(result.faults),
    }
    print(f"{args.output}: " + ", ".join(f"{count} {name}" for name, count in counts.items() if count))
    return 0 if not result.faults else 1 if result.written or result.kept else 2
