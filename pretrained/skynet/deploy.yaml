format_version: 2
kind: cloud_segmenter
bands: [red, green, blue, stars]
scale: [255.0, 255.0, 255.0, 255.0]
input_size: [128, 128]
classes: [clear, cloud, not_sky]
thresholds: {min_sky_share: 0.1, min_confidence: 0.6}
replaces: [dc54295ffb575e92321ca27f226d682241c2c526ed922011b2ae712250c0a591, 1a540e867fdbed8df2de4805768978eb049b6850b64f5e6bd87cf777126ac81d]
graphs:
  model:
    input_shape: [4, 128, 128]
    onnx: model.onnx
Deploy:
  model: model.onnx
  params: ''
  transforms:
  - type: SkyInput
    size: [128, 128]
    bands: [red, green, blue, stars]
    scale: [255.0, 255.0, 255.0, 255.0]
  input_shape: [-1, 4, 128, 128]
  output_op: none
  output_dtype: float32
