"""Applies a photo's coarse gains at full size."""

import cv2
import numpy as np

from paddle_uas.drone.fields import resize
from paddle_uas.drone.flight.response import Response
from paddle_uas.drone.io import srgb

_FINER = 8
_PER_LOG, _LOWEST = 1024, -24  # logarithms as int16: steps of 0.1 %, counted from e^-24
_MAX_LOG_GAIN = 3.0
_NEARLY_WHITE, _CLIPPED = 235, 250  # 8-bit codes; JPEG's noise leaves a clipped area a few under 255


def _smooth(log_gains: np.ndarray) -> np.ndarray:
    """Bands x rows x columns, finer and without kinks, with the slope carried on to the border."""
    padded = np.pad(log_gains.astype(np.float32), ((0, 0), (2, 2), (2, 2)), "reflect", reflect_type="odd")
    fine = np.stack([cv2.resize(band, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_CUBIC) for band in padded])
    return fine[:, 2 * _FINER : -2 * _FINER, 2 * _FINER : -2 * _FINER].clip(-_MAX_LOG_GAIN, _MAX_LOG_GAIN)


def relight_reflectance(reflectance: np.ndarray, log_gains: np.ndarray) -> np.ndarray:
    """Both are bands first."""
    return reflectance * resize(np.exp(_smooth(log_gains)), reflectance.shape[1:])


def _keep_highlights(codes: np.ndarray, relit: np.ndarray) -> None:
    """A value that is clipped in every band is only a lower bound, so it is not darkened in `relit`."""
    darkest = codes.min(0)
    where = np.s_[:, *np.divmod(np.flatnonzero(darkest > _NEARLY_WHITE), darkest.shape[1])]
    kept = np.interp(darkest[where[1:]], (_NEARLY_WHITE, _CLIPPED), (0, 1))
    lost = np.maximum(codes[where], relit[where]) - relit[where]
    relit[where] += np.rint(kept * lost).astype(np.uint8)


def relight_photo(codes: np.ndarray, log_gains: np.ndarray, response: Response) -> np.ndarray:
    """Uint8 sRGB, bands first, as the camera would have rendered it in the other light."""
    log_exposures = response.log_exposure(np.log(np.maximum(srgb.LINEAR, 1e-5)))
    to_steps = np.rint((log_exposures - _LOWEST) * _PER_LOG).astype(np.int16)
    to_codes = srgb.to_srgb(np.exp(response.log_value(np.arange(1 << 15) / _PER_LOG + _LOWEST)))
    result = np.empty_like(codes)
    for band, log_gain, target in zip(codes, _smooth(log_gains), result, strict=True):
        steps = cv2.resize(np.rint(log_gain * _PER_LOG).astype(np.int16), band.shape[::-1])
        steps += cv2.LUT(band, to_steps)
        for top in range(0, len(band), 64):  # `take` widens its indices to eight bytes
            target[top : top + 64] = to_codes.take(steps[top : top + 64])
    _keep_highlights(codes, result)
    return result
