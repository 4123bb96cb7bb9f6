# Table 1, day: UCloudNet (k=2) + aux + lr-decay.
_base_: ucloudnet_k4_day.yml
model:
  backbone: {k: 2}
