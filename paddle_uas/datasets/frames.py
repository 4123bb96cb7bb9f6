"""Finds the rasters of a drone data set."""

from collections.abc import Sequence

from paddle_uas.datasets.base import data_path
from paddle_uas.drone.io.bands import Bands
from paddle_uas.drone.sources import Source, find_rasters
from paddle_uas.errors import UserError


def all_frames(dataset_root: str, skip: Sequence[str] = (), bands: Bands = None) -> list[Source]:
    """Each raster, raw capture or photo below `dataset_root` that `skip` does not name."""
    root = data_path(dataset_root)
    if not root.exists():
        raise UserError(
            f"There are no frames at {root}. Put reflectance rasters or raw captures in that folder, or name "
            "another with --opts train_dataset.dataset_root=FOLDER. "
            "github.com/aewindle110/DroneWQ has captures of water."
        )
    return [source for name, source in find_rasters(root, bands=bands).items() if name.name not in skip]


def without_previews(sources: list[Source]) -> list[Source]:
    """Photos that lie beside multispectral frames are their previews, or a second camera's view of them."""
    return [source for source in sources if not source.is_photo] or sources


def frame_files(dataset_root: str, bands: Bands = None) -> list[Source]:
    """Each raster or raw capture below `dataset_root`. Photos, if there is nothing else."""
    return without_previews(all_frames(dataset_root, bands=bands))
