task: correct
input_size: 96
batch_size: 12
iters: 100
seed: 6
amp: false
save_interval: 100
log_iters: 10
keep_checkpoint_max: 2
model:
  type: PhysicalCorrector
  light:
    type: LightNet
    block: 4
    backbone:
      type: PyramidEncoder
      in_channels: 11
      widths: [56, 72, 88, 96]
      blocks: [1, 1, 1, 1]
      norm: false
    head: {type: PyramidDecoder, out_channels: 80, norm: false}
    pretrained: output/corrector_light
    pretrained_part: light
  glint:
    type: GlintNet
    block: 2
    sharp: true
    backbone:
      type: PyramidEncoder
      in_channels: 8
      widths: [48, 48, 64]
      blocks: [1, 1, 1]
      norm: false
    head: {type: PyramidDecoder, out_channels: 32, norm: false}
    pretrained: output/corrector_glint
    pretrained_part: glint
  water:
    type: WaterNet
    block: 2
    backbone:
      type: PyramidEncoder
      in_channels: 14
      widths: [32, 40, 48]
      blocks: [1, 1, 1]
      norm: false
    head: {type: PyramidDecoder, out_channels: 20, norm: false}
    pretrained: output/corrector_water
    pretrained_part: water
loss:
  types:
  - {type: PixelHuberLoss, delta: 0.1}
  coef: [10.0]
optimizer: {type: Muon, weight_decay: 0.02}
lr_scheduler: {type: PolynomialDecay, learning_rate: 2.0e-05, power: 1.0, warmup_iters: 50}
train_dataset:
  type: SimulatedScenes
  dataset_root: data/uas/train
  skip: [estuary_49]
  hard_scenes: true
  tile_size: 96
  only: water
