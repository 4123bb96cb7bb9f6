"""Turns a patch of sky into a whole-sky frame, as `sky.view` would crop it."""

import cv2
import numpy as np
from paddleseg.cvlibs import manager

from paddle_uas.datasets.sky import UNLABELLED
from paddle_uas.datasets.sky_transforms import Data, Probability, three, to_bytes
from paddle_uas.noise import fractal, log_uniform


def _project(rng: np.random.Generator, data: Data, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repeats the patch over a cloud layer, so that clouds shrink and flatten towards the horizon."""
    side, angle = x.shape[0], rng.uniform(0, 2 * np.pi)
    reach = log_uniform(rng, 0.35, 1.0) * side * (1 + rng.uniform(0, 1.2) * np.minimum(x * x + y * y, 1) ** 2)
    cos, sin = np.float32(np.cos(angle)), np.float32(np.sin(angle))
    maps = [
        reach * axis + rng.uniform(0, side) + 0.06 * side * fractal(rng, x.shape, side / 3, 2)
        for axis in (cos * x + sin * y, cos * y - sin * x)
    ]
    image = cv2.remap(cv2.GaussianBlur(data["img"], (3, 3), 0.6), *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    return image.astype(np.float32), cv2.remap(data["label"], *maps, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)


def _add_sun(rng: np.random.Generator, image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A burnt-out disc, its wide pale aureole, streaks, and coloured ghosts on the line through the centre."""
    radius, angle = 0.9 * rng.random() ** 0.7, rng.uniform(0, 2 * np.pi)
    sun_x, sun_y = float(radius * np.cos(angle)), float(radius * np.sin(angle))
    distance, bearing = cv2.cartToPolar(x - sun_x, y - sun_y)
    rays = 1 + rng.uniform(0, 0.25) * np.cos(int(rng.integers(3, 12)) * bearing + rng.uniform(0, 6)) ** 4
    glare = rng.uniform(0.8, 3) * np.exp(-distance / (rays * rng.uniform(0.03, 0.1)))
    glare += rng.uniform(0.1, 0.7) * np.exp(-distance / rng.uniform(0.15, 0.5))
    image = image + (rng.uniform(255, 300) - image * rng.uniform(0.3, 1)) * three(np.minimum(glare, 1))
    for _ in range(rng.integers(4)):
        along, width = rng.uniform(-1.2, 1.5), log_uniform(rng, 0.015, 0.1)
        ghost = np.exp(-np.minimum(((x - along * sun_x) ** 2 + (y - along * sun_y) ** 2) / width**2, 20))
        image += cv2.merge([ghost * tint for tint in rng.uniform(0, 45, 3).tolist()])
    return image


def _obstructions(rng: np.random.Generator, side: int) -> np.ndarray:
    """Masts and trees, which a mask would have blacked out."""
    blocked = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 4)):
        angle = rng.uniform(0, 2 * np.pi)
        rim = np.array([np.cos(angle), np.sin(angle)])
        ends = [tuple(int(v) for v in side / 2 * (1 + rim * reach)) for reach in (1, rng.uniform(0.2, 0.95))]
        cv2.line(blocked, *ends, 1, int(side * log_uniform(rng, 0.008, 0.15)) + 1)
    return blocked > 0


@manager.TRANSFORMS.add_component
class RandomFisheye:
    """With `prob`: small clouds, a pale horizon, vignetting, the sun and its flare, and a black border."""

    def __init__(self, prob: Probability = 0.35) -> None:
        self.prob = prob

    def __call__(self, data: Data) -> Data:
        rng, side = data["rng"], data["img"].shape[0]
        if rng.random() >= self.prob:
            return data
        axis = np.linspace(-1, 1, side, dtype=np.float32)
        x, y = np.meshgrid(axis, axis * (rng.uniform(0.6, 1) if rng.random() < 0.15 else 1))  # a sensor may cut the circle
        image, label = _project(rng, data, x, y)
        radius = cv2.magnitude(x, y)
        red, _, blue, _ = cv2.mean(image)
        if blue > red / 1.15:  # by day
            haze = rng.uniform(0, 0.45) * np.minimum(radius, 1) ** rng.uniform(3, 8)
            image += three(haze) * (rng.uniform(0.9, 1.25) * blue - image)
            image *= three(rng.uniform(0.7, 1) * np.exp(rng.uniform(0, 0.12) * fractal(rng, x.shape, side, 1)))
            if rng.random() < (0.8 if label.mean() < 200 else 0.4):
                image = _add_sun(rng, image, x, y)
        rim = np.clip((1.02 - radius) / rng.uniform(0.02, 0.12), 0.15, 1)
        outside = (radius > 1) | (_obstructions(rng, side) if rng.random() < 0.25 else False)
        image *= three(rim * (1 - rng.uniform(0, 0.6) * np.minimum(radius, 1) ** rng.uniform(2, 4)) * ~outside)
        label[outside] = UNLABELLED
        return data | {"img": to_bytes(image), "label": label, "fisheye": True}
