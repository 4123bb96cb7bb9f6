task: segment
input_size: 256
batch_size: 16
iters: 2000
seed: 3
amp: false
save_interval: 2000
log_iters: 10
keep_checkpoint_max: 5
model:
  type: SkyNet
  relative: true
  backbone:
    type: PyramidEncoder
    in_channels: 6
    widths: [32, 48, 80, 128]
    blocks: [1, 1, 1, 1]
  head: {type: PyramidDecoder, out_channels: 5, context: true}
  pretrained: output/skynet_distilled
loss:
  types:
  - {type: MaskBCELoss}
  coef: [1.0]
optimizer: {type: Muon, weight_decay: 0.1}
lr_scheduler: {type: PolynomialDecay, learning_rate: 0.0002, power: 1.0, warmup_iters: 50}
train_dataset:
  type: SWINySEG
  dataset_root: data/sky/SWINySEG
  split: by_date
  size: 128
  transforms:
  - {type: RandomCloudCover, prob: 0.05}
  - type: RandomView
    prob: 0.6
    zoom: [0.85, 1.25]
  - {type: RandomFisheye, prob: 0.45, cropped: 0.22}
  - {type: RandomCamera, prob: 0.4}
  - {type: TeacherLabels, model: output/skynet_teacher/export}
  balance_dates: true
