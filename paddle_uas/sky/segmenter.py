"""Finds the clouds in one view, with a network or with the red/blue threshold."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import cv2
import numpy as np

from paddle_uas.errors import UserError
from paddle_uas.runtime import Model
from paddle_uas.sky import cover
from paddle_uas.sky.camera.circle import Circle
from paddle_uas.sky.camera.view import STARS, View, resize

THRESHOLD = 128
RED_OVER_BLUE = 0.77
_BLACK, _WHITE = 12, 250  # a sky this dark all over shows mostly noise and rounding, and one this bright nothing
_CERTAINTY = np.maximum(np.arange(256), 255 - np.arange(256)).astype(np.uint8)
_CLOUD_TINT, _CLOUD_EDGE, _NOT_SKY_TINT = (64, 24, 0), (255, 96, 0), (70, 0, 90)


@dataclass(frozen=True)
class Scores:
    """uint8 maps over a view's box, at any resolution. A score of THRESHOLD or more means yes.

    `cloud` holds for a pixel if it is sky. `not_sky` is None for a method without that class. With `probabilities`,
    a score is 255 times one. `thresholds` are those of the model's `deploy.yaml`.
    """

    cloud: np.ndarray
    not_sky: np.ndarray | None = None
    probabilities: bool = False
    needs_colour: bool = True
    thresholds: Mapping[str, float] = field(default_factory=dict)


Scorer = Callable[[View], Scores]


def network_scorer(model: Model) -> Scorer:
    manifest = model.manifest
    channels = len(manifest.classes) - 1 if manifest.classes else 1

    def score(view: View) -> Scores:
        tensor = view.tensor(manifest.input_size, manifest.bands, manifest.scale)
        maps = [cv2.convertScaleAbs(plane, alpha=255) for plane in model.graphs["model"](tensor[None])[0]]
        if len(maps) != channels:
            raise UserError(f"The model's graph tells {len(maps) + 1} classes apart, not those of its deploy.yaml.")
        not_sky = maps[1] if channels > 1 else None
        return Scores(maps[0], not_sky, True, STARS not in manifest.bands, manifest.thresholds or {})

    return score


def ratio_scorer(view: View) -> Scores:
    levels = view.frame.levels[view.box(view.frame.pixels.shape)]
    ratio = levels[..., 0] / np.maximum(levels[..., 2], np.float32(0.5))
    return Scores(np.clip(np.ceil((ratio - RED_OVER_BLUE) * 256) + THRESHOLD - 1, 0, 255).astype(np.uint8))


@dataclass(frozen=True)
class Segmentation:
    """One frame's result. The mask is made on first use, since the cover does not need it at full size."""

    view: View
    box_scores: Scores

    def _over_image(self, box_map: np.ndarray, shape: tuple[int, ...], outside: int = 0) -> np.ndarray:
        """One of the `box_scores` over the whole image, at `shape`."""
        if self.view.circle is None:
            return resize(box_map, shape)
        whole = np.full(shape, outside, np.uint8)
        box = whole[self.view.box(shape)]
        box[:] = resize(box_map, box.shape)
        return whole

    def _usable_sky(self, shape: tuple[int, ...]) -> np.ndarray | None:
        """True on the usable sky; None if that is every pixel."""
        usable, not_sky = self.view.usable_at(shape), self.box_scores.not_sky
        if not_sky is None or not_sky.max() < THRESHOLD:
            return usable
        sky = self._over_image(not_sky, shape, 255) < THRESHOLD
        return sky if usable is None else sky & usable

    @cached_property
    def _sky(self) -> np.ndarray | None:
        return self._usable_sky(self.view.frame.pixels.shape[:2])

    @cached_property
    def _cloud_scores(self) -> np.ndarray:
        return self._over_image(self.box_scores.cloud, self.view.frame.pixels.shape[:2])

    def scores(self, shape: tuple[int, ...]) -> np.ndarray:
        """The cloud score, 0 to 255, over the image at `shape`; 0 off the usable sky, and in a frame with no cover."""
        if self._refusal:
            return np.zeros(shape, np.uint8)
        if shape == self._cloud_scores.shape:
            scores, sky = self._cloud_scores, self._sky
        else:
            scores, sky = self._over_image(self.box_scores.cloud, shape), self._usable_sky(shape)
        return scores if sky is None else scores * sky

    def _mask(self, shape: tuple[int, ...]) -> np.ndarray:
        return cv2.threshold(self.scores(shape), THRESHOLD - 1, 255, cv2.THRESH_BINARY)[1]

    @cached_property
    def _working_mask(self) -> np.ndarray:
        return self._mask(self.view.frame.pixels.shape[:2])

    @cached_property
    def _sample(self) -> np.ndarray:
        """A few thousand of the pixels that the view leaves, as rows of RGB."""
        pixels, usable = self.view.frame.pixels, self.view.usable
        every = slice(None, None, max(1, min(pixels.shape[:2]) // 40))
        return pixels[every, every].reshape(-1, 3) if usable is None else pixels[every, every][usable[every, every]]

    @cached_property
    def _blank(self) -> bool:
        """Whether the frame is black, white or wholly masked."""
        lit, unsaturated = np.count_nonzero(self._sample > _BLACK), np.count_nonzero(self._sample < _WHITE)
        return bool(min(lit, unsaturated) <= 0.02 * self._sample.size)

    @cached_property
    def _no_sky(self) -> bool:
        """Whether too little of what the circle and the mask leave is sky."""
        usable = self.view.usable
        offered = 1 if usable is None else np.count_nonzero(usable) / usable.size
        return self.usable_fraction <= offered * self.box_scores.thresholds.get("min_sky_share", 0)

    @cached_property
    def _refusal(self) -> str:
        if self._blank:
            return "no usable sky: the frame is black, white or wholly masked"
        if self._no_sky:
            return "no usable sky: the frame shows little or none"
        if self.confidence is not None and self.confidence < self.box_scores.thresholds.get("min_confidence", 0):
            return "cannot tell cloud from clear sky in this frame"
        return ""

    @cached_property
    def mask(self) -> np.ndarray:
        """uint8 at the image's own size: 255 for cloud, 0 for everything else."""
        shape = self.view.frame.shape
        return self._working_mask if shape == self.view.frame.pixels.shape[:2] else self._mask(shape)

    def sky_at(self, shape: tuple[int, ...]) -> np.ndarray:
        """uint8 over the image at `shape`: 255 for usable sky, clear or cloud, and 0 for everything else."""
        sky = self._usable_sky(shape)
        return np.full(shape, 0 if self._blank else 255, np.uint8) * (True if sky is None else sky)

    @cached_property
    def sky_mask(self) -> np.ndarray:
        """`sky_at` the image's own size."""
        return self.sky_at(self.view.frame.shape)

    @cached_property
    def usable_fraction(self) -> float:
        """The share of the frame's pixels, 0 to 1, that show sky."""
        if self._blank:
            return 0.0
        return 1.0 if self._sky is None else int(np.count_nonzero(self._sky)) / self._sky.size

    @cached_property
    def confidence(self) -> float | None:
        """The share of the usable sky, 0.5 to 1, that the network expects to have right; None if there is none."""
        if not self.box_scores.probabilities or self._no_sky:
            return None
        sky = None if self._sky is None else self._sky.view(np.uint8)
        return cv2.mean(cv2.LUT(self._cloud_scores, _CERTAINTY), sky)[0] / 255

    @cached_property
    def cloud_fraction(self) -> float | None:
        """0 to 1; None if the frame shows no usable sky, or cannot be judged."""
        if self._refusal:
            return None
        mask, circle = self._working_mask, self.circle
        scale = mask.shape[0] / self.view.frame.shape[0]
        return cover.cloud_fraction(mask > 0, self._sky, circle.scaled(scale) if circle else None)

    @property
    def oktas(self) -> int | None:
        return cover.oktas(self.cloud_fraction)

    @property
    def circle(self) -> Circle | None:
        """The fisheye circle that was found or given."""
        return self.view.circle

    @property
    def time(self) -> datetime | None:
        return self.view.frame.time

    @property
    def note(self) -> str:
        """Why the cover is missing or doubtful; otherwise empty."""
        if self._refusal or not self.box_scores.needs_colour:
            return self._refusal
        red, green, blue = self._sample.T
        if np.array_equal(red, green) and np.array_equal(green, blue):
            return "grey image: there is no colour to judge by, so the cover is unreliable"
        return ""

    def overlay(self) -> np.ndarray:
        """RGB at the working size: clouds orange and outlined, what is not sky purple, and what is masked dimmed."""
        picture = self.view.frame.pixels.copy()
        cloud, usable = self._working_mask, self.view.usable
        picture[cloud > 0] = picture[cloud > 0] * 0.75 + _CLOUD_TINT
        picture[cloud > cv2.erode(cloud, None)] = _CLOUD_EDGE
        if self._sky is not None:
            not_sky = ~self._sky if usable is None else usable & ~self._sky
            picture[not_sky] = picture[not_sky] * 0.55 + _NOT_SKY_TINT
        if usable is not None:
            picture[~usable] //= 3
        return picture
