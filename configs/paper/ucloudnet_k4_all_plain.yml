# Table 1, day and night: UCloudNet (k=4), with neither deep supervision nor learning-rate decay.
_base_: ucloudnet_k4_all_no_aux.yml
lr_scheduler: {_inherited_: false, type: PolynomialDecay, learning_rate: 1e-3, end_lr: 1e-3}
