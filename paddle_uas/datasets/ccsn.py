"""Labels for CCSN, whose photos of clouds come with a genus and no mask."""

import cv2
import numpy as np

from paddle_uas.sky.io.labels import ANY_SKY, FULL, OBSTRUCTED, UNLABELLED

_LAYER_CLOUDS = ("St", "Ns", "As", "Sc")  # stratus, nimbostratus, altostratus and stratocumulus


def rough_label(photo: np.ndarray, genus: str) -> np.ndarray:
    """A training label for what is beyond doubt in an upright RGB photo of clouds of that genus. The rest has none.

    The top is sky, where deep blue is clear and grey is cloud. What is green or nearly black, and joined to the
    bottom edge, is ground.
    """
    small = cv2.resize(photo, (128, 128), interpolation=cv2.INTER_AREA).astype(np.float32) + 1
    red, green, blue = cv2.split(small)
    brightness, rows = (red + green + blue) / 3, np.arange(128)[:, None] / 128
    sky_level, whiteness = float(np.median(brightness[:48])), red / blue
    dark, leafy = brightness < min(0.3 * sky_level, 45), (green > 1.35 * blue) & (green > 1.02 * red)
    sky = (rows < 0.5) & (brightness > 0.4 * sky_level) & ~leafy
    label = np.where(sky, np.uint8(ANY_SKY), np.uint8(UNLABELLED))
    if genus in _LAYER_CLOUDS:
        label[sky & (whiteness > 0.82) & (whiteness < 1.25)] = FULL
    else:
        label[sky & (whiteness > 0.88) & (whiteness < 1.08) & (brightness > sky_level)] = FULL
        label[sky & (whiteness < 0.5) & (blue > 140) & (whiteness < 1.25 * np.quantile(whiteness[:64], 0.1))] = 0
    _, parts = cv2.connectedComponents(((dark | leafy) & (rows > 0.55)).view(np.uint8))
    label[np.isin(parts, parts[-1]) & (parts > 0)] = OBSTRUCTED
    return cv2.resize(label, photo.shape[1::-1], interpolation=cv2.INTER_NEAREST)
