doc: Smooths a block of samples with the window of another file.
import: [./window.yaml]
components:
  main:
    args:
      - x: input f32[N]
      - y: output f32[N - 2]
    body:
      - w = window.weights()
      - y[n] = sum[k](w[k] * x[n + k])
