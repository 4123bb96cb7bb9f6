# The optimizer of the short CPU recipes: Muon, with a learning rate that falls in a straight line to 0.
optimizer:
  _inherited_: false
  type: Muon
  weight_decay: 0.05
lr_scheduler:
  _inherited_: false
  type: PolynomialDecay
  learning_rate: 6e-3
  power: 1.0
  warmup_iters: 50
