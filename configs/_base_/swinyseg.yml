task: segment
train_dataset:
  type: SWINySEG
  dataset_root: data/sky/SWINySEG
  split: by_date
loss:
  types: [{type: MaskBCELoss}]
  coef: [1.0]
