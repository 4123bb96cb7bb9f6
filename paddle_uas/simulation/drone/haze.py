"""Water under wide fields of glint, as overview cells: what the water network learns from."""

import numpy as np

from paddle_uas.drone.fields import blur, each_band, grow
from paddle_uas.drone.io.bands import BANDS, GREEN, RED
from paddle_uas.drone.methods.physical.band_map import mix
from paddle_uas.drone.methods.physical.features import NOISE_FLOOR, RIPPLE, dark_offset, log, water_input
from paddle_uas.drone.methods.physical.water_colour import first_guess
from paddle_uas.simulation.drone.cells import CellScenes, moored
from paddle_uas.simulation.drone.sensors import Sensor
from paddle_uas.simulation.drone.shadows import scene_shade
from paddle_uas.simulation.drone.shapes import shoreline
from paddle_uas.simulation.drone.textures import FLOOR, MEAN, twice
from paddle_uas.simulation.drone.water import column
from paddle_uas.simulation.noise import fractal, log_uniform


def hazy_water(scenes: CellScenes, rng: np.random.Generator) -> dict[str, np.ndarray]:
    side, sensor = scenes.side, Sensor.draw(rng, scenes.optional, rgb_weight=0.4)
    wet = shoreline(rng, side) > 0
    if rng.random() < 0.7 or wet.mean() < 0.2:
        wet = np.ones_like(wet)
    water = scenes.surface(rng, scenes.bodies(rng, side, side, shallow=0.6 if sensor.photo else 0.1))
    exposure = sensor.exposure(rng, water[MEAN])
    # The same sparkles come with more or less haze between them.
    glint = scenes.glint(rng, 1 / float(exposure[GREEN, 0, 0]) if sensor.photo else None)
    glint[FLOOR] *= column(log_uniform(rng, 0.75, 1.3) * np.exp(rng.normal(0, 0.04, len(BANDS))))
    if rng.random() < 0.25:
        glint *= 1 - scene_shade(rng, side)
    scene = water + glint
    # Amid glint a cell's darkest spot is where the glint is least, not where the ripple is deepest.
    scene[FLOOR] += np.minimum(glint[FLOOR] + 0.01 * glint[MEAN], 0.85 * np.maximum(water[MEAN] - water[FLOOR], 1e-6))
    afloat = np.zeros_like(wet)
    if rng.random() < 0.35:
        cover = moored(rng, scene)
        afloat, shadow = cover > 0.1, np.roll(cover > 0.3, rng.integers(-2, 3, 2), (0, 1))
        scene[FLOOR] = np.where(shadow, water[FLOOR] * rng.uniform(0.3, 0.8), scene[FLOOR])

    # What the light graph would call calm: it is strict or lax, unevenly, and wary of the shore.
    haze = (glint[FLOOR][RED] + rng.uniform(0, 0.1) * glint[RED]) / (water[FLOOR][RED] + NOISE_FLOOR)
    limit = log_uniform(rng, 0.008, 0.07) * np.exp(0.4 * fractal(rng, wet.shape, rng.uniform(3, 20), 2))
    calm = (1 - 0.1 * blur(haze, rng.uniform(0.6, 1.5)) / limit) * ~grow(afloat | ~wet, 1)
    if rng.random() < (0.6 if sensor.photo else 0.2):  # on water of a kind that it does not know, it may find none
        calm *= fractal(rng, wet.shape, rng.uniform(10, side), 3) > rng.uniform(-1, 4)

    offset = sensor.offset(rng, water[MEAN] * exposure)
    scene = np.minimum(scene * twice(exposure) + twice(offset), 1 if sensor.photo else np.inf)
    mean = scene[MEAN][sensor.indices]
    floor, clean = np.minimum(scene[FLOOR][sensor.indices], mean), (water[MEAN] * exposure + offset)[sensor.indices]
    offset = dark_offset(floor, wet)
    mean, floor, clean = (log(cells + offset) for cells in (mean, floor, clean))
    guess, trust = first_guess(floor, calm, wet)
    clean = each_band(lambda band: blur(band, 0.7), clean) - RIPPLE
    return {
        "hazy": water_input(floor, mean, guess, trust, wet, sensor.bands),
        "colour": mix(sensor.bands.to_model, clean - guess),
        "colour_weight": (wet * (0.15 + np.minimum(2 * glint[RED] / (water[RED] + NOISE_FLOOR), 1)))[None],
    }
