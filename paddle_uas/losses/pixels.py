"""Losses on pixel values: the correction paper's five, and the two that the default corrector uses."""

import paddle
from paddle import Tensor, nn
from paddle.nn import functional as F
from paddleseg.cvlibs import manager
from pydantic import PositiveFloat

from paddle_uas.drone.metrics import SMALLEST_DIVISOR

_EPSILON = 1e-6


class PixelLoss(nn.Layer):
    """The weighted mean of `errors`. A weight has one channel or as many as the output."""

    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, output: Tensor, target: Tensor, weight: Tensor) -> Tensor:
        errors = self.errors(output, target)
        weight = weight.expand(errors.shape)
        return (errors * weight).sum() / paddle.clip(weight.sum(), min=_EPSILON)


@manager.LOSSES.add_component
class PixelBCELoss(PixelLoss):
    """Each value is read as a probability, so a target outside 0 to 1 counts as the nearer end."""

    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        return F.binary_cross_entropy(
            paddle.clip(output, _EPSILON, 1 - _EPSILON), paddle.clip(target, 0, 1), reduction="none"
        )


@manager.LOSSES.add_component
class PixelCCELoss(PixelLoss):
    """The bands are the categories. The output is divided by its sum over them, so this is blind to brightness."""

    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        output = paddle.clip(output, min=_EPSILON)
        shares = output / output.sum(1, keepdim=True).expand(output.shape)
        return -(paddle.clip(target, min=0) * paddle.log(shares)).sum(1, keepdim=True)


@manager.LOSSES.add_component
class PixelMAELoss(PixelLoss):
    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        return paddle.abs(output - target)


@manager.LOSSES.add_component
class PixelMAPELoss(PixelLoss):
    """As a fraction, not a percentage."""

    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        return paddle.abs(output - target) / paddle.clip(paddle.abs(target), min=SMALLEST_DIVISOR)


@manager.LOSSES.add_component
class PixelMSELoss(PixelLoss):
    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        return paddle.square(output - target)


@manager.LOSSES.add_component
class PixelHuberLoss(PixelLoss):
    """Squared up to `delta` and absolute beyond it, with a slope of 1 there."""

    def __init__(self, delta: PositiveFloat = 0.1) -> None:
        super().__init__()
        self.delta = delta

    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        size = paddle.abs(output - target)
        small = paddle.clip(size, max=self.delta)
        return size - small + small * small * (0.5 / self.delta)


@manager.LOSSES.add_component
class PixelLogitLoss(PixelLoss):
    """Binary cross entropy on logits."""

    def errors(self, output: Tensor, target: Tensor) -> Tensor:
        return F.binary_cross_entropy_with_logits(output, target, reduction="none")
