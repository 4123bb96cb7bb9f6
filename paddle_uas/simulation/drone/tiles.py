"""Water with glint, shores and objects, in pixels: what the glint network learns from."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from paddle_uas.drone.fields import blur, each_band, resize
from paddle_uas.drone.io.bands import BANDS
from paddle_uas.drone.methods.physical.band_map import mix
from paddle_uas.drone.methods.physical.features import RIPPLE, dark_offset, glint_input, log
from paddle_uas.simulation.drone.glint import burnt_out, whitecaps
from paddle_uas.simulation.drone.ground import Piece
from paddle_uas.simulation.drone.land import Lands
from paddle_uas.simulation.drone.objects import add_objects
from paddle_uas.simulation.drone.sensors import Sensor
from paddle_uas.simulation.drone.shadows import BLUENESS
from paddle_uas.simulation.drone.shapes import across, data_area
from paddle_uas.simulation.drone.water import Waters, column, misalign, synthetic_glint
from paddle_uas.simulation.drone.water_bodies import WaterBodies
from paddle_uas.simulation.drone.waves import mirrored
from paddle_uas.simulation.noise import fractal, log_uniform

_NOTICEABLE = 0.06  # glint below this share of the true reflectance does less harm than replacing the pixel
_NEIGHBOURHOOD, _HARMLESS = 25, 0.08  # a width in pixels, and a root mean square relative error over it


@dataclass(frozen=True)
class WaterScene:
    """Linear values in the sensor's own bands. `truth` is `image` without glint; `bare` lacks the objects too,
    and `water` the land as well. `wet` and `covered` (by objects) are each pixel's share, 0 to 1.
    The water is `patchy` if a bed or a shore shows. `noise` is the sensor's in each band, and is in the first two.
    """

    image: np.ndarray
    truth: np.ndarray
    bare: np.ndarray
    water: np.ndarray
    wet: np.ndarray
    covered: np.ndarray
    patchy: bool
    noise: np.ndarray


class TileScenes:
    """Tiles of `side` x `side` pixels of 2 to 60 cm, in any band set that lacks only `optional` bands."""

    def __init__(
        self, pieces: Sequence[Piece], lands: Lands, bodies: WaterBodies, side: int, optional: Sequence[str]
    ) -> None:
        self.lands, self.bodies, self.side, self.optional = lands, bodies, side, optional
        self.waters = Waters(pieces, side * 3 // 2, favour_dense=True)

    def _glint(self, rng: np.random.Generator, zoom: float) -> np.ndarray:
        side = self.side
        source = max(round(side / zoom), 8)
        if rng.random() < 0.12:
            glint = resize(synthetic_glint(rng, (source, source)), (side, side))
        else:
            glint = self.waters.glint(rng, source, side, rng.uniform(0.22, 0.42))
            glint = glint * column(log_uniform(rng, 0.35, 1.6) * np.exp(rng.normal(0, 0.1, len(BANDS))))
        if zoom > 2:
            glint = each_band(lambda band: blur(band, 0.3 * zoom), glint)
        if rng.random() < 0.15:  # a wind that breaks crests also roughens the water
            return glint * rng.uniform(0.2, 1) + whitecaps(rng, (side, side))
        if rng.random() < 0.2:
            glint = misalign(rng, glint, 1.2 * zoom)
        return burnt_out(rng, glint) if rng.random() < 0.2 else glint

    def _shore(self, rng: np.random.Generator, shallow: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The water without its surface, each pixel's share of it, and the land, if there is any."""
        side, kind = self.side, rng.random()
        size = side * log_uniform(rng, 0.8, 6)
        if kind > 0.18:
            return self.bodies(rng, side, size, float(shallow)), np.ones((side, side), np.float32), None
        wobble = fractal(rng, (side, side), side * rng.uniform(0.2, 1)) * rng.uniform(0, 10) * rng.integers(2)
        offshore, beach = across(rng, side) + wobble, rng.random() < 0.5
        land = np.exp((self.lands.sand(rng, offshore, False) if beach else self.lands(rng, side, False))[0])
        body = self.bodies(rng, side, 3 * size, float(shallow), (offshore, land) if beach else None)
        return body, np.clip(offshore / log_uniform(rng, 2, 16) + 0.5, 0, 1) * (kind > 0.02), land

    def _surface(self, rng: np.random.Generator, body: np.ndarray, zoom: float, sky: np.ndarray | None) -> np.ndarray:
        """The water under real ripples, and with the `sky` that its waves mirror, or else at times a sheen."""
        side = self.side
        source, darkest = max(round(side / min(zoom, 3)), 8), body[:, ::8, ::8].mean(axis=(1, 2))
        water = body * np.exp(self.waters.ripple(rng, source, side)[0] * log_uniform(rng, 0.45, 1.8))
        if sky is not None:
            water += sky * column(darkest[:3].min() * log_uniform(rng, 0.08, 0.9) * np.exp(rng.random() * BLUENESS))
        elif rng.random() < 0.25:
            water += self.waters.sheen(rng, source, side) * float(darkest.min() * rng.uniform(0.1, 0.5))
        return water

    def scene(self, rng: np.random.Generator, sensor: Sensor, has_glint: bool, objects: int) -> WaterScene:
        side, shallow = self.side, rng.random() < (0.65 if sensor.photo else 0.12)
        zoom = 1.0 if rng.random() < 0.5 else log_uniform(rng, 0.5, 2.6)
        waves = None
        if rng.random() < (0.7 if sensor.photo else 0.12):
            zoom = log_uniform(rng, 1, 4)
            waves = mirrored(rng, side, 4.2 * zoom)
        body, wet, land = self._shore(rng, shallow)
        water = self._surface(rng, body, zoom, waves and waves.sky)
        exposure = sensor.exposure(rng, water)
        bare = water if land is None else water + (1 - wet) * (land - water)
        truth, covered, sunlit = add_objects(rng, bare, objects, has_glint, min(zoom, 2.5) ** 0.8)
        image = truth
        if has_glint:
            tint = column(np.exp(rng.normal(0, 0.08, len(BANDS))))
            if sensor.photo:  # one lens: flashes are white, and the brighter ones clip
                flashes = waves.sun if waves else self._glint(rng, zoom)[1:3].mean(0)
                glint = flashes * (tint * log_uniform(rng, 0.9, 6) / max(float(flashes.max()), 0.1) / exposure)
            elif waves:
                glint = np.minimum(misalign(rng, waves.sun * tint, 1) * rng.uniform(1, 3), 1) * log_uniform(rng, 0.2, 1)
            else:
                glint = self._glint(rng, zoom)
            image = truth + glint * (sunlit * np.minimum(2 * wet, 1) * wet)
            if objects and not sensor.photo and glint.mean() > 0.05:  # a white deck saturates as the glint does
                ceiling = column(np.maximum(glint[:, ::4, ::4].max((1, 2)), 0.15))
                truth, image = (np.where(covered > 0.5, np.minimum(x, ceiling), x) for x in (truth, image))
        noise = water[:, ::8, ::8].mean((1, 2)).min() * rng.uniform(0, 0.12) * (rng.random() < 0.6)
        noise = column(noise * np.exp(rng.normal(0, 0.2, len(BANDS))))
        source = round(side / np.clip(zoom * rng.uniform(0.7, 1.3), 1, 2.5))  # a mosaic's pixels may be finer
        grain = noise * resize(rng.standard_normal((len(BANDS), source, source), np.float32), (side, side))
        image, truth = image + grain, truth + grain
        offset = sensor.offset(rng, water * exposure)
        layers = [(x * exposure + offset)[sensor.indices] for x in (image, truth, bare, water)]
        image, truth, bare, water = (np.minimum(x, 1) for x in layers) if sensor.photo else layers
        noise = (noise * exposure)[sensor.indices]
        return WaterScene(image, truth, bare, water, wet, covered, shallow or land is not None, noise)

    def _expected(self, rng: np.random.Generator, colour: np.ndarray, hidden: np.ndarray, patchy: bool) -> np.ndarray:
        """The overview's idea of the water's log `colour`: vaguer where glint has `hidden` it, and at times far off."""
        cells = (self.side // int(rng.choice([8, 8, 16])),) * 2
        sharp = resize(colour, cells)
        vague = resize(resize(sharp, (2, 2)), cells)
        lost = np.clip(blur(resize(hidden[None].astype(np.float32), cells)[0], 1.5) * rng.uniform(1, 4), 0.2, 1)
        doubt = (0.02 + 0.03 * float(lost.mean())) * (3 if rng.random() < 0.12 else 1)
        error = rng.normal(0, doubt) * rng.uniform(0.5, 1.5, len(colour)) + rng.normal(0, doubt / 3, len(colour))
        expected = sharp + lost * (vague - sharp) + column(error - RIPPLE * rng.uniform(0.4, 1.6))
        expected += doubt / 2 * fractal(rng, cells, cells[0], 2)
        if rng.random() < (0.45 if patchy else 0.1):  # taken from other water, which is mostly darker
            darkest = sharp.reshape(len(sharp), -1)[:, sharp.sum(0).argmin(), None, None]
            other = darkest - column(rng.uniform(-0.15, 0.55) * rng.uniform(0.5, 1.5, len(colour)))
            expected += np.clip(fractal(rng, cells, cells[0], 2) * 0.4 + rng.random(), 0, 1) * (other - expected)
        return resize(expected, hidden.shape)

    def _extent(self, rng: np.random.Generator, wet: np.ndarray) -> np.ndarray:
        """The overview's probability of water, whose shore may be two cells out, or the user's outline."""
        if wet.min() == 1 or not wet.any() or rng.random() < 0.15:
            return np.full(wet.shape, min(rng.uniform(0.55, 2), 1), np.float32)
        cells = blur(resize(wet[None], (self.side // 8,) * 2)[0], rng.uniform(0.4, 2))
        return resize(np.clip((cells[None] - rng.uniform(0.2, 0.9)) * rng.uniform(1.5, 4) + 0.5, 0, 1), wet.shape)[0]

    def __call__(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        sensor = Sensor.draw(rng, self.optional, rgb_weight=0.55)
        has_glint = rng.random() < (0.82 if sensor.photo else 0.72)
        chance, most = (0.22, 3) if has_glint else (0.85, 4)
        objects = int(rng.integers(most)) + 1 if rng.random() < chance else 0
        scene, to_model = self.scene(rng, sensor, has_glint, objects), sensor.bands.to_model
        valid = data_area(rng, self.side, 0.04)
        offset = dark_offset(scene.water[:, ::2, ::2], valid[::2, ::2])
        image = scene.image + offset
        log_image, truth, bare, colour = log(image), *(log(x + offset) for x in (scene.truth, scene.bare, scene.water))
        harm = np.sqrt(np.square(log_image - truth).mean(0))
        expected = self._expected(rng, colour, harm > 0.2, scene.patchy or sensor.photo)
        expected -= np.log1p(rng.uniform(0.3, 1.3) * scene.noise * np.exp(-expected))  # noise lowers a cell's floor

        # A lone, faint speck is as likely foam or a leaf as glint, and does no harm, so it is to stay.
        energy = cv2.blur(np.square(np.expm1(np.minimum(harm, 3))), (_NEIGHBOURHOOD, _NEIGHBOURHOOD))
        is_glint = (harm > _NOTICEABLE) & (energy > _HARMLESS**2) & (scene.covered < 0.4)
        near = cv2.dilate(is_glint.view(np.uint8), None) > 0
        # A wrong choice costs what it would leave in or take out, so bright pixels weigh far more than the rest.
        standing_out = np.maximum(np.abs(truth - colour).mean(0) - 0.15, 0)
        keeping = np.where(near, 0.1, 0.5) + 4 * standing_out * (1 + 3 * scene.covered)
        stake = np.where(is_glint, 0.3 + 4 * np.minimum(harm, 3), keeping)
        return {
            "pixels": glint_input(image, valid, expected, self._extent(rng, scene.wet), sensor.bands),
            "fill": mix(to_model, bare - expected),
            "fill_weight": (valid * np.where(near, np.float32(1), np.float32(0.1) * scene.covered))[None],
            "glint": is_glint[None],
            "glint_weight": (stake * valid)[None],
        }
