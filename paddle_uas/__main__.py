"""`python -m paddle_uas` is the `paddle-uas` command."""

from paddle_uas.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
