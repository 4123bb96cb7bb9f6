"""Scores a checkpoint or an exported model. The same as `paddle-uas val`."""

import sys

from paddle_uas.cli import main

if __name__ == "__main__":
    sys.exit(main(["val", *sys.argv[1:]]))
