# Fourier transforms, windows and mel filters.
import: [onnx_signal]
ops:
  DFT:
    - until: 19
      inputs: [input, dft_length]
      optional: [dft_length]
      attributes: {axis: 1, inverse: 0, onesided: 0}
      value: &dft onnx_signal.dft(input, axis=axis, inverse=inverse != 0, onesided=onesided != 0, length=dft_length)
    - inputs: [input, dft_length, axis]
      optional: [dft_length, axis]
      attributes: {inverse: 0, onesided: 0}
      value: *dft
  STFT:
    inputs: [signal, frame_step, window, frame_length]
    optional: [window, frame_length]
    attributes: {onesided: 1}
    value: >
      onnx_signal.stft(signal, frame_step, shape(window)[0] if given(window) else frame_length, window=window,
      onesided=onesided != 0)
  HannWindow: &window
    inputs: [size]
    attributes: {periodic: 1, output_datatype: 1}
    value: type(output_datatype)(onnx_signal.window(size, [0.5, 0.5], periodic=periodic != 0))
  HammingWindow:
    <<: *window
    value: type(output_datatype)(onnx_signal.window(size, [25 / 46, 21 / 46], periodic=periodic != 0))
  BlackmanWindow:
    <<: *window
    value: type(output_datatype)(onnx_signal.window(size, [0.42, 0.5, 0.08], periodic=periodic != 0))
  MelWeightMatrix:
    inputs: [num_mel_bins, dft_length, sample_rate, lower_edge_hertz, upper_edge_hertz]
    attributes: {output_datatype: 1}
    value: >
      type(output_datatype)(onnx_signal.mel_weights(num_mel_bins, dft_length, sample_rate, lower_edge_hertz,
      upper_edge_hertz))
