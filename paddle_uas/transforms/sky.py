"""Augmentations that stand in for other cameras and other weather.

Like PaddleSeg's, each takes and returns a dict with `img` (RGB bytes) and the maps named in `gt_fields`, which move
with it: `label`, and `stars` if the network takes them. `rng` is the sample's generator.
"""

from typing import Annotated, Any

import cv2
import numpy as np
from paddleseg.cvlibs import manager
from pydantic import Field

from paddle_uas.simulation.noise import log_uniform
from paddle_uas.simulation.sky import sensor
from paddle_uas.simulation.sky.scenes import Scene, simulated_scene
from paddle_uas.simulation.sky.weather import other_weather
from paddle_uas.sky.camera.view import resize, resize_nearest
from paddle_uas.sky.io.labels import FULL
from paddle_uas.sky.stars import star_map

Data = dict[str, Any]
_FAINT_STAR = 40  # in the star map
Probability = Annotated[float, Field(ge=0, le=1)]


@manager.TRANSFORMS.add_component
class RandomView:
    """Any flip or quarter turn and, with `prob`, any rotation and a zoom within `zoom`, mirrored at the edges."""

    def __init__(self, prob: Probability = 0.5, zoom: tuple[float, float] = (0.7, 1.4)) -> None:
        self.prob, self.zoom = prob, zoom

    def __call__(self, data: Data) -> Data:
        rng, side = data["rng"], data["img"].shape[0]
        angle, zoom, shift = 90.0 * rng.integers(4), 1.0, np.zeros(2)
        if rng.random() < self.prob:
            angle, zoom, shift = rng.uniform(0, 360), log_uniform(rng, *self.zoom), rng.uniform(-0.2, 0.2, 2) * side
        matrix = cv2.getRotationMatrix2D(((side - 1) / 2, (side - 1) / 2), angle, zoom)
        matrix[:, 2] += shift
        mirror = rng.random() < 0.5
        for key, flags in (("img", cv2.INTER_LINEAR), *((key, cv2.INTER_NEAREST) for key in data["gt_fields"])):
            source = cv2.flip(data[key], 1) if mirror else data[key]
            data[key] = cv2.warpAffine(source, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
        return data


def _replaced(data: Data, scene: Scene) -> Data:
    shape = data["label"].shape
    maps = {"label": scene.label} | ({"stars": star_map(scene.picture)} if "stars" in data else {})
    return data | {"img": resize(scene.picture, shape)} | {key: resize_nearest(maps[key], shape) for key in maps}


@manager.TRANSFORMS.add_component
class RandomCloudCover:
    """With `prob`, a photo's own sky and cloud make a clear sky, an overcast one, or small clouds in any amount."""

    def __init__(self, prob: Probability = 0.2) -> None:
        self.prob = prob

    def __call__(self, data: Data) -> Data:
        if data["rng"].random() >= self.prob:
            return data
        picture, label = other_weather(data["rng"], data["img"], data["label"])
        return data | {"img": picture, "label": label}


@manager.TRANSFORMS.add_component
class RandomFisheye:
    """With `prob`, a photo's cloud shapes go into a simulated whole sky, with its horizon, sun or moon, and lens."""

    def __init__(self, prob: Probability = 0.35) -> None:
        self.prob = prob

    def __call__(self, data: Data) -> Data:
        if data["rng"].random() >= self.prob:
            return data
        red, _, blue, _ = cv2.mean(data["img"])
        photo = Scene(data["img"], data["label"])
        return _replaced(data, simulated_scene(data["rng"], photo, (), night=red > 1.15 * blue))


def _clear_by_colour_alone(data: Data) -> bool:
    """Whether a sky is clear, even, and without sun or stars. In grey it would look like an overcast one."""
    clear = data["label"] == 0
    if np.count_nonzero(clear) <= 0.97 * np.count_nonzero(data["label"] <= FULL):
        return False
    green = data["img"][..., 1][clear]
    starless = "stars" not in data or np.count_nonzero(data["stars"][clear] > _FAINT_STAR) < 0.002 * len(green)
    return bool(starless and green.std() < 0.2 * green.mean())


@manager.TRANSFORMS.add_component
class RandomCamera:
    """Another camera's colour response, white balance, saturation, exposure, tone curve and noise.

    With `prob` the change is at full `strength`, and otherwise at a quarter. The share `monochrome` lose their colour.
    """

    def __init__(self, prob: Probability = 0.3, strength: float = 1.0, monochrome: Probability = 0.0) -> None:
        self.prob, self.strength, self.monochrome = prob, strength, monochrome

    def __call__(self, data: Data) -> Data:
        rng = data["rng"]
        strength = self.strength * (1 if rng.random() < self.prob else 0.25)
        picture = sensor.recolour(rng, data["img"], strength, strength)
        if rng.random() < 0.3 * strength:
            picture = sensor.add_noise(rng, picture, rng.uniform(0.3, 2)) * (picture > 0)
        if rng.random() < self.monochrome and not _clear_by_colour_alone(data):
            picture = sensor.monochrome(rng, picture)
        return data | {"img": picture}
