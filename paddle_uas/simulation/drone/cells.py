"""Whole scenes under simulated cloud, as overview cells: what the light network learns from."""

from collections.abc import Sequence

import cv2
import numpy as np

from paddle_uas.drone.fields import blur
from paddle_uas.drone.io.bands import BANDS, GREEN, RED
from paddle_uas.drone.methods.physical.features import (
    NOISE_FLOOR,
    SIZE_STEP,
    UMBRA_MARGIN,
    input_channels,
    light_input,
    log,
)
from paddle_uas.simulation.drone import shadows
from paddle_uas.simulation.drone.glint import burnt_out
from paddle_uas.simulation.drone.ground import Piece
from paddle_uas.simulation.drone.land import Lands, damp_shore
from paddle_uas.simulation.drone.sensors import Sensor
from paddle_uas.simulation.drone.shapes import data_area, shoreline, window
from paddle_uas.simulation.drone.textures import FLOOR, MEAN, cells_of, twice
from paddle_uas.simulation.drone.water import column, gated, synthetic_glint
from paddle_uas.simulation.drone.water_bodies import WaterBodies
from paddle_uas.simulation.drone.waves import mirrored
from paddle_uas.simulation.noise import fractal, log_uniform, weighted_index

_GLINT_THRESHOLDS = 0.07, 0.17, 0.3, 0.4  # the low ones keep the faint haze that lies round real glint


def _glint_bank(pieces: Sequence[Piece]) -> list[tuple[np.ndarray, float]]:
    """Fields of glint in cells of several sizes, each with the reflectance at which its green saturates."""
    rng = np.random.default_rng(0)
    real = [piece for piece in pieces if (piece.strength > 0.7).mean() > 0.01]
    fields = [
        gated(piece.excess, piece.strength, _GLINT_THRESHOLDS[(index + turn) % 4])
        for index, piece in enumerate(real)
        for turn in (0, 2)
    ]
    fields += [burnt_out(rng, fields[index]) for index in np.argsort([-field.mean() for field in fields])[:12]]
    fields += [synthetic_glint(rng, (512, 512)) for _ in range(6)]
    for _ in range(12):
        flashes = mirrored(rng, 512, log_uniform(rng, 5, 20)).sun
        fields.append(np.repeat(np.minimum(flashes[None] * rng.uniform(0.5, 2), 0.5), len(BANDS), 0))
    return [
        (cells_of(field, cell), max(float(np.quantile(field[GREEN, ::4, ::4], 0.999)), 0.05))
        for index, field in enumerate(fields)
        for cell in (8, (16, 4, 16, 16, 4, 2)[index % 6])
    ]


def moored(rng: np.random.Generator, scene: np.ndarray) -> np.ndarray:
    """Adds boats, buoys and lines of floats to `scene`, and returns their cover of each cell."""
    side = scene.shape[1]
    things = np.zeros((side, side), np.uint8)
    for _ in range(rng.integers(1, 5)):
        centre, length = rng.integers(side, size=2), log_uniform(rng, 0.5, 8)
        if rng.random() < 0.65:
            cv2.ellipse(things, centre.tolist(), (int(length), int(length / 3)), rng.uniform(0, 180), 0, 360, 255, -1)
        else:
            cv2.line(things, centre.tolist(), rng.integers(side, size=2).tolist(), int(rng.uniform(20, 160)))
    cover = blur(things, 0.5) / 255
    paint = column(log_uniform(rng, 0.06, 0.7) * np.exp(rng.normal(0, 0.25, len(BANDS))))
    scene[MEAN] += cover * (paint - scene[MEAN])
    scene[FLOOR] += cover**6 * (paint - scene[FLOOR])
    return cover


class CellScenes:
    """Scenes of `side` x `side` cells, in any band set that lacks only `optional` bands."""

    def __init__(
        self, pieces: Sequence[Piece], lands: Lands, bodies: WaterBodies, side: int, optional: Sequence[str]
    ) -> None:
        self.lands, self.bodies, self.side, self.optional = lands, bodies, side, optional
        wet = [piece for piece in pieces if piece.water.mean() > 0.9]
        calm = [piece.ripple for piece in sorted(wet, key=lambda piece: piece.rough.mean())[: len(wet) // 2 + 1]]
        calm = calm or [0.03 * np.random.default_rng(0).standard_normal((len(BANDS), 512, 512), np.float32)]
        self.ripples = [log(cells_of(np.exp(ripple), cell)) for ripple in calm for cell in (4, 8, 16)]
        self.glints = _glint_bank(wet)
        self._glint_ends = np.cumsum([np.sqrt(cells[FLOOR].mean() + 1e-4) for cells, _ in self.glints])

    def surface(self, rng: np.random.Generator, body: np.ndarray) -> np.ndarray:
        """The cells of the water `body` under real ripples, and at times under waves that are wider than a cell."""
        ripple = window(rng, self.ripples[rng.integers(len(self.ripples))], self.side) * log_uniform(rng, 0.6, 2.5)
        if rng.random() < 0.25:
            waves = fractal(rng, (self.side, self.side // 3), log_uniform(rng, 2, 6), 2, 0.8)
            waves = window(rng, cv2.resize(waves, (self.side, self.side))[None], self.side)
            ripple += waves * log_uniform(rng, 0.01, 0.07)
        return np.exp(ripple) * twice(body)

    def glint(self, rng: np.random.Generator, white: float | None) -> np.ndarray:
        """Glint's means and floors. `white` is the reflectance at which the camera clips, if it is a photo."""
        cells, ceiling = self.glints[weighted_index(rng, self._glint_ends)]
        gain = log_uniform(rng, 0.4, 1.5) if white is None else white / ceiling * rng.uniform(0.7, 1.5)
        glint = window(rng, cells, self.side, log_uniform(rng, 0.7, 1.4))
        glint *= column(twice(gain * np.exp(rng.normal(0, 0.08, len(BANDS)))))
        return glint

    def _ground(self, rng: np.random.Generator, photo: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The sunlit scene, each cell's share of water, and the water alone: dry land, open water, or a shore."""
        side, kind = self.side, rng.random()
        if kind < 0.6:
            return np.exp(self.lands(rng, side, True)).reshape(-1, side, side), np.zeros((side, side), np.float32), None
        if kind < 0.8:
            water = self.surface(rng, self.bodies(rng, side, side, shallow=0.5 if photo else 0.12))
            return water.copy(), np.ones((side, side), np.float32), water
        offshore, beach = shoreline(rng, side), rng.random() < 0.45
        land = self.lands.sand(rng, offshore, True) if beach else self.lands(rng, side, True)
        if rng.random() < (0.8 if beach else 0.2):
            land -= damp_shore(rng, offshore, side * log_uniform(rng, 0.04, 0.4))
        land = np.exp(land).reshape(-1, side, side)
        shelving = beach and rng.random() < 0.75
        water = self.surface(rng, self.bodies(rng, side, side, shore=(offshore, land[MEAN]) if shelving else None))
        wet = np.clip(offshore / log_uniform(rng, 0.7, 3) + 0.5, 0, 1)
        return land + np.repeat([wet, np.minimum(2 * wet, 1)], len(BANDS), 0) * (water - land), wet, water

    def __call__(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        side, sensor = self.side, Sensor.draw(rng, self.optional)
        scene, wet, water = self._ground(rng, sensor.photo)
        shade, calm = shadows.scene_shade(rng, side), wet > 0.99
        exposure = sensor.exposure(rng, scene[MEAN])
        if water is not None and rng.random() < 0.4:
            calm &= moored(rng, scene) < 0.08
        light = shadows.light_under(rng, shade)
        if rng.random() < 0.35 and shade.any():
            scene *= shadows.diffuse_look(rng, scene, shade * (1 - wet))
        scene *= twice(light)
        if water is not None and rng.random() < 0.7:
            glint = self.glint(rng, 1 / float(exposure[GREEN, 0, 0]) if sensor.photo else None) * (wet * (1 - shade))
            calm &= blur(glint[FLOOR][RED] / (water[FLOOR][RED] + NOISE_FLOOR), 0.7) < 0.035
            scene += glint
        scene *= twice(exposure) * sensor.falloff(rng, side)
        if sensor.photo:
            np.minimum(scene, 1, out=scene)
        elif water is not None:
            scene += twice(sensor.offset(rng, water[MEAN] * exposure))
        mean, floor = scene[MEAN][sensor.indices], scene[FLOOR][sensor.indices]
        valid, loss = data_area(rng, side, 0.2), -np.log(light)
        slope = np.tensordot(-shadows.BLUENESS / np.square(shadows.BLUENESS).sum(), loss, 1)
        # A raster seldom fills the graph's size, and a small one is a fraction of it.
        kind, cells = rng.random(), np.zeros((input_channels("light", self.optional), side, side), np.float32)
        height, width = side - rng.integers(min(SIZE_STEP, side // 2) if kind < 0.3 else 1, size=2)
        if kind < 0.04:
            height, width = rng.integers(side // 6, side // 2, size=2)
        valid[height:] = valid[:, width:] = False
        if valid.any():
            part = np.s_[..., :height, :width]
            cells[part] = light_input(mean[part], np.minimum(floor, mean)[part], valid[part].copy(), sensor.bands)
        hidden = np.where(shade > 0.999, 1, (shade > 0) * (UMBRA_MARGIN + (1 - 2 * UMBRA_MARGIN) * shade))
        return {
            "cells": cells,
            "light": np.stack([loss.mean(0), slope]),
            "light_weight": np.stack([valid, 0.2 * valid * (shade > 0.05)], dtype=np.float32),
            "cover": np.stack([np.clip(shade * 10 - 0.5, 0, 1), wet, calm, hidden]),
            "cover_weight": np.stack([valid, 0.7 * valid, 0.7 * valid * (wet > 0.01), 1.5 * valid], dtype=np.float32),
        }
