# The second run towards pretrained/corrector. Train corrector_first_stage.yml first.
# The light is the harder of the two to learn, so this run goes on with it alone, on more and smaller scenes.
_base_: corrector_first_stage.yml
input_size: 96
batch_size: 14
iters: 20000
save_interval: 2500
seed: 1
model:
  pretrained: output/corrector_first_stage
train_dataset:
  only: light
loss:
  types: [{type: PixelHuberLoss, delta: 0.1}, {type: PixelLogitLoss}]
  coef: [10.0, 1.0]
lr_scheduler:
  learning_rate: 2e-3
