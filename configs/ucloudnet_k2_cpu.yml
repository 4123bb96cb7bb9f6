# pretrained/ucloudnet_k2
_base_: ucloudnet_k4_cpu.yml
seed: 3  # the stem has two filters and no bias; with many seeds one starts below zero and never learns
model:
  backbone: {k: 2}
