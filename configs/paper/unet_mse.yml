# The correction paper's Table 1, mean squared error.
_base_: unet_bce.yml
loss:
  types: [{type: PixelMSELoss}]
