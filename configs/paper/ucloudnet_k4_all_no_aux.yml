# Table 1, day and night: UCloudNet (k=4) + lr-decay.
_base_: ucloudnet_k4_all.yml
model:
  aux_head: null
loss:
  coef: [1.0]
