# pretrained/unet_correction: the correction paper's U-Net, on aligned pairs made from a folder of frames.
_base_: _base_/unet.yml
batch_size: 8
iters: 4000
save_interval: 1000
train_dataset:
  type: SimulatedPairs
  dataset_root: data/uas/train
