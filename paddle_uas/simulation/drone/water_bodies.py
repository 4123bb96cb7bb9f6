"""Simulated water without its surface: clear over a visible bed, or turbid with fronts and billows."""

from collections.abc import Sequence

import numpy as np

from paddle_uas.drone.fields import blur
from paddle_uas.drone.io.bands import BANDS, GREEN, NIR
from paddle_uas.simulation.drone.land import Lands
from paddle_uas.simulation.drone.shadows import BLUENESS
from paddle_uas.simulation.drone.shapes import across, ragged
from paddle_uas.simulation.drone.spectra import WaterOptics
from paddle_uas.simulation.drone.water import any_water_colour, column, plumes
from paddle_uas.simulation.noise import fractal, log_uniform, patches

_SAND = np.array([0.3, 0.4, 0.47, 0.5, 0.52])
_WEED = np.array([0.035, 0.07, 0.05, 0.18, 0.3])  # seagrass, coral and overgrown rock


def _sediment(rng: np.random.Generator, side: int, size: float, usual: float) -> np.ndarray:
    """g/m³. A plume has a sharp, lobed edge, and is mottled within."""
    shape = side, side
    sediment = usual * np.exp(rng.uniform(0.02, 0.2) * fractal(rng, shape, size * 2, 3))
    if rng.random() < 0.45:
        field = fractal(rng, shape, size * log_uniform(rng, 0.25, 1.5), 6, rng.uniform(0.45, 0.7))
        if rng.random() < 0.5:
            field += across(rng, side) * (rng.uniform(1, 4) / side)
        mottle = np.exp(rng.uniform(0.05, 0.45) * fractal(rng, shape, size * log_uniform(rng, 0.06, 0.4), 4, 0.6))
        load = usual * log_uniform(rng, 0.2, 2.5) + log_uniform(rng, 1, 30)
        sediment += load * mottle * patches(field, rng.uniform(0.1, 0.7), log_uniform(rng, 0.1, 2))
    return sediment


def _bed(rng: np.random.Generator, side: int, size: float, rock: np.ndarray) -> np.ndarray:
    """The albedo of sand with patches of weed and reef, blurred by the water. `rock` is a log texture for the reef."""
    size *= log_uniform(rng, 0.3, 1)
    sand = _SAND * log_uniform(rng, 0.3, 1.3) * np.exp(rng.normal(0, 0.08, len(BANDS)))
    weed = _WEED * log_uniform(rng, 0.6, 3) * np.exp(rng.normal(0, 0.2, len(BANDS)))
    cover = ragged(rng, side, size * log_uniform(rng, 0.15, 1), rng.uniform(0.05, 0.95), log_uniform(rng, 0.2, 2.5))
    grain = fractal(rng, (side, side), size * log_uniform(rng, 0.03, 0.2), 4, 0.7) * log_uniform(rng, 0.03, 0.3)
    grain += (rock - rock.mean()) * (cover * log_uniform(rng, 0.08, 0.45) / (rock.std() + 0.02))
    if rng.random() < 0.3:  # waves focus the sun into a net of bright lines
        focus = np.abs(fractal(rng, (side, side), max(size * log_uniform(rng, 0.05, 0.25), 3), 2))
        grain += log_uniform(rng, 0.1, 0.6) * np.exp(focus * -rng.uniform(3, 8))
    cover = blur(cover, max(0.3, size * log_uniform(rng, 0.002, 0.02)))
    return (column(sand) + column(weed - sand) * cover) * np.exp(grain * (0.4 + cover))


class WaterBodies:
    """`colours` are the spectra of real water. Of the deep water drawn, `own_share` is like one of them.

    Reefs take their texture from `lands`, if given.
    """

    def __init__(self, colours: Sequence[np.ndarray], own_share: float, lands: Lands | None = None) -> None:
        self.colours, self.own_share, self.lands = colours, own_share, lands

    def _rock(self, rng: np.random.Generator, side: int) -> np.ndarray:
        if self.lands is None:
            return fractal(rng, (side, side), 8, 3, 0.8)
        return blur(self.lands.texture(rng).window(rng, side, rng.random() < 0.5)[0, GREEN], rng.uniform(0.6, 1.6))

    def _like_the_frames(self, rng: np.random.Generator, side: int, size: float) -> np.ndarray:
        own = self.colours[rng.integers(len(self.colours))] if self.colours and rng.random() < 0.75 else None
        colour = np.log(any_water_colour(rng) if own is None else own)
        drift = column(rng.uniform(0.01, 0.07) * rng.uniform(0.5, 1.5, len(BANDS))) * fractal(
            rng, (side, side), size, 2
        )
        scene = column(colour + rng.normal(0, 0.25) + rng.normal(0, 0.1, len(BANDS))) + drift
        for _ in range(rng.integers(3)):
            scene += plumes(rng, (side, side), size * log_uniform(rng, 0.15, 1))
        return np.exp(scene)

    def __call__(
        self,
        rng: np.random.Generator,
        side: int,
        size: float,
        shallow: float = 0.2,
        shore: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> np.ndarray:
        """Reflectance, bands x `side` x `side`, with features up to `size` wide. The bed shows with chance `shallow`.

        `shore` is the distance from a beach and that beach's albedo, which then goes on under the water.
        """
        optics, shape = WaterOptics(rng), (side, side)
        if shore is not None:
            depth = np.maximum(shore[0], 0) * (log_uniform(rng, 1, 12) / size) + 0.01
            water = optics.reflectance(_sediment(rng, side, size, log_uniform(rng, 1, 60)), depth, shore[1])
        elif rng.random() < shallow:
            depth = log_uniform(rng, 0.4, 5) * np.exp(rng.uniform(0.03, 0.35) * fractal(rng, shape, size, 3))
            clear = np.full(shape, log_uniform(rng, 0.2, 4), np.float32)
            water = optics.reflectance(clear, depth, _bed(rng, side, size, self._rock(rng, side)))
        elif rng.random() < self.own_share:
            water = self._like_the_frames(rng, side, size)
        else:
            water = optics.reflectance(_sediment(rng, side, size, log_uniform(rng, 0.5, 120)))
        if rng.random() < 0.3:  # the sky's reflection adds about as much to every band, and more towards the sun
            sheen = patches(fractal(rng, shape, size * rng.uniform(0.6, 2), 2), rng.uniform(0.2, 0.8), 3)
            amount = min(float(water[NIR].mean()), 0.025) * log_uniform(rng, 0.2, 1.5)
            water += column(amount * np.exp(rng.uniform(0, 1) * BLUENESS)) * sheen
        return water
