"""Finds every overlap of a flight, with the small copies kept on disk."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from paddle_uas.drone.flight.matching import Features, find_features, match
from paddle_uas.drone.flight.neighbours import Pair, pairs_in_space, pairs_in_time
from paddle_uas.drone.flight.ties import Ties, find_ties, thumbnail
from paddle_uas.utils.parallel import thread_map

_MOVED = 3.0  # metres between two GPS fixes, past which the camera has surely moved


class Overlap(NamedTuple):
    ties: Ties
    homography: np.ndarray
    """From photo `ties.a` to `ties.b`, both in shares of their sides."""


class Layout(NamedTuple):
    """How the photos of a flight lie, in metres east and north or, without GPS, in photo widths."""

    pairs: list[Ties]
    positions: np.ndarray
    """Photos x 2, and NaN where unknown."""
    axes: np.ndarray
    """Photos x 2 x 2: the steps on the ground along a photo's width and down its height, as columns. NaN if unknown."""
    has_gps: bool


class SmallCopy(NamedTuple):
    """What is kept of a photo for matching. `aspect` is its height over its width."""

    features: Features
    thumbnail: np.ndarray
    aspect: float

    @classmethod
    def of(cls, image: np.ndarray, usable: np.ndarray) -> "SmallCopy":
        """`image` is linear, bands x height x width. `usable` marks the pixels that tell of the light."""
        return cls(find_features(image.mean(0), usable), thumbnail(image, usable), image.shape[1] / image.shape[2])


class SmallCopies:
    """The features and the thumbnail of each photo, in a scratch folder."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.load = lru_cache(maxsize=64)(self._load)
        self.aspects: dict[int, float] = {}

    def add(self, key: int, copy: SmallCopy) -> None:
        self.aspects[key] = copy.aspect
        with (self._folder / f"{key}.npy").open("wb") as file:
            for array in (*copy.features, copy.thumbnail):
                np.save(file, array)

    def _load(self, key: int) -> tuple[Features, np.ndarray]:
        with (self._folder / f"{key}.npy").open("rb") as file:
            return Features(np.load(file), np.load(file), np.load(file)), np.load(file)


def _seen_at(homography: np.ndarray, aspect: float, x: float = 0.5) -> complex:
    """Where a point of one photo's middle row lies in the other: right + i x up from its centre, in its widths."""
    column, row, scale = homography @ (x, 0.5, 1)
    return complex(column / scale - 0.5, (0.5 - row / scale) * aspect)


def _dead_reckoning(overlaps: list[Overlap], aspects: list[float]) -> np.ndarray:
    """Photos x 2, for a flight without GPS: the track that the matches of successive photos trace."""
    steps = {(found.ties.a, found.ties.b): np.linalg.inv(found.homography) for found in overlaps}
    places, turns = np.zeros(len(aspects), complex), np.ones(len(aspects), complex)
    for b in range(1, len(aspects)):
        places[b], turns[b] = places[b - 1], turns[b - 1]
        for a in (b - 2, b - 1):
            if (a, b) in steps:
                centre, right = (_seen_at(steps[a, b], aspects[a], x) for x in (0.5, 0.51))
                places[b] = places[a] + turns[a] * centre
                turns[b] = turns[a] * np.exp(1j * np.angle(right - centre))
    return np.stack([places.real, places.imag], 1)


def _axes(overlaps: list[Overlap], positions: np.ndarray, aspects: list[float]) -> np.ndarray:
    """Each photo's turn and scale: those that take its neighbours' centres, as it sees them, to their positions."""
    places = positions @ (1, 1j)
    products, squares = np.zeros(len(places), complex), np.zeros(len(places))
    for (a, b, *_), homography in overlaps:
        for viewer, other, to_viewer in ((a, b, np.linalg.inv(homography)), (b, a, homography)):
            seen, step = _seen_at(to_viewer, aspects[viewer]), places[other] - places[viewer]
            if abs(seen) < 1 and np.isfinite(step):
                products[viewer] += step * seen.conjugate()
                squares[viewer] += abs(seen) ** 2
    across = products / np.maximum(squares, 1e-9) * np.where(squares > 0.01, 1, np.nan)
    down = -1j * across * aspects
    return np.array([[across.real, down.real], [across.imag, down.imag]]).transpose(2, 0, 1)


def find_layout(
    copies: SmallCopies, keys: list[int], positions: np.ndarray, advance: Callable[[float], object]
) -> Layout:
    """`keys` are in time order, and `positions` has their metres east and north, or NaN. `advance` adds up to 1."""

    def compare(pair: Pair) -> Overlap | None:
        a, b = pair
        (features_a, thumbnail_a), (features_b, thumbnail_b) = copies.load(keys[a]), copies.load(keys[b])
        homography = match(features_a, features_b, bool(np.hypot(*(positions[a] - positions[b])) > _MOVED))
        if homography is None:
            return None
        ties = find_ties(a, b, thumbnail_a, thumbnail_b, homography)
        return Overlap(ties, homography) if ties else None

    def compare_all(pairs: set[Pair], share: float) -> list[Overlap]:
        found = []
        for overlap in thread_map(compare, sorted(pairs)):
            found += [overlap] if overlap else []
            advance(share / len(pairs))
        return found

    overlaps, aspects = compare_all(pairs_in_time(len(keys)), 0.3), [copies.aspects[key] for key in keys]
    located = np.isfinite(positions).all(1)
    has_gps = bool(located.sum() > len(keys) / 2 and np.ptp(positions[located], axis=0).max() > _MOVED)
    track = positions if has_gps else _dead_reckoning(overlaps, aspects)
    overlaps += compare_all(pairs_in_space(track), 0.7)
    pairs = sorted((found.ties for found in overlaps), key=lambda ties: (ties.a, ties.b))
    return Layout(pairs, track, _axes(overlaps, track, aspects), has_gps)
