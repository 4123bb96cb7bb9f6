"""Turns a patch of sky into a whole-sky frame, as `sky.view` would crop it."""

import cv2
import numpy as np
from paddleseg.cvlibs import manager

from paddle_uas.datasets.sky import FULL, UNLABELLED
from paddle_uas.datasets.sky_transforms import Data, Probability, three, to_bytes
from paddle_uas.noise import fractal, log_uniform, patches


def _layer_maps(rng: np.random.Generator, x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    """Where each pixel looks on a cloud layer tiled with the patch. Clouds shrink and flatten towards the horizon."""
    side, angle = x.shape[0], rng.uniform(0, 2 * np.pi)
    reach = log_uniform(rng, 0.4, 1.3) * side * (1 + rng.uniform(0, 1.2) * np.minimum(x * x + y * y, 1) ** 2)
    cos, sin = float(np.cos(angle)), float(np.sin(angle))
    return [
        reach * axis + rng.uniform(0, side) + 0.06 * side * fractal(rng, x.shape, side / 3, 2)
        for axis in (cos * x + sin * y, cos * y - sin * x)
    ]


def _cloudiness(rng: np.random.Generator, image: np.ndarray, label: np.ndarray) -> np.ndarray:
    """The photo's own cloud shapes, about -0.5 in its sky and 0.5 in its clouds; or noise, if it has no contrast."""
    whiteness = image[..., 0] / (image[..., 2] + 5)
    sky, cloud = (cv2.mean(whiteness, (label == value).view(np.uint8))[0] for value in (0, FULL))
    if not sky or cloud - sky < 0.1:
        return 0.5 * fractal(rng, label.shape, label.shape[0] * log_uniform(rng, 0.1, 0.5), 5, rng.uniform(0.5, 0.7))
    return (whiteness - (sky + cloud) / 2) / (cloud - sky)


def _day_sky(
    rng: np.random.Generator, image: np.ndarray, label: np.ndarray, radius: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Repaints the photo's clouds, grey and in any amount, on a blue sky that pales towards the horizon.

    A patch's labels are relative: its palest part is cloud even when that is blue. Over a whole sky, with
    thick cloud and deep blue both in view, cloud is what hides two fifths of the blue, and this labels it so.
    """
    shape, side = label.shape, label.shape[0]
    low = np.minimum(radius, 1) ** rng.uniform(3, 8)
    field = _cloudiness(rng, image, label) + rng.uniform(0.05, 0.4) * fractal(
        rng, shape, side * rng.uniform(0.2, 0.7), 2
    )
    field += rng.uniform(0.02, 0.15) * fractal(rng, shape, 6, 2, 0.8) + rng.uniform(0, 0.9) * low
    cover = rng.uniform(-0.08, 1.12)
    opacity = (
        patches(field, cover, log_uniform(rng, 0.25, 1.3)) if 0 < cover < 1 else np.full(shape, cover > 0, np.float32)
    )

    blue = rng.uniform(100, 200)
    red = rng.uniform(0.38, 0.74) + rng.uniform(0, 0.04) * fractal(rng, shape, side * rng.uniform(0.2, 0.7), 3)
    red += (1 - red) * rng.uniform(0, 0.25) * low
    sky = cv2.merge([red * blue, (0.35 + 0.65 * red) * blue, np.full_like(red, blue)])
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    relief = rng.uniform(0, 0.8) * np.log((grey + 5) / (grey.mean() + 5))
    relief += log_uniform(rng, 0.02, 0.22) * fractal(rng, shape, side * log_uniform(rng, 0.08, 0.4), 4, 0.6)
    relief -= rng.uniform(0, 0.35) * np.clip(field - np.median(field), 0, 1.5)  # thick cloud has a dark base
    tint = np.exp(rng.normal(0.01, 0.02) * np.array([-1, -0.3, 0]) + rng.normal(0, 0.01, 3))
    skylit = np.exp(rng.uniform(0, 0.3) * np.clip(relief, -0.5, 0))  # a cloud's shaded side is lit by blue sky
    level = blue * rng.uniform(0.7, 1.45) * np.exp(relief)
    cloud = cv2.merge(
        [level * share * lit for share, lit in zip(tint.tolist(), (skylit, np.sqrt(skylit), 1), strict=True)]
    )
    return sky + three(opacity) * (cloud - sky), np.rint(FULL * np.clip((opacity - 0.3) * 5, 0, 1)).astype(np.uint8)


def _add_sun(rng: np.random.Generator, image: np.ndarray, x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """A burnt-out disc, its wide pale aureole, streaks, and coloured ghosts on the line through the centre."""
    radius, angle = 0.9 * rng.random() ** 0.7, rng.uniform(0, 2 * np.pi)
    sun_x, sun_y = float(radius * np.cos(angle)), float(radius * np.sin(angle))
    distance, bearing = cv2.cartToPolar(x - sun_x, y - sun_y)
    rays = 1 + rng.uniform(0, 0.25) * np.cos(int(rng.integers(3, 12)) * bearing + rng.uniform(0, 6)) ** 4
    glare = rng.uniform(0.8, 3) * np.exp(-distance / (rays * rng.uniform(0.03, 0.1)))
    glare += rng.uniform(0.1, 0.6) * np.exp(-distance / rng.uniform(0.15, 0.5))
    dust = np.maximum(fractal(rng, x.shape, 2, 1) - rng.uniform(1, 2.5), 0) * rng.uniform(0, 0.5)
    glare = np.minimum(glare + dust * np.exp(-distance / rng.uniform(0.15, 0.5)), 1.5) * rng.uniform(200, 300)
    warmth = rng.uniform(0.62, 1.05)  # an aureole is bluish in clean air
    image = image + cv2.merge([glare * warmth, glare * warmth**0.5, glare]) * (1 - image * rng.uniform(0, 0.003))
    for _ in range(rng.integers(4)):
        along, width = rng.uniform(-1.2, 1.5), log_uniform(rng, 0.015, 0.1)
        ghost = np.exp(-np.minimum(((x - along * sun_x) ** 2 + (y - along * sun_y) ** 2) / width**2, 20))
        image += cv2.merge([ghost * tint for tint in rng.uniform(0, 45, 3).tolist()])
    return image


def _dome(rng: np.random.Generator, radius: np.ndarray) -> np.ndarray:
    """Each colour's gain through a dome with smears and rings. Without it, any texture would be cloud."""
    shape = radius.shape
    gain = log_uniform(rng, 0.008, 0.07) * fractal(
        rng, shape, shape[0] * log_uniform(rng, 0.1, 0.8), 6, rng.uniform(0.5, 0.8)
    )
    ring = np.clip((radius - rng.uniform(0.6, 0.95)) * rng.uniform(8, 40), 0, 1)
    tint = rng.uniform(0, 0.02) * fractal(rng, shape, shape[0] * log_uniform(rng, 0.05, 0.5), 3, 0.7)
    shading = rng.uniform(-0.02, 0.06) * (
        2 * np.minimum(radius / rng.uniform(0.4, 1), 1) ** 2 - 1.3
    )  # lenses turn pink outwards
    tint += shading
    steps = (rng.normal(0, 0.07) + rng.normal(0, 0.02, 3)).tolist()
    return cv2.merge(
        [1 + gain + step * ring + lean * tint for step, lean in zip(steps, (1, rng.normal(-0.3, 0.6), -1), strict=True)]
    )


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
        x, y = np.meshgrid(
            axis, axis * (rng.uniform(0.6, 1) if rng.random() < 0.15 else 1)
        )  # a sensor may cut the circle
        maps, radius = _layer_maps(rng, x, y), cv2.magnitude(x, y)
        image = cv2.remap(
            cv2.GaussianBlur(data["img"], (3, 3), 0.6), *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        )
        image, label = (
            image.astype(np.float32),
            cv2.remap(data["label"], *maps, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT),
        )
        red, _, blue, _ = cv2.mean(image)
        if blue > red / 1.15:  # by day
            image, label = _day_sky(rng, image, label, radius)
            image *= _dome(rng, radius)
            if rng.random() < (0.85 if label.mean() < 220 else 0.4):
                image = _add_sun(rng, image, x, y)
        image *= three(1 - rng.uniform(0, 0.65) * np.minimum(radius, 1) ** rng.uniform(2, 6))
        # Between the sky and the rim lie the horizon and the lens mount: dark, and of any colour. They keep the
        # label of the sky behind them, so that they do not bias the cover.
        clutter = fractal(rng, x.shape, 8, 2, 0.8)
        horizon = (
            rng.uniform(0.92, 1.02)
            + rng.uniform(0, 0.015) * clutter
            + rng.normal(0, 0.012) * x
            + rng.normal(0, 0.012) * y
        )
        open_sky = three(np.clip((horizon - radius) / rng.uniform(0.01, 0.06) + 0.5, 0, 1))
        ground = cv2.merge(
            [np.exp(0.6 * clutter) * tone for tone in (rng.uniform(3, 35) * rng.uniform(0.7, 1.3, 3)).tolist()]
        )
        outside = (radius > 1) | (_obstructions(rng, side) if rng.random() < 0.25 else False)
        image = (ground + open_sky * (image - ground)) * three(~outside)
        label[outside] = UNLABELLED
        return data | {"img": to_bytes(image), "label": label, "fisheye": True}
