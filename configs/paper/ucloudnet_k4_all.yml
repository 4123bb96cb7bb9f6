# Table 1, day and night: UCloudNet (k=4) + aux + lr-decay.
_base_: ../ucloudnet_swinyseg.yml
train_dataset:
  split: published
