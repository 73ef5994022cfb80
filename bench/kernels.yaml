doc: The kernels that peers.py times, each written the plain way.
import: [nn]
components:
  matmul:
    args:
      - a: input f32[512, 512]
      - b: param f32[512, 512]
      - y: output f32[512, 512]
    body:
      - y[i, j] = sum[k](a[i, k] * b[k, j])

  matmul_int8:
    args:
      - a: input u8[512, 512]
      - b: param u8[512, 512]
      - y: output i32[512, 512]
    body:
      - y[i, j] = sum[k](i32(a[i, k]) * i32(b[k, j]))

  conv:
    args:
      - x: input f32[1, 64, 56, 56]
      - weight: param f32[64, 64, 3, 3]
      - y: output f32[1, 64, 56, 56]
    body:
      - y = max(nn.conv(x, weight, padding=1), 0)

  softmax:
    args:
      - x: input f32[32, 128, 128]
      - y: output f32[32, 128, 128]
    body:
      - y = nn.softmax(x)

  norm_gelu:
    args:
      - x: input f32[128, 768]
      - gain: param f32[768]
      - y: output f32[128, 768]
    body:
      - centre[i] = mean[j](x[i, j])
      - variance[i] = mean[j]((x[i, j] - centre[i]) ** 2)
      - h[i, j] = (x[i, j] - centre[i]) * rsqrt(variance[i] + 1e-5) * gain[j]
      - y = 0.5 * h * (1 + erf(h / sqrt(2)))

  jacobi:
    args:
      - u: input f32[1024, 1024]
      - y: output f32[1020, 1020]
    body:
      - v[i, j] = 0.2 * (u[i + 1, j + 1] + u[i, j + 1] + u[i + 2, j + 1] + u[i + 1, j] + u[i + 1, j + 2]) for i < 1022, j < 1022
      - y[i, j] = 0.2 * (v[i + 1, j + 1] + v[i, j + 1] + v[i + 2, j + 1] + v[i + 1, j] + v[i + 1, j + 2])

  nearest:
    args:
      - x: input f32[4096, 64]
      - centre: input f32[16, 64]
      - y: output i64[4096]
    body:
      - y[n] = argmin[k](sum[d]((x[n, d] - centre[k, d]) ** 2))

  fir:
    args:
      - x: input f32[65536]
      - taps: param f32[64]
      - y: output f32[65473]
    body:
      - y[n] = sum[k](taps[k] * x[n + k])
