# The water network of pretrained/corrector, from scratch. The other two networks of this run stay untrained.
_base_: [corrector_first_stage.yml, _base_/water_net.yml]
input_size: 96
batch_size: 12
iters: 12000
save_interval: 3000
seed: 5
train_dataset:
  only: water
loss:
  types: [{type: PixelHuberLoss, delta: 0.1}]
  coef: [10.0]
