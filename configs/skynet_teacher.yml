# The teacher of pretrained/skynet: six shallow SkyNets, each with 16 photos a step. It is not shipped.
# Each photo was labelled with a threshold of its own. A deeper network, or a longer run, learns those thresholds by
# heart and is worse on new dates.
_base_: [_base_/swinyseg.yml, _base_/muon.yml]
input_size: 128
batch_size: 96
iters: 1500
save_interval: 1500
model:
  type: Committee
  members:
    - &member
      type: SkyNet
      relative: true
      backbone: {type: PyramidEncoder, in_channels: 6, widths: [32, 48], blocks: [1, 1]}
      head: {type: PyramidDecoder, out_channels: 5, context: true}
    - *member
    - *member
    - *member
    - *member
    - *member
train_dataset:
  balance_dates: true
  transforms:
    - {type: RandomView, prob: 0.8}
    - {type: RandomCamera, prob: 0.7}
optimizer:
  weight_decay: 0.6
