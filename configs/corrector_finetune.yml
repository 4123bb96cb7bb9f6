# Fine-tunes the default corrector on your own imagery. Give it rasters, or crops of them, that are free of cloud shadow.
_base_: corrector_first_stage.yml
iters: 1000
save_interval: 250
model:
  pretrained: corrector
train_dataset:
  dataset_root: data/uas/mine
  skip: []
  own_colours: 0.7
lr_scheduler:
  learning_rate: 5e-4
