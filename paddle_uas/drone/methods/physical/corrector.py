"""The default corrector: divides by the light, then takes the glint off the water, and leaves the rest alone."""

import numpy as np

from paddle_uas.drone.fields import fill, grow
from paddle_uas.drone.io.bands import GREEN, find_bands
from paddle_uas.drone.io.box import Box
from paddle_uas.drone.methods.physical import features
from paddle_uas.drone.methods.physical.band_map import BandMap
from paddle_uas.drone.methods.physical.glint import GlintRemover
from paddle_uas.drone.methods.physical.light import log_gain
from paddle_uas.drone.methods.physical.thresholds import Thresholds
from paddle_uas.drone.methods.physical.water_colour import expected_water
from paddle_uas.drone.tiling.corrector import Correction, Plan, Quality, Request
from paddle_uas.drone.tiling.overview import DARKEST, Overview
from paddle_uas.drone.tiling.tiles import Tile
from paddle_uas.runtime import Graph, Model

_LEAST_GAIN = 1.005
_SHORE = 2  # cells: how far out the light graph's edge of the water may be
_NO_NIR = (
    "Without a NIR band, glint cannot be told from bright ground, so it was left. Add --water FILE or --water all."
)


def _taking_its_channels(model: Model, name: str) -> Graph:
    graph, channels = model.graphs[name], model.manifest.graphs[name].input_shape[0]
    return lambda batch: graph(batch[:, :channels])


def _calm_shore(wet: np.ndarray, calm: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The cells along the edge of open water that is `calm`. A ditch has no open water, and so none of these."""
    near_land = grow(valid & ~wet, _SHORE)
    offshore = wet & ~grow(near_land, 1)
    return near_land & grow(offshore, 4 * _SHORE) & ~grow(offshore & ~calm, 3 * _SHORE)


class _Scene:
    """What the overview says of one raster, and the correction of its tiles."""

    def __init__(self, model: Model, thresholds: Thresholds, overview: Overview, request: Request) -> None:
        self.overview, self.request = overview, request
        graphs = {name: _taking_its_channels(model, name) for name in model.graphs}
        bands = BandMap.between(overview.bands, model.manifest.bands, model.manifest.optional_bands or ())
        self.green = bands.nearest(GREEN)
        mean, floor, valid = overview.mean, overview.floor, overview.valid
        scene = features.read_cells(graphs["light"], features.light_input(mean, floor, valid, bands))

        # No reflectance is under zero. Where the values are, the light scales them about a zero that is as low.
        self.zero = -features.dark_offset(mean, valid, DARKEST)
        if self.zero.any():
            mean, floor = mean - self.zero, floor - self.zero
        outline = request.shade.cells if request.shade else None
        self.log_gain = log_gain(scene, mean, floor, valid, bands.wavelengths, thresholds, outline)
        self.shaded = self.log_gain.any(0)
        if self.shaded.any():
            self.log_gain = fill(self.log_gain, valid)  # or interpolation would leave a rim at the edge of the data
            self.gains = np.exp(self.log_gain)
            mean, floor = mean * self.gains, floor * self.gains

        self.water = request.water.cells.astype(np.float32) if request.water else scene[features.WATER] * valid
        wet = (self.water > thresholds.water) & valid & request.glint
        self.near_water = grow(wet, _SHORE)[None].astype(np.float32)
        if wet.any():
            offset = features.dark_offset(floor, wet)
            mean, floor = features.log(mean + offset), features.log(floor + offset)
            expected = expected_water(graphs.get("water"), mean, floor, scene[features.CALM], wet, bands)
            water = fill(self.water[None], valid)
            shore = np.zeros_like(wet) if request.water else _calm_shore(wet, scene[features.CALM] > 0.5, valid)
            self.remove_glint = GlintRemover(
                graphs["glint"], thresholds, bands, overview, expected, offset, water, shore[None].astype(np.float32)
            )

    def _on_water(self, box: Box) -> np.ndarray:
        outline = self.request.water
        return outline.pixels(box) if outline else self.overview.enlarge(self.near_water, box)[0] > 0.5

    def __call__(self, tile: Tile) -> Correction | None:
        cells = self.overview.cells_of(tile.box).grown(1, self.shaded.shape).slices
        shaded, wet = self.shaded[cells].any(), self.near_water[0][cells].any()
        if not (wet or (shaded and self.request.shadow)):
            return None
        image, quality = tile.image, np.zeros(tile.valid.shape, np.uint8)
        if self.zero.any():
            image -= self.zero
        if shaded:
            gains = self.overview.enlarge(self.gains, tile.box)
            image *= gains
            if self.request.shadow:
                quality = (gains[self.green] > _LEAST_GAIN).view(np.uint8) * np.uint8(Quality.SHADOW_LIFTED)
        if wet:
            allowed, core = np.zeros_like(tile.valid), tile.core.within(tile.box).slices
            allowed[core] = tile.valid[core] & self._on_water(tile.core)
            self.remove_glint(image, tile.valid, allowed, tile.box, quality)
        if shaded and not self.request.shadow:
            image /= gains
        if self.zero.any():
            image += self.zero
        return (image, quality) if quality.any() else None


class PhysicalCorrector:
    margin = 16

    def __init__(self, model: Model) -> None:
        self.model = model
        self.thresholds = Thresholds.of(model.manifest.thresholds)

    def plan(self, overview: Overview, request: Request) -> Plan:
        blind = request.glint and not request.water and find_bands(overview.bands, ["nir"]) == [None]
        scene = _Scene(self.model, self.thresholds, overview, request._replace(glint=request.glint and not blind))
        return Plan(scene, scene.water, scene.log_gain, [_NO_NIR] if blind else [])
