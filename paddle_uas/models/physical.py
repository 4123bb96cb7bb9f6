"""The default corrector, after observed = clean x light + glint: networks for the light, the water and the glint."""

from collections.abc import Mapping
from typing import Any

import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F
from paddleseg.cvlibs import manager
from pydantic import PositiveInt

from paddle_uas.drone.io.bands import BANDS
from paddle_uas.drone.methods.physical.features import FLOOR_GAIN, UMBRA_MARGIN, WEAK
from paddle_uas.models.layers import Conv, resize_like, soften, spread
from paddle_uas.models.registry import Head


def head_channels(network: str, settings: Mapping[str, Any]) -> int:
    """What the head of the "light", "glint" or "water" network with these settings must give."""
    glint = len(BANDS) + 2 + bool(settings.get("sharp")) + 2 * bool(settings.get("inpaints"))
    light, water = 4 if settings.get("umbra") else 5, len(BANDS) + bool(settings.get("gated"))
    fields = {"light": light, "glint": glint, "water": water}[network]
    return fields * int(settings.get("block", 2 if network == "light" else 1)) ** 2


@manager.MODELS.add_component
class LightNet(nn.Layer):
    """Overview cells to the channels in `drone.methods.physical.features`, with logits for the probabilities.

    `block` is the backbone's first stride. For each channel the head gives a value for each cell of a block.

    With `umbra`, the light follows from two things: how much of the sun a cloud hides from each cell, whose logit is
    given last, and the share of daylight that full shade loses. The sky that lights the shade is the same over a wide
    area, so that share and its colour are averaged over 7 x 7 places of the coarsest map.
    """

    def __init__(self, backbone: nn.Layer, head: Head, block: PositiveInt = 2, umbra: bool = False) -> None:
        super().__init__()
        self.backbone, self.head, self.block = backbone, head(backbone.feat_channels), block
        self.depth = Conv(backbone.feat_channels[-1], 3, 1) if umbra else None
        if self.depth is not None:
            soften(self.depth)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        maps = self.backbone(cells)
        fields = F.pixel_shuffle(self.head(maps), self.block)
        if self.depth is None:
            light, logits = paddle.split(fields, [2, 3], 1)
            return light, 4 * logits
        votes, weight = paddle.split(self.depth(maps[-1]), [2, 1], 1)
        weight = paddle.exp(2 * F.tanh(weight))
        sums = F.avg_pool2d(paddle.concat([votes * spread(weight, votes), weight], 1), 7, 1, 3, exclusive=False)
        depth, slope, weight = paddle.split(sums, 3, 1)
        full_shade = paddle.concat([0.9 * F.sigmoid(depth / weight + 0.6), slope / weight + 0.6], 1)
        lost, slope = paddle.split(resize_like(full_shade, cells), 2, 1)
        logits = 4 * fields
        hidden = paddle.clip((F.sigmoid(logits[:, 3:]) - UMBRA_MARGIN) * (1 / (1 - 2 * UMBRA_MARGIN)), 0, 1)
        attenuation = -paddle.log(1 - hidden * lost)
        return paddle.concat([attenuation, attenuation * slope], 1), logits


def _brightness(bands: Tensor) -> Tensor:
    return bands.sum(1, keepdim=True) * (1 / len(BANDS))  # oneDNN prints at every mean


def _inpainted(image: Tensor, source: Tensor, estimate: Tensor, log_weight: Tensor) -> Tensor:
    """A normalised convolution (Knutsson and Westin, 1993): the mean of the `source` pixels within about ten.

    `estimate` is averaged in, and takes over where there are none. `source` and `log_weight` have one channel.
    """
    sums = F.avg_pool2d(paddle.concat([image * spread(source, image), source], 1), 4)
    sums = resize_like(F.avg_pool2d(sums, 3, 1, 1, exclusive=False), image)
    total, share = paddle.split(sums, [image.shape[1], 1], 1)
    weight = paddle.exp(5 * F.tanh(log_weight) - 2)
    return (total + estimate * spread(weight, image)) * spread(paddle.reciprocal(share + weight), image)


@manager.MODELS.add_component
class GlintNet(nn.Layer):
    """Pixels to their glint-free values and the logit of glint.

    The result is an estimate from the water around, plus a bounded share of the pixel's own difference from it.
    So weak glint is taken off and the ripple under it stays, while a saturated core cannot leak through.

    The head gives seven smooth fields, each as `block` x `block` values. With `sharp` it gives an eighth: how much
    the pixel's own brightness adds to the logit, so that the mask can follow single pixels. With `inpaints` it gives
    two more: how far each pixel may serve as a source for the water around, and how far its own estimate counts.
    """

    def __init__(
        self, backbone: nn.Layer, head: Head, block: PositiveInt = 1, sharp: bool = False, inpaints: bool = False
    ) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head(backbone.feat_channels)
        self.block, self.sharp, self.inpaints = block, sharp, inpaints

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        fields = resize_like(F.pixel_shuffle(self.head(self.backbone(pixels)), self.block), pixels)
        sizes = [len(BANDS)] + [1] * (2 + self.sharp + 2 * self.inpaints)
        around, logit, retained, *more = paddle.split(fields, sizes, 1)
        contrast = pixels[:, : len(BANDS)]
        if self.inpaints:
            source = F.sigmoid(4 * more[-2] - 10 * _brightness(contrast - around) + 2)
            around = _inpainted(contrast, source, around, more[-1])
        excess = contrast - around
        if self.sharp:
            logit = logit + (4 * more[0] + 2) * paddle.clip(_brightness(excess.detach()), -0.5, 0.5)
        retained, own = F.sigmoid(retained), paddle.clip(excess, -WEAK, WEAK)
        return around + spread(retained, own) * own, 4 * logit


@manager.MODELS.add_component
class WaterNet(nn.Layer):
    """Lifted overview cells to the change in each band from a first guess at the water's colour under its glint.

    The head gives five smooth fields, each as `block` x `block` values. If `gated`, a sixth says how far a cell's own
    floor is taken in place of the guess, as it should be wherever the water shows between the sparkles.
    """

    def __init__(self, backbone: nn.Layer, head: Head, block: PositiveInt = 1, gated: bool = False) -> None:
        super().__init__()
        self.backbone, self.head, self.block, self.gated = backbone, head(backbone.feat_channels), block, gated

    def forward(self, cells: Tensor) -> Tensor:
        fields = resize_like(F.pixel_shuffle(self.head(self.backbone(cells)), self.block), cells)
        if not self.gated:
            return 0.2 * fields
        change, gate = paddle.split(fields, [len(BANDS), 1], 1)
        floor = paddle.sinh(cells[:, : len(BANDS)]) * (1 / FLOOR_GAIN)
        return 0.2 * change + spread(F.sigmoid(2 * gate), floor) * floor


@manager.MODELS.add_component
class PhysicalCorrector(nn.Layer):
    """Runs each network that is given an input. Without `water`, the first guess at the water's colour stands."""

    def __init__(self, light: LightNet, glint: GlintNet, water: WaterNet | None = None) -> None:
        super().__init__()
        self.light, self.glint, self.water = light, glint, water

    def forward(self, cells: Tensor | None, pixels: Tensor | None, hazy: Tensor | None = None) -> list[Tensor]:
        return [
            *(() if cells is None else self.light(cells)),
            *(() if pixels is None else self.glint(pixels)),
            *(() if hazy is None or self.water is None else [self.water(hazy)]),
        ]
