"""The `paddle-uas` command: arguments in, one call, exit status out."""

import argparse
import gc
import logging
import sys
from collections.abc import Sequence
from importlib import import_module

from paddle_uas.cli.process import configure_paddle
from paddle_uas.errors import explain

# Each is a module with add_arguments(parser) and run(args). Only the one that is called gets imported.
COMMANDS = {
    "segment": "find the clouds in sky-camera images",
    "camera": "learn a fixed sky camera's circle and obstructions",
    "correct": "remove cloud shadow and sun glint from drone imagery",
    "calibrate": "turn raw multispectral captures into aligned reflectance",
    "flight": "even out a flight's light from its overlap, remove glint, and map it",
    "measure": "map vegetation and water indices, and tabulate them at sites",
    "models": "list the shipped models",
    "train": "train a model from a config",
    "val": "score a checkpoint or an exported model",
    "export": "write Paddle Inference and ONNX models",
    "crossval": "cross-validate one or more configs",
    "compare": "tabulate and plot finished sky runs side by side",
    "patches": "cut training pairs from a five-band raster",
    "prepare": "build the training data of the default models",
    "doctor": "check this machine and install, and say what to mend",
    "demo": "train, export and predict on generated data",
    "geometry": "measure how well the bands and the captures of calibrate or flight line up",
    "benchmark": "time every feature beside its baseline",
}


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="paddle-uas", description="Clouds in sky images; shadow and glint in drone imagery."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        if argv and argv[0] == name:
            module = import_module(f"paddle_uas.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, argv=list(argv))
    return parser.parse_args(argv)


class _Console(logging.Handler):
    """Writes to standard error without breaking a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        write = sys.modules["tqdm"].tqdm.write if hasattr(sys.modules.get("tqdm"), "tqdm") else print
        write(record.getMessage(), file=sys.stderr)


def _was_interrupted(error: BaseException | None) -> bool:
    """Ctrl-C can land inside a library's own bookkeeping, which then fails as it unwinds."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _was_interrupted(error.__context__))


def main(argv: Sequence[str] | None = None) -> int:
    """0 on success, 1 if some inputs of several failed, 2 for a problem that the user can mend, 130 on Ctrl-C."""
    log = logging.getLogger("paddle_uas")
    log.handlers, log.propagate = [_Console()], False
    log.setLevel(logging.INFO)
    logging.getLogger("tifffile").disabled = True  # a damaged file gets a message of ours
    gc.set_threshold(50_000)  # the libraries' imports make many objects, and no garbage
    configure_paddle()
    try:
        args = _parse(sys.argv[1:] if argv is None else argv)
        return args.run(args) or 0
    except (Exception, KeyboardInterrupt) as error:
        if _was_interrupted(error):
            print("Interrupted. Finished files are kept.", file=sys.stderr)
            return 130
        if not (message := explain(error)):
            raise
        print(f"error: {message}", file=sys.stderr)
        return 2
    finally:
        if argv is None:  # the process ends next, and Python would first search every object for cycles
            gc.freeze()
