task: correct_patches
input_size: 128
batch_size: 4
iters: 5000
seed: 0
amp: false
save_interval: 1000
log_iters: 10
keep_checkpoint_max: 2
model:
  type: CorrectionUNet
  backbone: {type: UNetEncoder, width: 10, depth: 4}
  head: {type: UNetDecoder}
  detail_start: true
loss:
  types:
  - {type: PixelBCELoss}
  coef: [1.0]
optimizer: {type: Muon, weight_decay: 0.05}
lr_scheduler: {type: PolynomialDecay, learning_rate: 0.002, power: 1.0, warmup_iters: 50}
train_dataset: {type: SimulatedPairs, dataset_root: data/uas/train}
