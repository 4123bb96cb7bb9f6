# The correction paper's Table 1, binary cross entropy. Run it with tools/crossval.py.
_base_: ../_base_/unet.yml
batch_size: 4
epochs: 25
save_interval: 78  # three epochs
keep_checkpoint_max: 1
train_dataset:
  type: FramePairs
  dataset_root: data/uas/train
