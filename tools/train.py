"""Trains a model from a config. The same as `paddle-uas train`."""

import sys

from paddle_uas.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
