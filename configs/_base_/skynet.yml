_base_: [swinyseg.yml, muon.yml]
input_size: 256
batch_size: 16
save_interval: 1000
train_dataset:
  size: 128
model:
  type: SkyNet
  relative: true
  backbone: {type: PyramidEncoder, in_channels: 6, widths: [32, 48, 80, 128], blocks: [1, 1, 1, 1]}
  head: {type: PyramidDecoder, out_channels: 5, context: true}
