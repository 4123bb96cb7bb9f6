# The correction paper's Table 1, mean absolute error.
_base_: unet_bce.yml
loss:
  types: [{type: PixelMAELoss}]
