task: segment
input_size: 256
batch_size: 16
iters: 10000
seed: 0
amp: false
save_interval: 2000
log_iters: 10
keep_checkpoint_max: 2
model:
  type: SkyNet
  backbone:
    type: PyramidEncoder
    in_channels: 3
    widths: [32, 48, 80, 128]
    blocks: [1, 1, 1, 1]
  head: {type: PyramidDecoder, out_channels: 3, context: true}
loss:
  types:
  - {type: MaskBCELoss}
  coef: [1.0]
optimizer: {type: Muon, weight_decay: 0.05}
lr_scheduler: {type: PolynomialDecay, learning_rate: 0.006, power: 1.0, warmup_iters: 50}
train_dataset:
  type: SWINySEG
  dataset_root: data/sky/SWINySEG
  split: by_date
  size: 128
  transforms:
  - {type: RandomCloudCover, prob: 0.12}
  - {type: RandomView}
  - {type: RandomFisheye, prob: 0.3}
  - {type: RandomCamera, prob: 0.25}
