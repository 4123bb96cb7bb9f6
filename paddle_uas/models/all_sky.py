"""AllSkyNet: clear, cloud and not sky, at any hour, in colour or without."""

from typing import Literal

import cv2
import numpy as np
import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F
from paddleseg.cvlibs import manager
from pydantic import NonNegativeInt, PositiveInt

from paddle_uas.models.backbones.pyramid import PyramidEncoder
from paddle_uas.models.heads.pyramid import PyramidDecoder
from paddle_uas.models.layers import spread
from paddle_uas.runtime.manifest import SKY_BANDS

_FEATURES = 12
_BLACK = 4 / 255  # a sum of red, green and blue below this has been masked
_COEFFICIENTS = 5  # for each logit: an offset, two slopes, and two more in standard deviations


def _lit_mean(x: Tensor, weight: Tensor) -> Tensor:
    """(N, C, 1, 1). `weight` is (N, 1, H, W), with a mean of 1."""
    return F.adaptive_avg_pool2d(x * spread(weight, x), 1)


def _colours(red: Tensor, green: Tensor, blue: Tensor, exposure: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Blueness, greenness and brightness, none of which changes with `exposure`, the mean sum of the colours."""
    outer = red + blue
    unit = paddle.reciprocal(outer + spread(0.03 * exposure, outer))
    brightness = (outer + green) * spread(paddle.reciprocal(exposure), outer) - 1
    return (blue - red) * unit * 5, (2 * green - outer) * unit * 8, brightness


@paddle.jit.not_to_static
def _resized(x: Tensor, side: int) -> Tensor:
    """The square `x`, enlarged bilinearly or shrunk by area. ONNX Runtime does matrix products faster than a resize."""
    old = x.shape[2]
    if old == side:
        return x
    method = cv2.INTER_LINEAR if side > old else cv2.INTER_AREA
    weights = cv2.resize(np.eye(old, dtype=np.float32), (old, side), interpolation=method)
    return paddle.matmul(paddle.assign(weights), paddle.matmul(x, paddle.assign(np.ascontiguousarray(weights.T))))


@paddle.jit.not_to_static
def _squared_radius(like: Tensor) -> Tensor:
    """For the square (N, 1, H, W): -1 in the middle, and 1 on the circle that touches the sides."""
    axis = np.square(np.linspace(-1, 1, like.shape[2], dtype=np.float32))
    return 0 * like + spread(paddle.assign(2 * (axis + axis[:, None])[None, None] - 1), like)


@manager.MODELS.add_component
class AllSkyNet(nn.Layer):
    """Takes red, green, blue and stars. Gives the logit of cloud against clear and, with three classes, of not sky.

    As in SkyNet, an encoder of `widths` and `blocks` sees the image at `context_size`, and sets each logit as
    offset + a x blueness + b x brightness, with smooth coefficients. The masks follow the colours at full size.
    """

    bands = SKY_BANDS

    def __init__(
        self,
        widths: list[PositiveInt],
        blocks: list[NonNegativeInt],
        num_classes: Literal[2, 3] = 3,
        context_size: PositiveInt = 128,
    ) -> None:
        super().__init__()
        self.logits, self.context_size = num_classes - 1, context_size
        self.backbone = PyramidEncoder(_FEATURES, widths, blocks)
        self.head = PyramidDecoder(widths, _COEFFICIENTS * self.logits, context=True)

    def forward(self, image: Tensor) -> list[Tensor]:
        side = self.context_size
        red, green, blue, stars = paddle.chunk(_resized(image, side), 4, 1)
        total = red + green + blue
        coarse_total = F.avg_pool2d(total, 4)
        lit = (coarse_total > _BLACK).astype(image.dtype)
        lit = lit * spread(paddle.reciprocal(F.adaptive_avg_pool2d(lit, 1) + 1e-4), lit)
        exposure = _lit_mean(coarse_total, lit) + 0.02

        blueness, greenness, brightness = _colours(red, green, blue, exposure)
        colours = paddle.concat([blueness, brightness], 1)
        coarse = F.avg_pool2d(colours, 4)
        mean = _lit_mean(coarse, lit)
        departures = coarse - spread(mean, coarse)
        unit = paddle.reciprocal(paddle.sqrt(_lit_mean(departures * departures, lit)) + 0.03)
        # Faint texture tells cloud from a clear sky that has no colour to show it, and sharp texture the ground.
        relief = brightness - _resized(coarse[:, 1:], side)
        texture = relief * paddle.reciprocal(paddle.abs(relief) + 0.03)
        # A cloud stands out from the sky round it, where haze and vignetting change slowly with the radius.
        swell = colours - _resized(F.avg_pool2d(coarse, 3, 1, 1), side)
        has_colour = paddle.clip(20 * (paddle.abs(blueness) + paddle.abs(greenness)), max=1)
        features = [
            paddle.clip(blueness - 0.7, -3, 3),
            paddle.clip(greenness, -3, 3),
            paddle.clip(2 * brightness, max=4),
            paddle.clip((colours - spread(mean, colours)) * spread(0.7 * unit, colours), -3, 3),
            total * (4 / 3) - 2,
            2 * texture,
            has_colour,
            stars * 8,
            2 * swell * paddle.reciprocal(paddle.abs(swell) + 0.1),
            _squared_radius(total),
        ]
        coefficients = self.head(self.backbone(paddle.concat(features, 1)))

        if image.shape[2] != side:
            red, green, blue, _ = paddle.chunk(image, 4, 1)
            blueness, _, brightness = _colours(red, green, blue, exposure)
        logits = []
        for own in paddle.chunk(coefficients, self.logits, 1):
            # The slopes in standard deviations are folded into the others here, where the maps are small.
            offset, slopes, relative = paddle.split(own, [1, 2, 2], 1)
            relative = relative * spread(0.5 * unit, relative)
            offset = offset - (relative * spread(mean, relative)).sum(1, keepdim=True)
            a, b = paddle.chunk(slopes + relative, 2, 1)
            offset, a, b = (_resized(3 * part, image.shape[2]) for part in (offset, a, b))
            logits.append(offset + a * blueness + b * brightness)
        return [paddle.concat(logits, 1)]
