"""PaddleSeg has registries for models and backbones; heads get one here."""

from collections.abc import Callable
from typing import Any

from paddleseg.cvlibs.manager import ComponentManager

HEADS = ComponentManager("heads")

Head = Callable[[Any], Any]
"""A head as a network receives it: configured, and waiting for its first argument, `in_channels`."""
