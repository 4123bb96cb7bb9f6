# The paper's recipe, on the split whose test photos share no date with the training photos.
_base_: _base_/swinyseg.yml
input_size: 304
batch_size: 16
epochs: 100
model:
  type: UCloudNet
  backbone: {type: UCloudEncoder, k: 4}
  decoder: {type: UCloudDecoder}
  head: {type: LogitHead, kernel_size: 3, dropout: 0.2}
  aux_head: {type: LogitHead, kernel_size: 1}
loss:
  coef: [1.0, 0.4, 0.2]  # full, 1/2 and 1/4 size
optimizer:
  type: Adam
  weight_decay: 1e-3
lr_scheduler:
  type: ExponentialDecay
  learning_rate: 1e-3
  gamma: 0.95
  by_epoch: true
