# The ablation: neither.
_base_: ablation_no_aux.yml
lr_scheduler: {_inherited_: false, type: PolynomialDecay, learning_rate: 1e-3, end_lr: 1e-3}
