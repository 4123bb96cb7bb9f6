_base_: muon.yml
task: correct_patches
input_size: 128
model:
  type: CorrectionUNet
  backbone: {type: UNetEncoder, width: 8, depth: 4}
  head: {type: UNetDecoder}
loss:
  types: [{type: PixelBCELoss}]
  coef: [1.0]
lr_scheduler:
  learning_rate: 4e-3
