"""From the light graph's answer to the gain that lifts each overview cell."""

import cv2
import numpy as np

from paddle_uas.drone import features
from paddle_uas.drone.fields import blur
from paddle_uas.drone.overview import Overview
from paddle_uas.drone.shadows import BLUENESS
from paddle_uas.runtime import Graph

_FAINT, _CLEAR = 0.02, 0.3  # the log depth at a shadow's outer edge, and the least in its core


def read_scene(graph: Graph, overview: Overview) -> np.ndarray:
    """The light graph's channels for each cell, averaged over the four mirror images of the scene."""
    height, width = overview.valid.shape
    cells = features.light_input(overview)
    # The graph has learnt invalid cells as the edge of a mosaic, so they are what it is padded with.
    padding = [(0, 0), (0, -height % features.SIZE_STEP), (0, -width % features.SIZE_STEP)]
    total = np.zeros((features.LIGHT_OUTPUTS, height, width), np.float32)
    for down, across in ((1, 1), (-1, -1), (1, -1), (-1, 1)):
        total += graph(np.pad(cells[:, ::down, ::across], padding)[None])[0, :, :height, :width][:, ::down, ::across]
    return total / 4


def log_gains(scene: np.ndarray, overview: Overview) -> np.ndarray:
    """Bands x cells, and exactly 0 outside the shadows that the graph is sure of."""
    depth, shaded = scene[features.DEPTH], scene[features.SHADED]
    candidate = (depth > _FAINT) & (shaded > 0.2) & overview.valid
    count, labels = cv2.connectedComponents(candidate.view(np.uint8))
    sure = np.bincount(labels[(depth > _CLEAR) & (shaded > 0.9)], minlength=count)
    kept = (sure >= np.maximum(20, 0.1 * np.bincount(labels.ravel(), minlength=count)))[labels] & candidate
    return (depth - blur(scene[features.TILT], 1) * BLUENESS[:, None, None]).clip(0, 2.5) * kept
