# Table 1, day and night: UCloudNet (k=2) + aux + lr-decay.
_base_: ucloudnet_k4_all.yml
model:
  backbone: {k: 2}
