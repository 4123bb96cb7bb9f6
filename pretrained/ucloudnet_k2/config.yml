task: segment
input_size: 96
batch_size: 16
iters: 9000
seed: 3
amp: false
save_interval: 9000
log_iters: 10
keep_checkpoint_max: 2
model:
  type: UCloudNet
  backbone: {type: UCloudEncoder, k: 2}
  decoder: {type: UCloudDecoder}
  head: {type: LogitHead, kernel_size: 3, dropout: 0.0}
  aux_head: {type: LogitHead, kernel_size: 1}
loss:
  types:
  - {type: MaskBCELoss}
  coef: [1.0, 0.4, 0.2]
optimizer: {type: Muon, weight_decay: 0.05}
lr_scheduler: {type: PolynomialDecay, learning_rate: 0.006, power: 1.0, warmup_iters: 50}
train_dataset: {type: SWINySEG, dataset_root: data/sky/SWINySEG, split: published}
