# pretrained/corrector, the default model of `paddle-uas correct`. Train corrector_light.yml, corrector_glint.yml and
# corrector_water.yml first; they can run side by side. This short run gathers a network from each into one model.
_base_: corrector_water.yml
iters: 100
save_interval: 100
seed: 6
model:
  light: {pretrained: output/corrector_light, pretrained_part: light}
  glint: {pretrained: output/corrector_glint, pretrained_part: glint}
  water: {pretrained: output/corrector_water, pretrained_part: water}
lr_scheduler:
  learning_rate: 2e-5
