"""Times every feature beside its baseline. The same as `paddle-uas benchmark`."""

import sys

from paddle_uas.cli import main

if __name__ == "__main__":
    sys.exit(main(["benchmark", *sys.argv[1:]]))
