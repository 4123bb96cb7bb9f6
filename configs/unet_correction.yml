# pretrained/unet_correction: the correction paper's U-Net, on aligned pairs made from a folder of frames.
_base_: _base_/unet.yml
batch_size: 4
iters: 5000
save_interval: 1000
model:
  backbone: {width: 10}
  detail_start: true
lr_scheduler:
  learning_rate: 2e-3
train_dataset:
  type: SimulatedPairs
  dataset_root: data/uas/train
