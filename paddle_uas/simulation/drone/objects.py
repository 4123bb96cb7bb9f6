"""Things on the water that a corrector must leave alone: boats, piers, buoys, floats, ropes, nets and weed."""

import cv2
import numpy as np

from paddle_uas.drone.fields import blur
from paddle_uas.drone.io.bands import BANDS
from paddle_uas.simulation.drone.shapes import ragged
from paddle_uas.simulation.drone.spectra import any_land_colour
from paddle_uas.simulation.drone.water import column, misalign
from paddle_uas.simulation.noise import fractal, log_uniform

_KINDS = {"boat": 0.22, "pier": 0.06, "buoys": 0.15, "floats": 0.3, "rope": 0.15, "net": 0.07, "weed": 0.05}
_SAMPLES = 4  # drawn along each side of a pixel


def _paint(rng: np.random.Generator, white: bool = True) -> np.ndarray:
    """White or grey, natural, or a dye, perhaps faded, which reflects from some band upwards or around one band."""
    kind, noise = rng.uniform(0 if white else 0.35, 1), np.exp(rng.normal(0, 0.07, len(BANDS)))
    if kind < 0.35:
        return log_uniform(rng, 0.08, 0.85) * noise
    if kind < 0.6:
        return any_land_colour(rng)
    bands, edge = np.arange(len(BANDS)), rng.uniform(0.3, 3.3)
    dye = 1 / (1 + np.exp(3 * (edge - bands)))
    if kind > 0.9:
        dye = np.exp(-((bands - edge / 3) ** 2)) + 0.6 * (bands == 4)
    dye += (1 - dye) * rng.uniform(0, 0.5) * rng.integers(2) * white
    return (log_uniform(rng, 0.025, 0.1) + log_uniform(rng, 0.08, 0.65) * dye) * noise


class _Canvas:
    """Draws in pixels along and aside of a random heading, from a random place. Things may be finer than a pixel."""

    def __init__(self, rng: np.random.Generator, side: int) -> None:
        self._fine, angle = np.zeros((_SAMPLES * side,) * 2, np.uint8), rng.uniform(0, 2 * np.pi)
        self._origin = rng.uniform(0.05, 0.95, 2) * side
        self._axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def _placed(self, points: np.ndarray) -> np.ndarray:
        return np.rint((self._origin + points @ self._axes) * _SAMPLES).astype(np.int32)

    def polygon(self, points: np.ndarray, level: int = 255) -> None:
        cv2.fillPoly(self._fine, [self._placed(points)], level)

    def line(self, points: np.ndarray, width: float) -> None:
        samples = max(round(width * _SAMPLES), 1)
        cv2.polylines(self._fine, [self._placed(points)], False, min(255 * width * _SAMPLES / samples, 255), samples)

    def discs(self, points: np.ndarray, radii: np.ndarray) -> None:
        for centre, radius in zip(self._placed(points).tolist(), radii, strict=True):
            cv2.circle(self._fine, centre, round(radius * _SAMPLES), 255, -1)

    def cover(self) -> np.ndarray:
        """Each pixel's share that is drawn on, 0 to 1."""
        return cv2.resize(self._fine, None, fx=1 / _SAMPLES, fy=1 / _SAMPLES, interpolation=cv2.INTER_AREA) / 255


def _curve(rng: np.random.Generator, side: int, step: float) -> np.ndarray:
    """Points about `step` apart on a slack line."""
    along = np.arange(-rng.uniform(0.3, 1.2) * side - 2 * step, rng.uniform(0, 1.2) * side + step, step)
    return np.column_stack([along, rng.normal(0, 0.3 / side) * rng.integers(2) * along**2])


def _outline(rng: np.random.Generator, side: int, kind: str, zoom: float) -> np.ndarray:
    """One object's cover of each pixel. `zoom` is 1 for pixels of 8 cm, and more for smaller ones."""
    canvas = _Canvas(rng, side)
    if kind == "boat":
        length, arc = zoom * log_uniform(rng, 10, 55), np.linspace(0, np.arccos(rng.choice([-1, -0.6, -0.3])), 16)
        beam = length * rng.uniform(0.25, 0.45) * np.abs(np.sin(arc)) ** rng.uniform(0.7, 1.5)
        starboard = np.column_stack([length * np.cos(arc), beam])
        canvas.polygon(np.concatenate([starboard, starboard[::-1] * [1, -1]]))
    elif kind == "pier":
        half_sides = zoom * np.array([log_uniform(rng, 8, 120), log_uniform(rng, 2, 20)])
        canvas.polygon(np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * half_sides)
    elif kind == "buoys":
        count = rng.integers(1, 5)
        places = np.column_stack([np.arange(count) * rng.uniform(20, 70), rng.normal(0, 8, count)])
        canvas.discs(places * zoom, zoom * log_uniform(rng, 1, 7) * rng.uniform(0.85, 1.15, count))
    elif kind == "floats":
        radius = max(zoom * log_uniform(rng, 0.45, 3.4), 0.4)
        points = _curve(rng, side, np.clip(radius * log_uniform(rng, 2.5, 16), 3, 24 * zoom))
        if rng.random() < 0.75:
            aside = np.array([0, rng.normal(0, radius) * rng.integers(2)])
            canvas.line(points + aside, radius * log_uniform(rng, 0.05, 0.6))
        points = points[rng.random(len(points)) < 0.95]
        canvas.discs(points + rng.normal(0, 0.3 * radius, points.shape), radius * rng.uniform(0.7, 1.3, len(points)))
    elif kind == "rope":
        canvas.line(_curve(rng, side, side / 12), zoom * log_uniform(rng, 0.15, 4))
    elif kind == "net":
        mesh, count, twine = zoom * rng.uniform(8, 40), int(rng.integers(1, 4)), zoom * log_uniform(rng, 0.15, 1.5)
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * count * mesh * rng.uniform(0.6, 1, (4, 2))
        canvas.polygon(corners, int(log_uniform(rng, 5, 70)))
        canvas.line(corners[[0, 1, 2, 3, 0]], twine * rng.uniform(1, 3))
        for step in mesh * np.arange(1 - count, count) if rng.random() < 0.5 else ():
            bar = np.array([[step, -count * mesh], [step, count * mesh]])
            canvas.line(bar, twine)
            canvas.line(bar[:, ::-1], twine)
    else:
        return ragged(rng, side, zoom * log_uniform(rng, 10, 50), log_uniform(rng, 0.01, 0.2), 0.3)
    return blur(canvas.cover(), rng.uniform(0.35, 1) * max(zoom, 1) ** 0.8)


def _deck(rng: np.random.Generator, cover: np.ndarray, paint: np.ndarray) -> np.ndarray:
    """`paint` with a deck's cabins, hatches, gear and people on it."""
    inboard = cv2.erode(cover, np.ones((5, 5), np.uint8))
    for size, level in [((6, 25), (0, 1))] + int(rng.integers(5)) * [((3, 12), (0.5, 1.5))]:
        fittings = np.clip(4 * (fractal(rng, cover.shape, rng.uniform(*size), 2) - rng.uniform(*level)), 0, 1)
        paint = paint + fittings * inboard * (column(_paint(rng) * log_uniform(rng, 0.1, 1)) - paint)
    return paint


def _with_halo(rng: np.random.Generator, cover: np.ndarray, zoom: float) -> np.ndarray:
    """A lens spreads some of a thing's light round it, as it does a sparkle's, and some of it may hang under water."""
    halo = blur(cover, log_uniform(rng, 1.2, 4) * max(zoom, 1) ** 0.6)
    halo *= np.exp(rng.uniform(0, 0.4) * fractal(rng, cover.shape, 6 * zoom, 2))
    return np.minimum(cover + log_uniform(rng, 0.1, 0.9) * halo * (1 - cover), 1)


def add_objects(
    rng: np.random.Generator, image: np.ndarray, count: int, among_glint: bool, zoom: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The image with objects on it, their cover of each pixel, and how much sun each pixel's water still gets.

    An object that fills no pixel counts as covering the one that it fills most.
    """
    side = image.shape[1]
    covered, sunlit = np.zeros((side, side), np.float32), np.ones((side, side), np.float32)
    for kind in rng.choice(list(_KINDS), count, p=list(_KINDS.values())):
        cover = _outline(rng, side, kind, zoom)
        could_be_a_flash = kind == "weed" or (among_glint and kind == "buoys")
        paint = column(any_land_colour(rng) if kind == "weed" else _paint(rng, white=not could_be_a_flash))
        if kind in ("boat", "pier") and rng.random() < 0.65:
            shift = np.column_stack([np.eye(2), rng.uniform(-14, 14, 2)])
            shadow = cv2.blur(cv2.warpAffine(cover, shift, (side, side)), (3, 3))
            image, sunlit = image * (1 - rng.uniform(0.3, 0.7) * shadow), sunlit * (1 - shadow)
            paint = _deck(rng, cover, paint)
        elif kind in ("floats", "rope", "weed"):  # wet, fouled and half under water
            paint = paint * np.exp(rng.uniform(0, 0.45) * fractal(rng, cover.shape, zoom * log_uniform(rng, 3, 16), 2))
        seen = _with_halo(rng, cover, zoom) if rng.random() < 0.6 else cover
        layers = misalign(rng, np.stack([seen] * len(BANDS)), 0.9) if rng.random() < 0.4 else seen
        image = image + layers * (paint - image)
        covered = np.maximum(covered, cover / max(float(cover.max()), 0.1))
    return image, covered, sunlit * (1 - covered)
