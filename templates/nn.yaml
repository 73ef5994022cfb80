doc: Neural-network layers, with the argument order and the layouts of `torch.nn.functional`.
import: [array]
components:
  conv:
    doc: >
      Cross-correlation over any number of spatial axes, with zero padding. `stride`, `padding`, `dilation` and
      `padding_end` each take one integer, or one for each spatial axis.
    args:
      - x: input T[B, C, ...In]
      - weight: input T[F, GroupChannels, ...K]
      - bias: input T[F] = 0
      - stride: param i64[len(In)] = 1
      - padding: param i64[len(In)] = 0
      - dilation: param i64[len(In)] = 1
      - groups: param i64 = 1
      - padding_end: param i64[len(In)] = padding
      - y: output T[B, F, ...Out]
    let:
      - Out = (padding + In + padding_end - dilation * (K - 1) - 1) // stride + 1
    require:
      - len(K) == len(In)
      - stride > 0 and dilation > 0 and groups > 0
      - C == groups * GroupChannels and F % groups == 0
    body:
      - if: any(padding != 0 or padding_end != 0)
        then:
          - padded = array.pad(x, [0, 0, ...padding], [0, 0, ...padding_end])
        else:
          - padded = x
      - if: groups == 1
        then:
          - y[n, f, ...o] = bias[f]
              + sum[c, ...r < K](padded[n, c, ...(stride * o + dilation * r)] * weight[f, c, ...r])
              for ...o < Out
        else:
          - y[n, f, ...o] = bias[f]
              + sum[c, ...r < K](padded[n, f // (F // groups) * GroupChannels + c, ...(stride * o + dilation * r)]
                                 * weight[f, c, ...r])
              for ...o < Out

  softmax:
    doc: Normalised exponential along one axis.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - y: output T[...S]
    body:
      - e = exp(x - array.reduce(x, [axis], op="max", keepdims=true))
      - y = e / array.reduce(e, [axis], keepdims=true)
