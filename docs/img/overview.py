"""Draws overview.jpg with the shipped models: python docs/img/overview.py"""

from pathlib import Path

import cv2
import numpy as np

import paddle_uas
from paddle_uas.drone.fields import resize, true_colour
from paddle_uas.simulation.generated import drone_scene, sky_image

sky = sky_image(np.random.default_rng(3), 300, cover=0.45)[0]
pond = drone_scene(np.random.default_rng(0), (900, 1200))[0]
panels = [sky, paddle_uas.segment(sky).overlay()]
panels += [true_colour(resize(image, (300, 400)), 0.2) for image in (pond, paddle_uas.correct(pond).image)]
picture = np.hstack([np.pad(panel, [(0, 0), (0, 6), (0, 0)], constant_values=255) for panel in panels])
cv2.imwrite(str(Path(__file__).with_suffix(".jpg")), picture[:, :-6, ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])
