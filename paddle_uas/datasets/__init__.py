"""Data sets and augmentations. Importing this registers them."""

from paddle_uas.datasets import (
    frame_pairs,
    pair_folder,
    simulated_pairs,
    simulated_scenes,
    sky_fisheye,
    sky_folder,
    sky_teacher,
    sky_transforms,
    swinyseg,
)

__all__ = [
    "frame_pairs",
    "pair_folder",
    "simulated_pairs",
    "simulated_scenes",
    "sky_fisheye",
    "sky_folder",
    "sky_teacher",
    "sky_transforms",
    "swinyseg",
]
