# The glint network of pretrained/corrector: on from corrector_third_stage.yml. It learns to trust the water network's
# colour, which is about twice as exact as the first guess.
_base_: corrector_third_stage.yml
iters: 24000
save_interval: 4000
seed: 4
model:
  pretrained: output/corrector_third_stage
train_dataset:
  varied: true
  colour_doubt: [0.02, 0.05]
lr_scheduler:
  learning_rate: 2e-3
