# Two entry points over one set of weights:
#   hdfg-translate examples/learner.yaml --target cpp --top train --top predict -o out
top: train
dims: {Features: 4, Classes: 3}
components:
  scores:
    doc: The linear model that both entry points use.
    args:
      - x: input f32[B, F]
      - w: input f32[F, C]
      - b: input f32[C]
      - logit: output f32[B, C]
    body:
      - logit[n, c] = sum[f](x[n, f] * w[f, c]) + b[c]

  train:
    doc: One step of softmax regression on a mini-batch.
    args:
      - x: input f32[Batch, Features]
      - label: input i64[Batch]
      - w: state f32[Features, Classes]
      - b: state f32[Classes]
      - rate: param f32 = 0.5
      - loss: output f32
    body:
      - logit = scores(x, w, b)
      - peak[n] = max[c](logit[n, c])
      - log_total[n] = peak[n] + log(sum[c](exp(logit[n, c] - peak[n])))
      - loss = mean[n](log_total[n] - logit[n, label[n]])
      - error[n, c] = exp(logit[n, c] - log_total[n]) - f32(c == label[n])
      - w[f, c] -= rate * mean[n](error[n, c] * x[n, f])
      - b[c] -= rate * mean[n](error[n, c])

  predict:
    doc: The most likely class of each row. Beside `train`, its params are that top's state.
    args:
      - x: input f32[Rows, Features]
      - w: param f32[Features, Classes]
      - b: param f32[Classes]
      - choice: output i64[Rows]
    body:
      - logit = scores(x, w, b)
      - choice[n] = argmax[c](logit[n, c])
