"""SkyNet: a network that sets a colour threshold for each part of the sky."""

import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F
from paddleseg.cvlibs import manager
from pydantic import PositiveInt

from paddle_uas.models.layers import resize_like
from paddle_uas.models.registry import Head


def _colours(image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Blueness and greenness, which exposure does not change, and brightness."""
    red, green, blue = paddle.chunk(image, 3, 1)
    total = red + blue + 0.04
    return (blue - red) / total * 5 - 1, (2 * green + 0.04 - total) / total * 8, (total + green) * (4 / 3) - 2


@manager.MODELS.add_component
class SkyNet(nn.Layer):
    """The backbone sees the whole image at `context_size`; the head gives three coefficients for each place.

    A pixel's logit is offset + a x blueness + b x brightness. The coefficients are smooth and so are cheap to
    compute, while the mask follows the colours at the input's own size, which may be larger than in training.
    """

    def __init__(self, backbone: nn.Layer, head: Head, context_size: PositiveInt = 128) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head(backbone.feat_channels)
        self.context_size = context_size

    def forward(self, image: Tensor) -> list[Tensor]:
        blueness, greenness, brightness = _colours(image)
        context = paddle.concat([blueness, greenness, brightness], 1)
        factor = image.shape[2] // self.context_size
        if factor > 1:
            context = F.avg_pool2d(context, factor)
        offset, a, b = paddle.chunk(resize_like(self.head(self.backbone(context)), image), 3, 1)
        return [3 * (offset + (a - 0.5) * blueness + b * brightness)]
