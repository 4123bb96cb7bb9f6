# The correction paper's Table 1, binary cross entropy. Run it with tools/crossval.py.
_base_: ../_base_/unet.yml
batch_size: 4
epochs: 20
save_interval: 52  # two epochs
keep_checkpoint_max: 1
train_dataset:
  type: FramePairs
  dataset_root: data/uas/train
