# pretrained/skynet, the default model of `paddle-uas segment`, from scratch. docs/skynet.md says how to get its data.
_base_: _base_/muon.yml
task: segment
task_settings: {min_sky_share: 0.1, min_confidence: 0.6}
input_size: 128
batch_size: 12
iters: 22000
save_interval: 5500
model:
  type: AllSkyNet
  num_classes: 3
  widths: [24, 40, 72, 96]
  blocks: [0, 1, 1, 1]
loss:
  types: [{type: MaskBCELoss}]
  coef: [1.0]
optimizer:
  weight_decay: 0.1
train_dataset:
  type: ComposedSkies
  count: 30000
  shares: {swinyseg: 0.23, lenghu: 0.29, ccsn: 0.05, day: 0.22, night: 0.09, plain: 0.025, skyless: 0.035, terrain: 0.06}
  transforms:
    - {type: RandomView, prob: 0.0}
    - {type: RandomCamera, prob: 0.4, strength: 0.6, monochrome: 0.15}
lr_scheduler:
  learning_rate: 4e-3
