"""Shifts and turns placed captures a little, so that the ground that they share lies in one place."""

from collections.abc import Sequence

import numpy as np
import rasterio

from paddle_uas.drone.flight.least_squares import cauchy, conjugate_gradients
from paddle_uas.drone.flight.placement import Placement
from paddle_uas.drone.flight.ties import GRID, Ties

_POINTS_A_PAIR = 6
# Standard errors. The first two are shares of the height: a tilt of 5° moves a capture by 0.09 of it.
_TIE_ERROR, _SHIFT_ERROR, _TURN_ERROR = 0.03, 0.08, np.radians(10)


def _tie_points(ties: Ties, placements: Sequence[Placement], shape: tuple[int, int]) -> np.ndarray:
    """2 x n: east + i x north of some of the ties, as `a` and as `b` place them."""
    chosen = np.linspace(0, len(ties.cells) - 1, _POINTS_A_PAIR).astype(int)
    in_a, in_b = np.array(np.divmod(ties.cells[chosen], GRID[1])).T, ties.places[chosen].astype(float)
    points = []
    for placement, cells in zip(placements, (in_a, in_b), strict=True):
        rows, columns = ((cells + 0.5) / GRID * shape).T
        east, north = placement.transform @ (columns, rows)
        points.append(east + 1j * north)
    return np.array(points)


def _step(
    ends: np.ndarray, arms: np.ndarray, gaps: np.ndarray, weights: np.ndarray, priors: np.ndarray, now: np.ndarray
) -> np.ndarray:
    """One Gauss-Newton step on `now`: 3 x captures of east, north and turn.

    `ends` are each tie's two captures, and `arms` its offsets from their middles, both 2 x ties.
    """
    count, signs = now.shape[1], np.array([[1], [-1]])

    def gather(values: np.ndarray) -> np.ndarray:
        return np.bincount(ends.ravel(), np.broadcast_to(values, ends.shape).ravel(), count)

    def pulls(misfits: np.ndarray) -> np.ndarray:
        forces = signs * weights * misfits
        return np.array([gather(forces.real), gather(forces.imag), gather((forces * arms.conj()).imag)])

    def apply(flat: np.ndarray) -> np.ndarray:
        east, north, turn = change = flat.reshape(now.shape)
        moves = (east + 1j * north)[ends] + 1j * turn[ends] * arms
        return (pulls(moves[0] - moves[1]) + priors * change).reshape(flat.shape)

    diagonal = np.array([gather(weights), gather(weights), gather(weights * np.abs(arms) ** 2)]) + priors
    target = (-pulls(gaps) - priors * now).reshape(1, -1)
    return now + conjugate_gradients(apply, target, diagonal.ravel(), np.zeros_like(target), 100).reshape(now.shape)


def adjust(placements: dict[int, Placement], pairs: Sequence[Ties], shape: tuple[int, int]) -> dict[int, Placement]:
    """`placements` are by the captures' numbers in `pairs`. A capture that matches no other stays where it is."""
    pairs = [ties for ties in pairs if ties.a in placements and ties.b in placements]
    if not pairs:
        return placements
    middles, height = np.zeros(max(placements) + 1, complex), np.median([p.height for p in placements.values()])
    for number, placement in placements.items():
        middles[number] = complex(*placement.transform @ (shape[1] / 2, shape[0] / 2))
    ends = np.repeat([(ties.a, ties.b) for ties in pairs], _POINTS_A_PAIR, axis=0).T
    arms = np.hstack([_tie_points(t, (placements[t.a], placements[t.b]), shape) for t in pairs]) - middles[ends]
    priors = 1 / np.array([[_SHIFT_ERROR * height], [_SHIFT_ERROR * height], [_TURN_ERROR]]) ** 2
    now, error = np.zeros((3, len(middles))), _TIE_ERROR * float(height)
    for leniency in (20, 4, 2):
        turned = arms * np.exp(1j * now[2])[ends]
        points = (middles + now[0] + 1j * now[1])[ends] + turned
        gaps = points[0] - points[1]
        now = _step(ends, turned, gaps, cauchy(np.abs(gaps), leniency * error) / error**2, priors, now)
    adjusted = {}
    for number, (transform, own_height, heading) in placements.items():
        (east, north, turn), middle = now[:, number].tolist(), middles[number]
        rotation = rasterio.Affine.rotation(np.degrees(turn), (middle.real, middle.imag))
        moved = rasterio.Affine.translation(east, north) @ rotation @ transform
        adjusted[number] = Placement(moved, own_height, float(heading - np.degrees(turn)) % 360)
    return adjusted
