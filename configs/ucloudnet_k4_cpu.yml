# pretrained/ucloudnet_k4: the paper's network and split, with a recipe that fits one core.
_base_: [ucloudnet_swinyseg.yml, _base_/muon.yml]
input_size: 96
iters: 9000
save_interval: 9000
train_dataset:
  split: published
model:
  head: {dropout: 0.0}
