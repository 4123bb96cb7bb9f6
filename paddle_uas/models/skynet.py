"""SkyNet: a network that sets a colour threshold for each part of the sky."""

import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F
from paddleseg.cvlibs import manager
from pydantic import PositiveInt

from paddle_uas.models.layers import resize_like, spread
from paddle_uas.models.registry import Head

_BLACK = -1.9  # a brightness: three levels of 255


def _colours(image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Blueness and greenness, which exposure does not change, and brightness."""
    red, green, blue = paddle.chunk(image, 3, 1)
    total = red + blue + 0.04
    return (blue - red) / total * 5 - 1, (2 * green + 0.04 - total) / total * 8, (total + green) * (4 / 3) - 2


def _standardisers(colours: Tensor) -> tuple[Tensor, Tensor]:
    """Each colour's mean, and 1 over its deviation. What is black has been masked, and does not count."""
    lit = (colours[:, 2:] > _BLACK).astype(colours.dtype)
    count, lit = F.adaptive_avg_pool2d(lit, 1) + 1e-4, spread(lit, colours)
    mean = F.adaptive_avg_pool2d(colours * lit, 1) / count
    departures = (colours - spread(mean, colours)) * lit
    variance = F.adaptive_avg_pool2d(departures * departures, 1) / count
    return mean, paddle.reciprocal(paddle.sqrt(variance) + 0.03)


@manager.MODELS.add_component
class SkyNet(nn.Layer):
    """The backbone sees the whole image at `context_size`; the head gives three coefficients for each place.

    A pixel's logit is offset + a x blueness + b x brightness. The coefficients are smooth and so are cheap to
    compute, while the mask follows the colours at the input's own size, which may be larger than in training.

    With `relative`, each colour also counts in standard deviations from the image's mean, which brings out the
    clouds of a pale, flat photo. The backbone then takes six channels, and the head gives five coefficients.
    """

    def __init__(self, backbone: nn.Layer, head: Head, context_size: PositiveInt = 128, relative: bool = False) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = head(backbone.feat_channels)
        self.context_size, self.relative = context_size, relative

    def _coefficients(self, colours: Tensor) -> Tensor:
        if not self.relative:
            return self.head(self.backbone(colours))
        mean, unit = _standardisers(F.avg_pool2d(colours, 2))
        scores = (colours - spread(mean, colours)) * spread(unit, colours)
        offset, slopes, relative = paddle.split(
            self.head(self.backbone(paddle.concat([colours, scores], 1))), [1, 2, 2], 1
        )
        # The relative terms are folded into the absolute ones here, where the maps are small.
        relative = relative * spread(0.5 * unit[:, ::2], relative)
        offset = offset - (relative * spread(mean[:, ::2], relative)).sum(1, keepdim=True)
        return paddle.concat([offset, slopes + relative], 1)

    def forward(self, image: Tensor) -> list[Tensor]:
        blueness, greenness, brightness = _colours(image)
        context = paddle.concat([blueness, greenness, brightness], 1)
        factor = image.shape[2] // self.context_size
        if factor > 1:
            context = F.avg_pool2d(context, factor)
        offset, a, b = paddle.chunk(resize_like(self._coefficients(context), image), 3, 1)
        return [3 * (offset + (a - 0.5) * blueness + b * brightness)]
