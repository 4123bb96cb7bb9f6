# The third network of the default corrector.
model:
  water:
    type: WaterNet
    block: 2
    backbone: {type: PyramidEncoder, in_channels: 14, widths: [32, 40, 48], blocks: [1, 1, 1], norm: false}
    head: {type: PyramidDecoder, out_channels: 20, norm: false}
