"""The default corrector, after observed = clean x light + glint: one network for the light and one for the glint."""

import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F
from paddleseg.cvlibs import manager

from paddle_uas.drone.bands import BANDS
from paddle_uas.drone.features import WEAK
from paddle_uas.models.layers import resize_like, spread
from paddle_uas.models.registry import Head


@manager.MODELS.add_component
class LightNet(nn.Layer):
    """Overview cells to the channels in `drone.features`, with logits for the probabilities.

    The backbone starts at half size; the head gives four values a channel, one for each cell of a 2 x 2 block.
    """

    def __init__(self, backbone: nn.Layer, head: Head) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head(backbone.feat_channels)

    def forward(self, cells: Tensor) -> tuple[Tensor, Tensor]:
        light, logits = paddle.split(F.pixel_shuffle(self.head(self.backbone(cells)), 2), [2, 3], 1)
        return light, 4 * logits


@manager.MODELS.add_component
class GlintNet(nn.Layer):
    """Pixels to their glint-free values and the logit of glint.

    The result is an estimate from the water around, plus a bounded share of the pixel's own difference from it.
    So weak glint is taken off and the ripple under it stays, while a saturated core cannot leak through.
    """

    def __init__(self, backbone: nn.Layer, head: Head) -> None:
        super().__init__()
        self.backbone, self.head = backbone, head(backbone.feat_channels)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        fields = resize_like(self.head(self.backbone(pixels)), pixels)
        around, logit, retained = paddle.split(fields, [len(BANDS), 1, 1], 1)
        retained, own = F.sigmoid(retained), paddle.clip(pixels[:, : len(BANDS)] - around, -WEAK, WEAK)
        return around + spread(retained, own) * own, 4 * logit


@manager.MODELS.add_component
class PhysicalCorrector(nn.Layer):
    def __init__(self, light: LightNet, glint: GlintNet) -> None:
        super().__init__()
        self.light, self.glint = light, glint

    def forward(self, cells: Tensor, pixels: Tensor) -> list[Tensor]:
        return [*self.light(cells), *self.glint(pixels)]
