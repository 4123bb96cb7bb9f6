"""UCloudNet: a residual U-Net with deep supervision."""

import paddle
from paddle import Tensor, nn
from paddleseg.cvlibs import manager
from pydantic import PositiveInt

from paddle_uas.models.layers import Conv, resize_like
from paddle_uas.models.registry import HEADS, Head


def _unit(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Conv(inputs, outputs, bias=False), nn.ReLU6(), nn.BatchNorm2D(outputs))


@manager.BACKBONES.add_component
class UCloudEncoder(nn.Layer):
    """Five residual stages of k, 2k, 4k, 8k and 16k channels, each half the size of the last."""

    def __init__(self, k: PositiveInt = 4) -> None:
        super().__init__()
        self.feat_channels = [k * 2**stage for stage in range(5)]
        downs = [nn.Sequential(nn.MaxPool2D(3, 2, 1), _unit(width // 2, width)) for width in self.feat_channels[1:]]
        self.entries = nn.LayerList([_unit(3, k), *downs])
        self.blocks = nn.LayerList([nn.Sequential(_unit(c, c), _unit(c, c)) for c in self.feat_channels])

    def forward(self, x: Tensor) -> list[Tensor]:
        features = []
        for entry, block in zip(self.entries, self.blocks):  # noqa: B905 (Paddle's tracer cannot pass `strict`)
            x = entry(x)
            x = x + block(x)
            features.append(x)
        return features


@HEADS.add_component
class UCloudDecoder(nn.Layer):
    """Upsamples through the backbone's maps and returns its own, finest first."""

    def __init__(self, in_channels: list[int]) -> None:
        super().__init__()
        self.feat_channels = in_channels[:-1]
        self.ups = nn.LayerList([_unit(in_channels[i + 1], c) for i, c in enumerate(self.feat_channels)])
        self.blocks = nn.LayerList([nn.Sequential(_unit(2 * c, c), _unit(c, c)) for c in self.feat_channels])

    def forward(self, features: list[Tensor]) -> list[Tensor]:
        x, maps = features[-1], []
        for i in range(len(self.ups) - 1, -1, -1):
            x = self.blocks[i](paddle.concat([self.ups[i](resize_like(x, features[i])), features[i]], 1))
            maps.append(x)
        return maps[::-1]


@HEADS.add_component
class LogitHead(nn.Sequential):
    """Channel dropout, then one convolution to one logit."""

    def __init__(self, in_channels: int, kernel_size: PositiveInt = 3, dropout: float = 0.0) -> None:
        super().__init__(nn.Dropout2D(dropout) if dropout else nn.Identity(), Conv(in_channels, 1, kernel_size))


@manager.MODELS.add_component
class UCloudNet(nn.Layer):
    """Gives the full-size logits and, in training with `aux_head`, those at 1/2 and 1/4 size."""

    def __init__(self, backbone: nn.Layer, decoder: Head, head: Head, aux_head: Head | None = None) -> None:
        super().__init__()
        self.backbone = backbone
        self.decoder = decoder(backbone.feat_channels)
        widths = self.decoder.feat_channels
        self.head = head(widths[0])
        self.aux_heads = nn.LayerList([aux_head(width) for width in widths[1:3]] if aux_head else [])

    def forward(self, x: Tensor) -> list[Tensor]:
        maps = self.decoder(self.backbone(x))
        logits = [self.head(maps[0])]
        if self.training:
            logits += [head(maps[i + 1]) for i, head in enumerate(self.aux_heads)]
        return logits
