"""Losses. Each is called with an output, its target and a weight for each pixel. Importing this registers them."""

from paddle_uas.losses import mask, pixels

__all__ = ["mask", "pixels"]
