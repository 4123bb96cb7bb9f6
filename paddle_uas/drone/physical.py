"""The default corrector: divides by the light, then takes the glint off the water, and leaves the rest alone."""

import numpy as np

from paddle_uas.drone import features
from paddle_uas.drone.bands import BANDS, GREEN, NIR
from paddle_uas.drone.corrector import Correction, Quality, Request, TileCorrector
from paddle_uas.drone.fields import fill, grow, pad_to
from paddle_uas.drone.light import log_gains, read_scene
from paddle_uas.drone.overview import Overview
from paddle_uas.drone.tiles import Tile
from paddle_uas.runtime import Model

_SUSPECT = 1.5  # a tile goes through the glint graph if any of its water is this many times as bright as expected


class _Plan:
    def __init__(self, model: Model, overview: Overview, request: Request) -> None:
        self.overview, self.request, self.graph = overview, request, model.graphs["glint"]
        scene = read_scene(model.graphs["light"], overview)
        lift = log_gains(scene, overview)
        self.shaded = lift.any(0)
        self.gains = np.exp(
            fill(lift, overview.valid)
        )  # carried on past the edge of the data, or that edge would get a dark rim
        self.water = (
            request.water.cells.astype(np.float32) if request.water else scene[features.WATER]
        ) * overview.valid
        self.water = fill(self.water[None], overview.valid)
        self.near_water = grow((self.water[0] > 0.5) & overview.valid, 2)
        trust = np.clip(2 * scene[features.CALM] - 1, 0, 1) ** 2 * (self.water[0] > 0.5) * overview.valid
        if not trust.any():  # glint everywhere: the darkest of it is the best there is
            trust = (self.water[0] > 0.5) & overview.valid
            trust = (
                trust & (overview.floor[NIR] <= np.quantile(overview.floor[NIR][trust], 0.1)) if trust.any() else trust
            )
        self.expected = fill(features.log(overview.floor) + lift, 0.3 * trust.astype(np.float32))

    def _deglint(self, tile: Tile, quality: np.ndarray) -> None:
        enlarge, box, image = self.overview.enlarge, tile.box, tile.image
        expected, water = enlarge(self.expected, box), enlarge(self.water, box)[0]
        allowed = tile.valid & (
            self.request.water.pixels(box)
            if self.request.water
            else enlarge(self.near_water[None].astype(np.float32), box)[0] > 0.5
        )
        pixels = features.glint_input(image, tile.valid, expected, water)
        if not (allowed & (np.maximum(pixels[GREEN], pixels[NIR]) > np.log(_SUSPECT))).any():
            return
        answer = self.graph(pad_to(pixels, features.SIZE_STEP)[None])[0, :, : box.height, : box.width]
        glint = allowed & (answer[features.GLINT] > 0.5)
        expected = np.exp(answer[: len(BANDS)] + expected)
        np.copyto(image, expected, where=glint)
        np.copyto(
            quality,
            np.where(answer[features.RETAINED] < 0.5, np.uint8(Quality.FILLED), np.uint8(Quality.GLINT_REMOVED)),
            where=glint,
        )

    def __call__(self, tile: Tile) -> Correction | None:
        cells = self.overview.cells_of(tile.box).grown(1, self.shaded.shape).slices
        shaded, wet = self.shaded[cells].any(), self.request.glint and self.near_water[cells].any()
        if not (wet or (shaded and self.request.shadow)):
            return None
        image, quality = tile.image, np.zeros(tile.valid.shape, np.uint8)
        if shaded:
            gains = self.overview.enlarge(self.gains, tile.box)
            image *= gains
            if self.request.shadow:
                quality = (gains[GREEN] > 1.005).view(np.uint8) * np.uint8(Quality.SHADOW_LIFTED)
        if wet:
            self._deglint(tile, quality)
        if shaded and not self.request.shadow:
            image /= gains
        return (image, quality) if quality.any() else None


class PhysicalCorrector:
    margin = 32

    def __init__(self, model: Model) -> None:
        self.model = model

    def plan(self, overview: Overview, request: Request) -> TileCorrector:
        return _Plan(self.model, overview, request)
