task: segment
input_size: 32
batch_size: 4
iters: 60
seed: 0
amp: false
log_iters: 10
keep_checkpoint_max: 2
model:
  type: SkyNet
  context_size: 32
  backbone:
    type: PyramidEncoder
    in_channels: 3
    widths: [4, 4]
    blocks: [0, 0]
  head: {type: PyramidDecoder, out_channels: 3}
loss:
  types:
  - {type: MaskBCELoss}
  coef: [1.0]
optimizer: {type: Muon, weight_decay: 0.05}
lr_scheduler: {type: PolynomialDecay, learning_rate: 0.006, power: 1.0, warmup_iters: 50}
train_dataset:
  type: SkyFolder
  dataset_root: sky
  transforms:
  - {type: RandomView}
