doc: What ranks.py times on one rank and on two.
components:
  matmul:
    args:
      - a: input f32[2048, 2048]
      - b: input f32[2048, 2048]
      - y: output f32[2048, 2048]
    body:
      - y[i, j] = sum[k](a[i, k] * b[k, j])

  sweep:
    args:
      - u: input f32[H, W]
      - v: output f32[H, W]
    body:
      - v = u
      - v[i, j] = (u[i - 1, j] + u[i + 1, j] + u[i, j - 1] + u[i, j + 1]) / 4 for 0 < i < H - 1, 0 < j < W - 1

  stencil:
    args:
      - u: input f32[4096, 4096]
      - v: output f32[4096, 4096]
    body:
      - v = u
      - for: t < 4
        do:
          - v = sweep(sweep(v))
