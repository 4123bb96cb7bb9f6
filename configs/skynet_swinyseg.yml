# SkyNet, for any camera: the first run towards pretrained/skynet. skynet.yml is the last.
# The photos come from few captures. Unless nearly every one is turned and recoloured, the network learns to
# recognise each date and how it was labelled, and is worse on new ones.
_base_: _base_/skynet.yml
iters: 12000
save_interval: 6000
train_dataset:
  transforms:
    - {type: RandomCloudCover, prob: 0.08}
    - {type: RandomView, prob: 1.0}
    - {type: RandomFisheye, prob: 0.3}
    - {type: RandomCamera, prob: 0.5}
optimizer:
  weight_decay: 0.15
