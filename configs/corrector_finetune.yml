# Fine-tunes the default corrector on your own imagery. Give it rasters, or crops of them, that are free of cloud shadow.
# The light and the glint networks train; the water network stays as it is.
_base_: [corrector_first_stage.yml, _base_/water_net.yml]
iters: 1000
save_interval: 250
model:
  pretrained: corrector
train_dataset:
  dataset_root: data/uas/mine
  skip: []
  varied: true
  colour_doubt: [0.02, 0.05]
  own_colours: 0.7
lr_scheduler:
  learning_rate: 5e-4
