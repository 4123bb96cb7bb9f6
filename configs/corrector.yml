# pretrained/corrector, the default model of `paddle-uas correct`. Train corrector_first_stage.yml first.
# This run teaches only the light network: with no loss and no weight decay, the glint network stays as it is.
_base_: corrector_first_stage.yml
iters: 10000
seed: 1
model:
  pretrained: output/corrector_first_stage
train_dataset:
  hard_scenes: true
  tile_size: 32
loss:
  coef: [8.0, 1.0, 0.0, 0.0]
optimizer:
  weight_decay: 0.0
lr_scheduler:
  learning_rate: 1.5e-3
