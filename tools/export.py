"""Writes Paddle Inference and ONNX models. The same as `paddle-uas export`."""

import sys

from paddle_uas.cli import main

if __name__ == "__main__":
    sys.exit(main(["export", *sys.argv[1:]]))
