# Table 1, night: UCloudNet (k=2) + aux + lr-decay.
_base_: ucloudnet_k4_night.yml
model:
  backbone: {k: 2}
