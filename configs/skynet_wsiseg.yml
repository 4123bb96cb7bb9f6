# Scores a model on another camera. It trains as skynet_swinyseg.yml does, on no WSISEG frame.
_base_: [skynet_swinyseg.yml, _base_/wsiseg_test.yml]
