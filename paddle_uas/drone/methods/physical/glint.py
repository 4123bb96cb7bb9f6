"""Takes the glint off the water of one tile."""

from dataclasses import dataclass

import cv2
import numpy as np

from paddle_uas.drone.fields import grow, pad_to, resize
from paddle_uas.drone.io.bands import BANDS, NIR
from paddle_uas.drone.io.box import Box
from paddle_uas.drone.methods.physical import features
from paddle_uas.drone.methods.physical.band_map import BandMap, mix
from paddle_uas.drone.methods.physical.thresholds import Thresholds
from paddle_uas.drone.tiling.corrector import Quality
from paddle_uas.drone.tiling.overview import Overview
from paddle_uas.runtime import Graph


def _covering(marked: np.ndarray) -> list[Box]:
    """Boxes round the groups of a mask's places, with one more place each way; or one, if that is hardly larger."""
    wanted = grow(marked, 1).view(np.uint8)
    groups = cv2.connectedComponentsWithStats(wanted)[2][1:, :4]
    whole = cv2.boundingRect(wanted)
    if (groups[:, 2] * groups[:, 3]).sum() > 0.8 * whole[2] * whole[3]:
        groups = np.array([whole])
    return [Box(top, left, height, width) for left, top, width, height in groups.tolist()]


@dataclass(frozen=True)
class GlintRemover:
    """`log_expected` (bands x cells) is the calm water's colour with the dark `offset` (bands x 1 x 1) added.

    `water` (1 x cells) is the probability of water, and `shore` is 1 along the edge of calm, open water.
    """

    graph: Graph
    thresholds: Thresholds
    bands: BandMap
    overview: Overview
    log_expected: np.ndarray
    offset: np.ndarray
    water: np.ndarray
    shore: np.ndarray

    def _bright_parts(self, image: np.ndarray, allowed: np.ndarray, box: Box) -> list[Box]:
        """Within `box`, what is worth the graph's time. Water is darkest, and glint plainest, in the longest band.

        Land is bright there too, so a `shore` does not count.
        """
        band, step = self.bands.nearest(NIR), features.SIZE_STEP
        allowed = allowed & (self.overview.enlarge(self.shore, box)[0] < 0.5)
        expected = np.exp(self.overview.enlarge(self.log_expected[band, None], box)[0])
        contrast = (image[band] + self.offset[band]) / expected
        excess = pad_to((contrast - 1) * (allowed & (contrast > self.thresholds.glint_contrast)), step)
        energy = resize(np.square(excess)[None], tuple(size // step for size in excess.shape))[0] * step**2
        parts = (Box(*(step * value for value in part)) for part in _covering(energy > self.thresholds.glint_energy))
        return [part.grown(0, (box.height, box.width)) for part in parts]

    def __call__(
        self, image: np.ndarray, valid: np.ndarray, allowed: np.ndarray, box: Box, quality: np.ndarray
    ) -> None:
        """Changes `image` (bands x pixels, in full daylight) and `quality`, both over `box`, where `allowed`."""
        for part in self._bright_parts(image, allowed, box):
            arrays = (array[..., part.slices[0], part.slices[1]] for array in (image, valid, allowed, quality))
            self._remove(part._replace(top=box.top + part.top, left=box.left + part.left), *arrays)

    def _remove(self, box: Box, image: np.ndarray, valid: np.ndarray, allowed: np.ndarray, quality: np.ndarray) -> None:
        expected, (water,) = (self.overview.enlarge(cells, box) for cells in (self.log_expected, self.water))
        offset = self.offset if self.offset.any() else None
        pixels = features.glint_input(image if offset is None else image + offset, valid, expected, water, self.bands)
        answer = self.graph(pad_to(pixels, features.SIZE_STEP)[None])[0, :, : box.height, : box.width]
        probability, contrast = answer[features.GLINT], answer[: len(BANDS)]
        glint = allowed & (probability > self.thresholds.glint)
        if not glint.any():
            return
        removed = pixels[: len(BANDS)].sum(0) - contrast.sum(0)
        filled = (removed > len(BANDS) * features.WEAK).view(np.uint8)
        np.maximum(quality, (filled + np.uint8(Quality.GLINT_REMOVED)) * glint, out=quality)
        clean = np.exp(mix(self.bands.from_model, contrast) + expected)
        np.copyto(image, clean if offset is None else clean - offset, where=glint)
