top: main
components:
  main:
    doc: LeNet-style classifier of small grey images.
    args:
      - image: input f32[Batch, 1, 15, 17]
      - logit: output f32[Batch, 10]
    locals:
      - "`conv1/weight`": param f32[3, 1, 5, 5]
      - "`conv1/bias`": param f32[3]
      - "`conv2/weight`": param f32[5, 3, 2, 2]
      - "`conv2/bias`": param f32[5]
      - "`fc1/weight`": param f32[13, 20]
      - "`fc1/bias`": param f32[13]
      - "`fc2/weight`": param f32[10, 13]
      - "`fc2/bias`": param f32[10]
      - h: f32[Batch, 3, 11, 13]
      - "`relu0/y`": f32[Batch, 3, 11, 13]
      - h_2: f32[Batch, 3, 5, 6]
      - h_3: f32[Batch, 5, 4, 5]
      - "`relu1/y`": f32[Batch, 5, 4, 5]
      - h_4: f32[Batch, 5, 2, 2]
      - "`flatten0/y`": f32[Batch, 20]
      - h_5: f32[Batch, 13]
      - "`relu2/y`": f32[Batch, 13]
    body:
      # conv1: conv
      - h[n, f, i, j] = sum[c < 1, r < 5, s < 5](image[n, c, i + r, j + s] * `conv1/weight`[f, c, r, s]) + `conv1/bias`[f] for n < Batch, f < 3, i < 11, j < 13
      # relu0: relu
      - "`relu0/y` = max(h, 0)"
      # pool0: pool
      - h_2[k, l, i, j] = max[r < 2, s < 2](`relu0/y`[k, l, 2 * i + r, 2 * j + s]) for k < Batch, l < 3, i < 5, j < 6
      # conv2: conv
      - h_3[n, f, i, j] = sum[c < 3, r < 2, s < 2](h_2[n, c, i + r, j + s] * `conv2/weight`[f, c, r, s]) + `conv2/bias`[f] for n < Batch, f < 5, i < 4, j < 5
      # relu1: relu
      - "`relu1/y` = max(h_3, 0)"
      # pool1: pool
      - h_4[k, l, i, j] = max[r < 2, s < 2](`relu1/y`[k, l, 2 * i + r, 2 * j + s]) for k < Batch, l < 5, i < 2, j < 2
      # flatten0: flatten
      - "`flatten0/y`[n, 4 * c + 2 * i + j] = h_4[n, c, i, j] for n < Batch, c < 5, i < 2, j < 2"
      # fc1: linear
      - h_5[n, o] = sum[i < 20](`flatten0/y`[n, i] * `fc1/weight`[o, i]) + `fc1/bias`[o] for n < Batch, o < 13
      # relu2: relu
      - "`relu2/y` = max(h_5, 0)"
      # fc2: linear
      - logit[n, o] = sum[i < 13](`relu2/y`[n, i] * `fc2/weight`[o, i]) + `fc2/bias`[o] for n < Batch, o < 10
