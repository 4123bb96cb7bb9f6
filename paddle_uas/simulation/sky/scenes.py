"""Whole frames to train on: a real or a simulated sky, things in front of it, and a camera.

A scene is finished at the size at which `segment` works on real frames, so that its stars are found the same way.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from paddle_uas.simulation.noise import log_uniform
from paddle_uas.simulation.sky import sensor
from paddle_uas.simulation.sky.colour import random_tint, three, tinted, to_bytes
from paddle_uas.simulation.sky.daylight import day_sky
from paddle_uas.simulation.sky.layout import Kind, Layout, overhead
from paddle_uas.simulation.sky.lettering import add_caption, text_card
from paddle_uas.simulation.sky.night import add_stars, night_sky
from paddle_uas.simulation.sky.obstructions import Painter, ground_texture, lay_over
from paddle_uas.simulation.sky.terrain import terrain
from paddle_uas.simulation.sky.weather import other_weather
from paddle_uas.sky.camera.view import resize, resize_nearest
from paddle_uas.sky.io.labels import FULL, OBSTRUCTED

Ground = Sequence[np.ndarray]
"""Square RGB photos of the ground. Without any, noise stands in."""

_SIDE = 384  # pixels across a finished scene
_SKY_SIDE = 160  # a simulated sky is worked out at this size


class Scene(NamedTuple):
    """(height, width, 3) uint8 RGB, and a training label over the same area, of any size."""

    picture: np.ndarray
    label: np.ndarray


def _layout(rng: np.random.Generator, disc: float, window: float) -> Layout:
    kinds: list[Kind] = ["circle", "disc", "window"]
    return Layout.random(rng, kinds[rng.choice(3, p=[1 - disc - window, disc, window])])


def _hidden(label: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return np.where(resize(mask, label.shape) > 127, np.uint8(OBSTRUCTED), label)


def _obstructed(
    rng: np.random.Generator, scene: Scene, layout: Layout, ground: Ground, skyline: bool, night: bool
) -> Scene:
    picture, label = scene.picture.copy(), scene.label
    side = len(picture)
    structures = int(rng.integers(1, 4)) if rng.random() < (0.5 if skyline else 0.25) else 0
    if skyline or structures:
        sky = np.array(cv2.mean(picture[side // 4 : -side // 4, side // 4 : -side // 4])[:3]) + 1
        painter = Painter(rng, ground, sky.mean() * (sky / sky.mean()) ** rng.uniform(0, 1 if night else 0.5), night)
        layer = painter.skyline(layout, side) if skyline else np.zeros((side, side, 4), np.uint8)
        for _ in range(structures):
            painter.structure(layer, layout)
        picture, alpha = lay_over(rng, picture, layer)
        label = _hidden(label, alpha)
    if rng.random() < (0.05 if layout.kind == "circle" else 0.2):
        label = _hidden(label, add_caption(rng, picture))
    return Scene(picture, label)


def _masked(rng: np.random.Generator, scene: Scene, layout: Layout) -> Scene:
    """Black beyond the circle and, now and then, under a user's mask, as `View` leaves a frame."""
    side = len(scene.picture)
    blocked = np.zeros((side, side), np.uint8)
    if layout.kind == "circle":
        blocked[:] = 255
        axes = side, side * layout.half_width / layout.half_height
        cv2.ellipse(blocked, (((side - 1) / 2, (side - 1) / 2), axes, 0), 0, cv2.FILLED)
    if rng.random() < 0.05:
        corners = side * (rng.integers(2, size=2) + rng.normal(0, 0.35, (5, 2)))
        cv2.fillConvexPoly(blocked, cv2.convexHull(corners.astype(np.int32)), 255)
    elif layout.kind != "circle":
        return scene
    return Scene(cv2.bitwise_and(scene.picture, scene.picture, mask=~blocked), _hidden(scene.label, blocked))


def _recorded(rng: np.random.Generator, picture: np.ndarray, noise: float, night: bool = False) -> np.ndarray:
    picture = sensor.add_noise(rng, picture, noise)
    if night and rng.random() < 0.4:
        sensor.add_hot_pixels(rng, picture)
    return sensor.compress(rng, picture) if rng.random() < 0.35 else picture


def _turned(rng: np.random.Generator, scene: Scene, zoom: tuple[float, float]) -> Scene:
    """Rotated, zoomed and shifted, and mirrored at the edges."""
    side = len(scene.picture)
    matrix = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), log_uniform(rng, *zoom))
    matrix[:, 2] += rng.uniform(-0.2, 0.2, 2) * side
    picture, label = (
        cv2.warpAffine(part, matrix, (side, side), flags=flags, borderMode=cv2.BORDER_REFLECT)
        for part, flags in zip(scene, (cv2.INTER_LINEAR, cv2.INTER_NEAREST), strict=True)
    )
    return Scene(picture, label)


def photo_scene(rng: np.random.Generator, photo: Scene, ground: Ground, night: bool = False) -> Scene:
    """A square patch of real sky as another camera, in another place, might see it. Its label has its size."""
    if rng.random() < 0.07:
        photo = Scene(*other_weather(rng, *photo))
    if rng.random() < 0.6:
        photo = _turned(rng, photo, (0.8, 1.25))
    if rng.random() < 0.2:
        layout = Layout.random(rng, "window")
        photo = _masked(rng, _obstructed(rng, photo, layout, ground, rng.random() < 0.8, night), layout)
    strength = 1 if rng.random() < 0.3 else 0.25
    return photo._replace(picture=sensor.recolour(rng, photo.picture, strength, strength))


def landscape_scene(rng: np.random.Generator, photo: Scene) -> Scene:
    """Most of a square photo that may have its own horizon. Its label has its size."""
    side = len(photo.picture)
    top, left, bottom, right = rng.integers(side // 6, size=4)
    picture, label = (part[top : side - bottom // 3, left : side - right] for part in photo)
    return Scene(sensor.recolour(rng, picture, 0.6, 0.5), label)


def canopy_scene(rng: np.random.Generator, photo: Scene, ground: Ground) -> Scene:
    """The top half of a photo, in its own colours, spread over a whole sky: real cloud right down to the horizon."""
    layout = _layout(rng, disc=0.25, window=0)
    x, y = layout.grid(_SIDE * 2 // 3)
    picture, label = (part[: len(part) * 9 // 20] for part in photo)
    radiance, label = overhead(rng, resize(picture, x.shape), resize_nearest(label, x.shape), x, y)
    radiance *= three(1 - rng.uniform(0, 0.65) * np.minimum(cv2.magnitude(x, y), 1) ** rng.uniform(2, 6))
    picture = cv2.resize(to_bytes(radiance), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    picture, label = _obstructed(rng, Scene(picture, label), layout, ground, skyline=True, night=False)
    return _masked(rng, Scene(_recorded(rng, sensor.recolour(rng, picture, 1, 0.8), 0.7), label), layout)


def fisheye_scene(
    rng: np.random.Generator, frame: Scene, ground: Ground, night: bool, own_colours: bool = False
) -> Scene:
    """A real frame, cut to its circle, through another lens, at another site. Its label has its size."""
    side, layout = len(frame.picture), _layout(rng, disc=0.17, window=0.06)
    moved = layout.kind != "circle" or rng.random() < 0.25
    if layout.kind == "window":  # no closer, or stars would grow into blobs
        layout = Layout("window", rng.uniform(0.5, 0.62), rng.uniform(0.5, 0.62))
    elif not moved:
        half = rng.uniform(0.93, 1.02)
        layout = Layout("circle", half, half)
    if moved or rng.random() < 0.7:
        rim = rng.uniform(0.82, 0.92) if moved else 1  # a new skyline hides the old one
        turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rim)[:, :2]
        matrix = turn * (layout.half_width, layout.half_height)
        shift = (turn @ layout.centre + 1 - matrix.sum(1)) * side / 2
        exact = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP  # keeps the stars and the noise as they are
        flags = exact if rng.random() < 0.7 else cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        matrix = np.column_stack([matrix, shift])
        picture = cv2.warpAffine(frame.picture, matrix, (side, side), flags=flags)
        frame = Scene(picture, cv2.warpAffine(frame.label, matrix, (side, side), flags=exact, borderValue=OBSTRUCTED))
    skyline = moved and rng.random() < (0.5 if layout.kind == "window" else 0.85)
    picture, label = _obstructed(rng, frame, layout, ground, skyline, night)
    strength = 1 if rng.random() < 0.45 and not own_colours else 0.25
    picture = sensor.recolour(rng, picture, strength * (3 if night else 1), strength)
    if night and rng.random() < 0.15:  # not stretched
        picture = cv2.convertScaleAbs(picture, alpha=log_uniform(rng, 0.2, 0.7))
    if rng.random() < 0.25:
        picture = resize(picture, (int(rng.integers(260, side + 1)),) * 2)
        picture = _recorded(rng, picture, log_uniform(rng, 0.3, 3 if night else 1.5), night)
    return _masked(rng, Scene(picture, label), layout)


def simulated_scene(rng: np.random.Generator, photo: Scene | None, ground: Ground, night: bool) -> Scene:
    """A simulated sky with the cloud shapes of a daytime `photo`, or of noise."""
    layout = _layout(rng, disc=0.4 if night else 0.25, window=0.15)
    x, y = layout.grid(_SKY_SIDE)
    if photo is None:
        shapes = np.ones((*x.shape, 3), np.float32), np.zeros(x.shape, np.uint8)
    else:
        shapes = overhead(rng, resize(photo.picture, x.shape), resize_nearest(photo.label, x.shape), x, y)
    noise = log_uniform(rng, 0.3, 4 if night else 1.5)
    if night:
        sky = night_sky(rng, *shapes, x, y)
        picture, label = cv2.resize(to_bytes(sky.picture), (_SIDE, _SIDE)), sky.label
        picture = add_stars(rng, picture, sky, rng.uniform(3, 7) * max(noise, 0.7))
    else:
        radiance, label = day_sky(rng, *shapes, x, y)
        exposure = rng.uniform(1.2, 1.7) if rng.random() < 0.15 else 1  # many cameras burn out their clouds
        picture = cv2.resize(to_bytes(radiance * exposure), (_SIDE, _SIDE), interpolation=cv2.INTER_CUBIC)
    skyline = layout.kind != "window" or rng.random() < 0.5
    picture, label = _obstructed(rng, Scene(picture, label), layout, ground, skyline, night)
    picture = sensor.recolour(rng, picture, 1.7 if rng.random() < 0.2 else 0.9, 0.2)
    return _masked(rng, Scene(_recorded(rng, picture, noise, night), label), layout)


def hazy(rng: np.random.Generator, scene: Scene) -> Scene:
    """The same whole sky, paler and darker towards the rim, as through haze and a lens that vignettes.

    The label stays: without such scenes, the rim of a clear sky reads as cloud, or as ground.
    """
    radius = np.minimum(cv2.magnitude(*Layout("circle", 1, 1).grid(len(scene.picture))), 1)
    start = rng.uniform(0.45, 0.8)
    low = np.clip((radius - start) / ((1 - start) * rng.uniform(0.3, 1)), 0, 1)
    picture = sensor.saturated(scene.picture, rng.uniform(1, 1.4)).astype(np.float32)
    picture += three(low * rng.uniform(0.15, 0.45)) * (three(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)) - picture)
    return scene._replace(picture=to_bytes(picture * three(1 - rng.uniform(0, 0.5) * radius ** rng.uniform(2, 5))))


def raw(rng: np.random.Generator, scene: Scene) -> Scene:
    """The same night from an uncalibrated sensor."""
    return scene._replace(picture=sensor.uncalibrated(rng, scene.picture))


def plain_scene(rng: np.random.Generator) -> Scene:
    """A sky with no feature at all, as in fog or through a long lens: clear if it is blue, and overcast if grey."""
    layout, clear = _layout(rng, disc=0, window=0.55), rng.random() < 0.35
    red_over_blue = rng.uniform(0.3, 0.65) if clear else rng.uniform(0.87, 1.12)
    colour = rng.uniform(120, 235) * red_over_blue ** np.array([1, rng.uniform(0.35, 0.65), 0])
    x, y = layout.grid(_SIDE)
    shading = 1 + rng.integers(2) * (rng.normal(0, 0.08) * y - rng.uniform(0, 0.4) * (x * x + y * y))
    picture = to_bytes(tinted(shading.astype(np.float32), colour * (1 if clear else log_uniform(rng, 0.35, 1.1))))
    picture = _recorded(rng, picture, log_uniform(rng, 0.3, 4), night=not clear)
    return _masked(rng, Scene(picture, np.full((_SKY_SIDE, _SKY_SIDE), 0 if clear else FULL, np.uint8)), layout)


def skyless_scene(rng: np.random.Generator, ground: Ground) -> Scene:
    """A photo of the ground, a text card, or the noise of a covered lens."""
    kind = rng.random()
    if kind < 0.3:
        picture = cv2.convertScaleAbs(ground_texture(rng, ground, (_SIDE, _SIDE)), alpha=log_uniform(rng, 0.5, 1.7))
        picture = _recorded(rng, picture, log_uniform(rng, 0.3, 2))
    elif kind < 0.94:
        picture = text_card(rng, _SIDE)
        picture = sensor.compress(rng, picture) if rng.random() < 0.5 else picture
    else:
        level, noise = (
            (log_uniform(rng, 2, 14), log_uniform(rng, 0.5, 5)) if kind < 0.98 else (128, rng.uniform(25, 80))
        )
        picture = np.full((_SIDE, _SIDE, 3), level * random_tint(rng, 0.1), np.uint8)
        picture = _recorded(rng, picture, noise, night=True)
    return Scene(picture, np.full((1, 1), OBSTRUCTED, np.uint8))


def _sharpened(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """With glints and a camera's sharpening. Leaves and gravel then have as many peaks as a starry sky."""
    glints = rng.random(picture.shape[:2], np.float32) < log_uniform(rng, 0.001, 0.03)
    picture = cv2.add(picture, cv2.convertScaleAbs(picture * glints[..., None], alpha=rng.uniform(0, 0.6)))
    amount = rng.uniform(0.3, 2)
    return cv2.addWeighted(picture, 1 + amount, cv2.blur(picture, (3, 3)), -amount, 0)


def terrain_scene(rng: np.random.Generator, ground: Ground) -> Scene:
    picture = _recorded(rng, terrain(rng, ground, _SIDE), log_uniform(rng, 0.3, 2))
    return Scene(_sharpened(rng, picture) if rng.random() < 0.45 else picture, np.full((1, 1), OBSTRUCTED, np.uint8))


def rehearsal_scene(rng: np.random.Generator) -> Scene:
    """A scene of any kind that needs no file."""
    kind = rng.random()
    if kind < 0.12:
        return skyless_scene(rng, ()) if kind < 0.06 else terrain_scene(rng, ())
    return simulated_scene(rng, None, (), night=kind < 0.65)
