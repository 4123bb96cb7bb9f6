# The second run towards pretrained/skynet. Train skynet_swinyseg.yml first.
# That run leaves the network robust but underfitted, so this one lets it see more photos as they are.
_base_: skynet_swinyseg.yml
iters: 14000
save_interval: 7000
seed: 1
model:
  pretrained: output/skynet_swinyseg
train_dataset:
  transforms:
    - {type: RandomCloudCover, prob: 0.05}
    - {type: RandomView, prob: 0.6, zoom: [0.85, 1.25]}
    - {type: RandomFisheye, prob: 0.3}
    - {type: RandomCamera, prob: 0.2}
optimizer:
  weight_decay: 0.1
lr_scheduler:
  learning_rate: 2e-3
