# pretrained/skynet, the default model of `paddle-uas segment`.
_base_: _base_/skynet.yml
iters: 10000
save_interval: 2000
train_dataset:
  transforms:
    - {type: RandomCloudCover, prob: 0.12}
    - {type: RandomView}
    - {type: RandomFisheye, prob: 0.3}
    - {type: RandomCamera, prob: 0.25}
