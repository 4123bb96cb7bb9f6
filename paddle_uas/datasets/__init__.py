"""Data sets and augmentations. Importing this registers them."""

from paddle_uas.datasets import sky_folder, sky_transforms, swinyseg

__all__ = ["sky_folder", "sky_transforms", "swinyseg"]
