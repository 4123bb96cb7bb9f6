task: correct
input_size: 96
batch_size: 10
seed: 0
amp: false
log_iters: 50
keep_checkpoint_max: 2
task_settings:
  optional_bands: [blue, rededge, nir]
  thresholds: {glint: 0.55}
model:
  type: PhysicalCorrector
  light:
    type: LightNet
    block: 4
    umbra: true
    backbone:
      type: PyramidEncoder
      widths: [40, 56, 80]
      blocks: [1, 1, 2]
      norm: false
    head: {type: PyramidDecoder, norm: false}
  glint:
    type: GlintNet
    block: 2
    sharp: true
    inpaints: true
    backbone:
      type: PyramidEncoder
      widths: [48, 64, 80]
      blocks: [1, 1, 0]
      norm: false
    head: {type: PyramidDecoder, norm: false}
  water:
    type: WaterNet
    block: 2
    gated: true
    backbone:
      type: PyramidEncoder
      widths: [24, 32, 40]
      blocks: [1, 1, 1]
      norm: false
    head: {type: PyramidDecoder, norm: false}
loss:
  types:
  - {type: PixelHuberLoss, delta: 0.08}
  - {type: PixelLogitLoss}
  - {type: PixelHuberLoss, delta: 0.15}
  - {type: PixelLogitLoss}
  coef: [10.0, 1.5, 10.0, 1.0]
optimizer: {type: Muon, weight_decay: 0.02}
lr_scheduler: {type: PolynomialDecay, learning_rate: 0.0035, power: 1.0, warmup_iters: 50}
train_dataset:
  type: SimulatedScenes
  dataset_root: data/uas/corrector
  folds: 10
  held_out: 30
  land_weights: {towns: 22, farms: 20, woods: 14, park: 10, park_multispectral: 6,
    fields: 10, plots: 16, satellite: 2}
stages:
- task_settings:
    trains: [light]
  iters: 17000
  input_size: 128
  batch_size: 6
  save_interval: 1700
  loss:
    types:
    - {type: PixelHuberLoss, delta: 0.08}
    - {type: PixelLogitLoss}
    coef: [10.0, 1.5]
- task_settings:
    trains: [water]
  iters: 4500
  batch_size: 8
  save_interval: 4500
  loss:
    types:
    - {type: PixelHuberLoss, delta: 0.1}
    coef: [10.0]
- task_settings:
    trains: [glint]
  iters: 16000
  save_interval: 4000
  loss:
    types:
    - {type: PixelHuberLoss, delta: 0.15}
    - {type: PixelLogitLoss}
    coef: [10.0, 1.0]
