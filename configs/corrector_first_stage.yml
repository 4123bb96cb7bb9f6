# The first run towards pretrained/corrector: the light and the glint networks, from scratch. corrector.yml is the last.
_base_: _base_/muon.yml
task: correct
input_size: 128
batch_size: 8
iters: 14000
save_interval: 1000
train_dataset:
  type: SimulatedScenes
  dataset_root: data/uas/train
  skip: [estuary_49]  # its boat would be reused as glint
  hard_scenes: true
  tile_size: 96
model:
  type: PhysicalCorrector
  light:
    type: LightNet
    block: 4
    backbone: {type: PyramidEncoder, in_channels: 11, widths: [56, 72, 88, 96], blocks: [1, 1, 1, 1], norm: false}
    head: {type: PyramidDecoder, out_channels: 80, norm: false}
  glint:
    type: GlintNet
    block: 2
    sharp: true
    backbone: {type: PyramidEncoder, in_channels: 8, widths: [48, 48, 64], blocks: [1, 1, 1], norm: false}
    head: {type: PyramidDecoder, out_channels: 32, norm: false}
loss:  # the light; shade, water and calm; the glint-free values; glint or not
  types: [{type: PixelHuberLoss, delta: 0.05}, {type: PixelLogitLoss}, {type: PixelHuberLoss, delta: 0.15}, {type: PixelLogitLoss}]
  coef: [8.0, 1.0, 5.0, 1.0]
optimizer:
  weight_decay: 0.02
lr_scheduler:
  learning_rate: 3e-3
