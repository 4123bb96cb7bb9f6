# The third run towards pretrained/skynet. Train skynet_second_stage.yml and skynet_teacher.yml first, and export the
# teacher to output/skynet_teacher/export. Its labels replace each photo's own, whose threshold the network would
# otherwise learn by heart.
_base_: skynet_second_stage.yml
iters: 12000
save_interval: 3000
keep_checkpoint_max: 5
seed: 2
model:
  pretrained: output/skynet_second_stage
train_dataset:
  balance_dates: true
  transforms:
    - {type: RandomCloudCover, prob: 0.05}
    - {type: RandomView, prob: 0.6, zoom: [0.85, 1.25]}
    - {type: RandomFisheye, prob: 0.35}
    - {type: RandomCamera, prob: 0.4}
    - {type: TeacherLabels, model: output/skynet_teacher/export}
lr_scheduler:
  learning_rate: 1.5e-3
