# pretrained/skynet, the default model of `paddle-uas segment`. Train skynet_distilled.yml first.
# In the runs before, every simulated sun lies in a fisheye's circle. This short one adds the views of ordinary lenses.
_base_: skynet_distilled.yml
iters: 2000
save_interval: 2000
seed: 3
model:
  pretrained: output/skynet_distilled
train_dataset:
  transforms:
    - {type: RandomCloudCover, prob: 0.05}
    - {type: RandomView, prob: 0.6, zoom: [0.85, 1.25]}
    - {type: RandomFisheye, prob: 0.45, cropped: 0.22}
    - {type: RandomCamera, prob: 0.4}
    - {type: TeacherLabels, model: output/skynet_teacher/export}
lr_scheduler:
  learning_rate: 2e-4
