# SkyNet on the paper's split, to compare with papers. It is not shipped: it has seen most of the by_date test set.
_base_: ../_base_/skynet.yml
iters: 14000
save_interval: 7000
train_dataset:
  split: published
  folds: 60
  transforms: [{type: RandomHorizontalFlip}]
