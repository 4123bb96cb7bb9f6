"""`paddle-uas models`"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    """It takes none."""


def run(args: Namespace) -> None:
    from paddle_uas.runtime.zoo import card, shipped

    for name, folder in shipped().items():
        print(name)
        for key, text in (card(folder) | {"card": str(folder / "README.md")}).items():
            print(f"  {key + ':':9}{text}")
