# Fine-tunes the default sky model on your own labelled images, in a few minutes on one core.
_base_: _base_/skynet.yml
batch_size: 4
iters: 1500
save_interval: 500
model:
  pretrained: skynet
train_dataset:
  _inherited_: false
  type: SkyFolder
  dataset_root: data/sky/mine
  transforms:
    - {type: RandomView, prob: 0.0}
    - {type: RandomCamera, prob: 0.0, strength: 0.5}
lr_scheduler:
  learning_rate: 2e-3
