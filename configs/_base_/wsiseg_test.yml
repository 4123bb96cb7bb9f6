# WSISEG as a test set: the 60 frames after the first 20. Add it to another config's _base_.
test_dataset:
  type: SkyFolder
  dataset_root: data/sky/WSISEG
  mask_values: {255: cloud, 100: sky, 0: ignore}
  select: [20, null]
