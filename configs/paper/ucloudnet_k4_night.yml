# Table 1, night: UCloudNet (k=4) + aux + lr-decay.
_base_: ucloudnet_k4_all.yml
train_dataset:
  subset: night
