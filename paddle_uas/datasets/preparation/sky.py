"""The unlabelled photos behind `ComposedSkies`: of the ground, and of skies over a landscape (CCSN)."""

import shutil
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps

from paddle_uas.errors import UserError

_SIDE = 384
_GROUND = {  # photos: every how many are taken, the pieces cut from each, and the share of the top that may be sky
    "urban-tree-detection-data/images/*.tif": (6, 1, 0.0),
    "odm_data_lewis/images/*.jpg": (1, 3, 0.55),
    "odm_data_garfield_msp/rgb/*.JPG": (1, 5, 0.0),
    "odm_data_seneca/images/*.jpg": (1, 1, 0.0),
}
_CCSN = "ground-based-cloud/data/CCSN_v2"


def _ground_photo(path: Path) -> np.ndarray:
    if path.suffix == ".tif":
        import tifffile

        return tifffile.imread(path)[..., :3]
    with Image.open(path) as image:
        image.draft(None, (1500, 1100))
        return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))


def _pieces(rng: np.random.Generator, photo: np.ndarray, count: int) -> Iterator[np.ndarray]:
    short = min(photo.shape[:2])
    for _ in range(count):
        side = min(short, max(_SIDE, round(short * rng.uniform(0.25, 1))))
        top, left = (rng.integers(length - side + 1) for length in photo.shape[:2])
        piece = photo[top : top + side, left : left + side]
        yield cv2.resize(piece, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA if side > _SIDE else cv2.INTER_CUBIC)


def prepare_sky_textures(clones: Path, data: Path) -> None:
    """Writes `sky/ground` and `sky/CCSN` under `data`, from the repositories in `clones`, each under its own name."""
    rng, folder = np.random.default_rng(0), data / "sky/ground"
    for pattern in (*_GROUND, f"{_CCSN}/*/*.jpg"):
        if not any(clones.glob(pattern)):
            raise UserError(f"There is no {pattern} in {clones}. Clone that repository there.")
    folder.mkdir(parents=True, exist_ok=True)
    for pattern, (step, count, sky_share) in _GROUND.items():
        for path in sorted(clones.glob(pattern))[::step]:
            photo = _ground_photo(path)
            for number, piece in enumerate(_pieces(rng, photo[round(sky_share * len(photo)) :], count)):
                Image.fromarray(piece).save(folder / f"{pattern.split('/')[0]}_{path.stem}_{number}.jpg", quality=95)
    shutil.copytree(clones / _CCSN, data / "sky/CCSN", dirs_exist_ok=True)
