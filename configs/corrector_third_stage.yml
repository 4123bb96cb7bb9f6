# The third run towards pretrained/corrector: the glint network alone. Train corrector_second_stage.yml first.
_base_: corrector_first_stage.yml
batch_size: 12
iters: 8000
save_interval: 4000
seed: 2
model:
  pretrained: output/corrector_second_stage
train_dataset:
  only: glint
loss:
  types: [{type: PixelHuberLoss, delta: 0.15}, {type: PixelLogitLoss}]
  coef: [10.0, 1.0]
lr_scheduler:
  learning_rate: 1.5e-3
