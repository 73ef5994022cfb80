doc: Work for timing the reference interpreter. Choose a component with --top.
import: [nn]
components:
  convolution:
    doc: A 3 by 3 layer of ResNet-18, of 116 million multiply-adds.
    args:
      - x: input f32[1, 64, 56, 56]
      - w: input f32[64, 64, 3, 3]
      - y: output f32[1, 64, 56, 56]
    body:
      - y = nn.conv(x, w, padding=1)

  scaled_weights:
    doc: What folding a normalisation into 100 MB of weights computes.
    args:
      - w: input f32[1664, 1664, 3, 3]
      - scale: input f32[1664]
      - y: output f32[1664, 1664, 3, 3]
    body:
      - y[f] = w[f] * scale[f]

  recurrence:
    doc: A loop of a million passes that writes one element in each.
    args:
      - x: input f32[1000000]
      - y: output f32[1000000]
    body:
      - y = x
      - for: 1 <= t < 1000000
        do:
          - y[t] += 0.5 * y[t - 1]
