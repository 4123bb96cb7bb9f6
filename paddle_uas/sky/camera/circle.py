"""Finds the image circle of a fisheye lens."""

from typing import NamedTuple

import cv2
import numpy as np

_RAYS = 96
_SIDE = 200  # the search runs on a copy with this short side
_MAX_BORDER = 48  # the brightest grey level that counts as an unlit corner
_DIM = 24  # grey levels over the corners: a fainter sky is amplified to this


class Circle(NamedTuple):
    """In pixels, from the image's top-left corner."""

    x: float
    y: float
    radius: float

    def scaled(self, factor: float) -> "Circle":
        return Circle(self.x * factor, self.y * factor, self.radius * factor)

    def distance(self, shape: tuple[int, ...]) -> np.ndarray:
        """Each pixel centre's distance from the middle, in radii."""
        y = (np.arange(shape[0], dtype=np.float32)[:, None] + 0.5 - self.y) / self.radius
        x = (np.arange(shape[1], dtype=np.float32) + 0.5 - self.x) / self.radius
        return np.sqrt(x * x + y * y)


def _border_level(pixels: np.ndarray) -> float:
    """The second-darkest corner's brightness, so that a caption or flare in two corners does no harm."""
    size = max(2, min(pixels.shape[:2]) // 25)
    ends = slice(size), slice(-size, None)
    return sorted(max(cv2.mean(pixels[rows, columns])) for rows in ends for columns in ends)[1]


def _outline(lit: np.ndarray) -> np.ndarray:
    """The outermost lit point along rays from the lit area's middle, except where it is the frame's edge."""
    height, width = lit.shape
    middle = np.argwhere(lit).mean(0)[::-1]
    reach = max(height, width)
    polar = cv2.warpPolar(lit, (reach, _RAYS), tuple(middle), reach, cv2.WARP_FILL_OUTLIERS | cv2.INTER_NEAREST)
    radius = reach - 0.5 - polar[:, ::-1].argmax(1)
    angle = np.arange(_RAYS) * 2 * np.pi / _RAYS
    points = middle + 0.5 + radius[:, None] * np.stack([np.cos(angle), np.sin(angle)], 1)
    return points[((points > 2) & (points < (width - 2, height - 2))).all(1)]


def _fit(points: np.ndarray) -> tuple[Circle, np.ndarray]:
    """The circle through most of `points` (RANSAC, then least squares), and which points lie on it."""
    terms, squares = np.column_stack([2 * points, np.ones(len(points))]), (points**2).sum(1)
    triples = np.random.default_rng(0).integers(len(points), size=(200, 3))
    triples = triples[np.abs(np.linalg.det(terms[triples])) > 1]
    if not len(triples):
        return Circle(0, 0, 0), np.zeros(len(points), bool)
    fits = np.linalg.solve(terms[triples], squares[triples, None])[..., 0]
    radii = np.sqrt(fits[:, 2] + (fits[:, :2] ** 2).sum(1))
    close = np.abs(np.linalg.norm(points - fits[:, None, :2], axis=2) - radii[:, None]) < 0.01 * _SIDE
    on = close[close.sum(1).argmax()]
    x, y, offset = np.linalg.lstsq(terms[on], squares[on], rcond=None)[0]
    return Circle(float(x), float(y), float(np.sqrt(offset + x * x + y * y))), on


def _circle_at(grey: np.ndarray, border: float, threshold: float) -> Circle | None:
    lit = cv2.morphologyEx((grey > threshold).astype(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    if lit.mean() < 0.1 or len(points := _outline(lit)) < _RAYS / 5:
        return None
    circle, on = _fit(points)
    height, width = grey.shape
    centred = abs(circle.x - width / 2) < 0.2 * width and abs(circle.y - height / 2) < 0.2 * height
    if not centred or circle.radius < 0.3 * _SIDE or on.sum() < max(_RAYS / 5, 0.5 * len(points)):
        return None
    # A lens cuts the light off. Vignetting, the moon's halo and a lit cloud fade out instead.
    distance = circle.distance(grey.shape)
    rings = (0.7, 0.78), (0.86, 0.94), (1.03, 1.08), (1.03, 9)
    further_in, inside, outside, beyond = (grey[(distance > near) & (distance < far)] for near, far in rings)
    if not inside.size or not outside.size:
        return None
    step = np.median(inside) - border
    sharp = step >= max(4, 0.55 * (np.median(further_in) - border))
    sharp = sharp and np.median(outside) - border < 0.3 * step and np.quantile(beyond, 0.75) - border < 0.3 * step
    return circle if sharp else None


def find_circle(pixels: np.ndarray) -> Circle | None:
    """The lit disc of an RGB fisheye frame, even if the frame cuts it; None for an ordinary photo."""
    height, width = pixels.shape[:2]
    if min(height, width) < 32 or max(height, width) > 3 * min(height, width):
        return None
    if (border := _border_level(pixels)) > _MAX_BORDER:
        return None
    scale = _SIDE / min(height, width)
    small = cv2.resize(pixels, None, fx=scale, fy=scale, interpolation=cv2.INTER_LINEAR)
    grey = cv2.medianBlur(cv2.max(cv2.max(small[..., 0], small[..., 1]), small[..., 2]), 3)
    contrast = float(np.median(grey[_SIDE // 4 : -_SIDE // 4, _SIDE // 4 : -_SIDE // 4])) - border
    if 1 < contrast < _DIM:  # averaging finds the steps between the grey levels
        grey = cv2.resize(pixels.astype(np.float32), grey.shape[::-1], interpolation=cv2.INTER_AREA).mean(2)
        grey = cv2.medianBlur(grey, 5) * np.float32(_DIM / contrast)
        border, contrast = _border_level(grey), _DIM
    for share in (0.12, 0.25, 0.4):
        if circle := _circle_at(grey, border, border + max(3, share * contrast)):
            return circle.scaled(1 / scale)
    return None
