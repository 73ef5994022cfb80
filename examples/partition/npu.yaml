doc: An accelerator for small convolutions, with what usually follows them.
types: [f32]
ops:
  nn.conv2d:
    when: K <= 3
  nn.batch_norm:
  nn.relu:
  add:
