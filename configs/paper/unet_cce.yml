# The correction paper's Table 1, categorical cross entropy.
_base_: unet_bce.yml
loss:
  types: [{type: PixelCCELoss}]
