# pretrained/corrector, the default model of `paddle-uas correct`. Train corrector_light.yml and corrector_glint.yml
# first. This run takes a network from each, and trains the water network from scratch.
_base_: [corrector_first_stage.yml, _base_/water_net.yml]
input_size: 96
batch_size: 12
iters: 12000
save_interval: 3000
seed: 5
model:
  light: {pretrained: output/corrector_light, pretrained_part: light}
  glint: {pretrained: output/corrector_glint, pretrained_part: glint}
train_dataset:
  only: water
loss:
  types: [{type: PixelHuberLoss, delta: 0.1}]
  coef: [10.0]
