"""Cross-validates one or more configs. The same as `paddle-uas crossval`."""

import sys

from paddle_uas.cli import main

if __name__ == "__main__":
    sys.exit(main(["crossval", *sys.argv[1:]]))
