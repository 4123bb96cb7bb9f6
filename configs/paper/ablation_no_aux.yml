# The ablation: learning-rate decay only.
_base_: ablation_full.yml
model:
  aux_head: null
loss:
  coef: [1.0]
