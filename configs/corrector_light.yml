# The light network of pretrained/corrector: on from corrector_third_stage.yml, with more kinds of land and cloud.
_base_: corrector_second_stage.yml
iters: 38000
save_interval: 2000
seed: 3
model:
  pretrained: output/corrector_third_stage
train_dataset:
  varied: true
