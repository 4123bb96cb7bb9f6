format_version: 2
kind: physical_corrector
bands: [blue, green, red, rededge, nir]
optional_bands: [blue, rededge, nir]
scale: [1.0, 1.0, 1.0, 1.0, 1.0]
input_size: [96, 96]
thresholds: {shade: 0.7, shade_sure: 0.95, shade_share: 0.1, water: 0.5, glint: 0.55,
  glint_contrast: 1.6, glint_energy: 3.0}
replaces: [6602f1b42c2711f820a122d5ec9ac93eadf2375b3eb1067cff336cc6791afbbb, 4056d93d354079deaa7d319da1494c0f76cbd7f9e97452d37673aaa79a257ee1,
  d77b8a63aa4cd2c9deabdebe1aad6548c922bb12a5f074c34fd52ae380870d6c]
graphs:
  light:
    input_shape: [22, -1, -1]
    onnx: light.onnx
  glint:
    input_shape: [11, -1, -1]
    onnx: glint.onnx
  water:
    input_shape: [17, -1, -1]
    onnx: water.onnx
