task: segment
input_size: 128
batch_size: 12
iters: 22000
seed: 0
amp: false
save_interval: 5500
log_iters: 10
keep_checkpoint_max: 2
task_settings: {min_sky_share: 0.1, min_confidence: 0.6}
model:
  type: AllSkyNet
  num_classes: 3
  widths: [24, 40, 72, 96]
  blocks: [0, 1, 1, 1]
loss:
  types:
  - {type: MaskBCELoss}
  coef: [1.0]
optimizer: {type: Muon, weight_decay: 0.1}
lr_scheduler: {type: PolynomialDecay, learning_rate: 0.004, power: 1.0, warmup_iters: 50}
train_dataset:
  type: ComposedSkies
  count: 30000
  shares: {swinyseg: 0.23, lenghu: 0.29, ccsn: 0.05, day: 0.22, night: 0.09, plain: 0.025,
    skyless: 0.035, terrain: 0.06}
  transforms:
  - {type: RandomView, prob: 0.0}
  - {type: RandomCamera, prob: 0.4, strength: 0.6, monochrome: 0.15}
