# pretrained/ucloudnet_k2
_base_: ucloudnet_k4_cpu.yml
model:
  backbone: {k: 2}
