doc: >
  ONNX's recurrent layers. Weights and states have an axis `D` for the directions, `b` holds the biases of `w` and then
  those of `r`, and `y` is `[steps, D, batch, H]`. With `batch_first` the batch leads in `x`, `y` and the states.
import: [array, nn]
components:
  rnn:
    doc: A layer of `nn.rnn` in one direction or both.
    args:
      - x: input T[X0, X1, In]
      - w: input T[D, H, In]
      - r: input T[D, H, H]
      - b: input T[D, 2 * H] = 0
      - &initial_h
        initial_h: input T[X0 if batch_first else D, D if batch_first else X1, H] = 0
      - &direction
        direction: param str = "forward"
      - &batch_first
        batch_first: param bool = false
      - y: output
      - y_h: output
    body:
      - y, y_h, _ = layer("RNN", x, w, r, b, initial_h, direction=direction, batch_first=batch_first)

  gru:
    doc: A layer of gated recurrent units, whose gates are in the order update, reset, new.
    args:
      - x: input T[X0, X1, In]
      - w: input T[D, 3 * H, In]
      - r: input T[D, 3 * H, H]
      - b: input T[D, 6 * H] = 0
      - *initial_h
      - *direction
      - *batch_first
      - linear_before_reset: param bool = false
      - y: output
      - y_h: output
    body:
      - y, y_h, _ = layer("GRU", x, w, r, b, initial_h, direction=direction, batch_first=batch_first,
                          linear_before_reset=linear_before_reset)

  lstm:
    doc: A layer of long short-term memory, whose gates are in the order input, output, forget, cell.
    args:
      - x: input T[X0, X1, In]
      - w: input T[D, 4 * H, In]
      - r: input T[D, 4 * H, H]
      - b: input T[D, 8 * H] = 0
      - *initial_h
      - &initial_c
        initial_c: input T[X0 if batch_first else D, D if batch_first else X1, H] = 0
      - *direction
      - *batch_first
      - y: output
      - y_h: output
      - y_c: output
    body:
      - y, y_h, y_c = layer("LSTM", x, w, r, b, initial_h, initial_c, direction, batch_first)

  layer:
    doc: >
      A layer of "RNN", "GRU" or "LSTM" cells with every option. `f`, `g` and `h` name the activations, and `back_f` and
      so on those of a second direction; each that needs one takes the next of `alpha` and of `beta`. `limit` bounds the
      sums that drive the gates, and `lengths` gives each sample's number of steps.
    args:
      - cell: param str
      - x: input T[X0, X1, In]
      - w: input T[D, G, In]
      - r: input T[D, G, H]
      - b: input T[D, 2 * G] = 0
      - *initial_h
      - *initial_c
      - *direction
      - *batch_first
      - linear_before_reset: param bool = false
      - input_forget: param bool = false
      - lengths: input = 0
      - peepholes: input = 0
      - limit: param f32 = inf
      - f: param str = "Tanh" if cell == "RNN" else "Sigmoid"
      - g: param str = "Tanh"
      - h: param str = "Tanh"
      - back_f: param str = f
      - back_g: param str = g
      - back_h: param str = h
      - alpha: input = [nan]
      - beta: input = [nan]
      - y: output
      - y_h: output
      - y_c: output
    let:
      - Steps = X1 if batch_first else X0
      - B = X0 if batch_first else X1
    locals:
      - outputs: T[Steps, D, B, H]
      - last_h: T[D, B, H]
      - last_c: T[D, B, H]
    require:
      - direction == "forward" or direction == "reverse" or direction == "bidirectional"
      - D == (2 if direction == "bidirectional" else 1)
      - G == H * (4 if cell == "LSTM" else 3 if cell == "GRU" else 1)
      - limit > 0
    body:
      - steps = _reorder(x, [1, 0, 2], batch_first)
      - h0 = _reorder(initial_h, [1, 0, 2], batch_first)
      - c0 = _reorder(initial_c, [1, 0, 2], batch_first)
      - for: d < D
        unroll: true
        do:
          - reverse = d == 1 or direction == "reverse"
          - is_plain = len(shape(lengths)) + len(shape(peepholes)) == 0 and limit == inf and not input_forget
              and (cell != "GRU" or linear_before_reset) and f == back_f and g == back_g and h == back_h
              and g == "Tanh" and h == "Tanh" and (f == "Tanh" or f == "Relu" if cell == "RNN" else f == "Sigmoid")
          - if: is_plain
            then:
              - plain: outputs[:, d], last_h[d], last_c[d] = _plain_sweep(
                  cell, steps, w[d], r[d], b[d], h0[d], c0[d], reverse, f)
            else:
              - takes = [_takes(f), _takes(g), _takes(h), _takes(back_f), _takes(back_g), _takes(back_h)]
              - general: outputs[:, d], last_h[d], last_c[d] = _sweep(
                  cell, steps, w[d], r[d], b[d], h0[d], c0[d], reverse, linear_before_reset, input_forget,
                  _stretch(lengths if len(shape(lengths)) > 0 else Steps, [B]), _stretch(peepholes, [D, 3 * H])[d], limit,
                  back_f if d == 1 else f, back_g if d == 1 else g, back_h if d == 1 else h,
                  _deal(alpha, beta, takes)[3 * d:3 * d + 3])
      - y = _reorder(outputs, [2, 0, 1, 3], batch_first)
      - y_h = _reorder(last_h, [1, 0, 2], batch_first)
      - y_c = _reorder(last_c, [1, 0, 2], batch_first)

  _reorder:
    doc: The transpose of `x` where that `is_needed`, and else `x`.
    args:
      - x: input T[...S]
      - axes: param i64[len(S)]
      - is_needed: param bool
      - y: output
    body:
      - if: is_needed
        then:
          - y = array.transpose(x, axes)
        else:
          - y = x

  _stretch:
    doc: Broadcasts `x` to the shape `Out`.
    args:
      - x: input T[...S]
      - Out: param i64[A]
      - y: output T[...Out]
    body:
      - y = x

  # One direction

  _plain_sweep:
    doc: One direction by the layers of `nn`, which have their gates in another order.
    args:
      - cell: param str
      - x: input T[Steps, B, In]
      - w: input T[G, In]
      - r: input T[G, H]
      - b: input T[2 * G]
      - h0: input T[B, H]
      - c0: input T[B, H]
      - reverse: param bool
      - f: param str
      - y: output T[Steps, B, H]
      - last_h: output T[B, H]
      - last_c: output T[B, H]
    body:
      - last_c = c0
      - if: cell == "RNN"
        then:
          - y, last_h = nn.rnn(x, w, r, b[:H], b[H:], h0, reverse, "relu" if f == "Relu" else "tanh")
      - if: cell == "GRU"
        then:
          - y, last_h = nn.gru(x, _gru_order(w), _gru_order(r), _gru_order(b[:G]), _gru_order(b[G:]), h0, reverse)
      - if: cell == "LSTM"
        then:
          - y, last_h, last_c = nn.lstm(x, _lstm_order(w), _lstm_order(r), _lstm_order(b[:G]), _lstm_order(b[G:]),
                                        h0, c0, reverse)

  _gru_order:
    doc: The rows of a GRU's weights or biases, in the order of `nn.gru`.
    args:
      - x: input T[3 * H, ...S]
      - y: output T[3 * H, ...S]
    body:
      - y = array.concat(x[H:2 * H], x[:H], x[2 * H:])

  _lstm_order:
    doc: The rows of an LSTM's weights or biases, in the order of `nn.lstm`.
    args:
      - x: input T[4 * H, ...S]
      - y: output T[4 * H, ...S]
    body:
      - y = array.concat(x[:H], x[2 * H:], x[H:2 * H])

  _sweep:
    doc: >
      One direction with every option. A sample's outputs past its length are zeros, as are the last states of one
      with no steps.
    args:
      - cell: param str
      - x: input T[Steps, B, In]
      - w: input T[G, In]
      - r: input T[G, H]
      - b: input T[2 * G]
      - h0: input T[B, H]
      - c0: input T[B, H]
      - reverse: param bool
      - linear_before_reset: param bool
      - input_forget: param bool
      - lengths: input i64[B]
      - p: input T[3 * H]
      - limit: param f32
      - f: param str
      - g: param str
      - h: param str
      - settings: input f32[3, 2]
      - y: output T[Steps, B, H]
      - last_h: output T[B, H]
      - last_c: output T[B, H]
    body:
      - require: ["all(0 <= lengths <= Steps)"]
      - drives = nn.linear(x, w, b[:G])
      - last_h[n, u] = h0[n, u] if lengths[n] > 0 else 0
      - last_c[n, u] = c0[n, u] if lengths[n] > 0 else 0
      - for: t < Steps
        do:
          - now = Steps - 1 - t if reverse else t
          - drive = drives[now]
          - if: cell == "RNN"
            then:
              - next_h = _activate(drive + nn.linear(last_h, r, b[G:]), f, settings[0], limit)
          - if: cell == "GRU"
            then:
              - gates = _activate(drive[:, :2 * H] + nn.linear(last_h, r[:2 * H], b[G:G + 2 * H]), f, settings[0], limit)
              - if: linear_before_reset
                then:
                  - feedback = gates[:, H:] * nn.linear(last_h, r[2 * H:], b[G + 2 * H:])
                else:
                  - feedback = nn.linear(gates[:, H:] * last_h, r[2 * H:], b[G + 2 * H:])
              - new = _activate(drive[:, 2 * H:] + feedback, g, settings[1], limit)
              - next_h = new + gates[:, :H] * (last_h - new)
          - if: cell == "LSTM"
            then:
              - z = drive + nn.linear(last_h, r, b[G:])
              - admit = _activate(z[:, :H] + p[:H] * last_c, f, settings[0], limit)
              - keep = 1 - admit if input_forget else _activate(z[:, 2 * H:3 * H] + p[2 * H:] * last_c, f, settings[0], limit)
              - next_c = keep * last_c + admit * _activate(z[:, 3 * H:], g, settings[1], limit)
              - next_h = _activate(z[:, H:2 * H] + p[H:2 * H] * next_c, f, settings[0], limit)
                  * _activate(next_c, h, settings[2], inf)
              - last_c[n, u] = next_c[n, u] if now < lengths[n] else last_c[n, u]
          - last_h[n, u] = next_h[n, u] if now < lengths[n] else last_h[n, u]
          - y[now, n, u] = next_h[n, u] if now < lengths[n] else 0

  # Activations

  _takes:
    doc: Whether the activation takes an alpha, and whether a beta.
    args:
      - name: param str
      - takes: output bool[2]
    body:
      - both = name == "Affine" or name == "ScaledTanh" or name == "HardSigmoid"
      - takes = [both or name == "LeakyRelu" or name == "ThresholdedRelu" or name == "Elu", both]

  _deal:
    doc: Hands the values of `alpha` and `beta` in order to the activations that take one. The rest get NaN.
    args:
      - alpha: input f32[Alphas]
      - beta: input f32[Betas]
      - takes: input bool[N, 2]
      - settings: output f32[N, 2]
    body:
      - taken[n, k] = sum[m < N if m < n](takes[m, k]) for n < N
      - settings[n, 0] = alpha[taken[n, 0]] if taken[n, 0] < Alphas else nan
      - settings[n, 1] = beta[taken[n, 1]] if taken[n, 1] < Betas else nan

  _activate:
    doc: The activation `name` of `x` held within `limit`. `setting` is its alpha and its beta, or NaN for the default.
    args:
      - x: input T[...]
      - name: param str
      - setting: input f32[2]
      - limit: param f32
      - y: output T[...]
    let:
      - is_relu = name == "Relu" or name == "relu"
      - is_tanh = name == "Tanh" or name == "tanh"
      - is_sigmoid = name == "Sigmoid" or name == "sigmoid"
    require:
      - is_relu or is_tanh or is_sigmoid or name == "Affine" or name == "LeakyRelu" or name == "ThresholdedRelu"
          or name == "ScaledTanh" or name == "HardSigmoid" or name == "Elu" or name == "Softsign" or name == "Softplus"
    body:
      - z = x if limit == inf else clip(x, T(-limit), T(limit))
      - alpha = setting[0] if not isnan(setting[0]) else 0.01 if name == "LeakyRelu" else 0.2 if name == "HardSigmoid" else 1
      - beta = setting[1] if not isnan(setting[1]) else 0.5 if name == "HardSigmoid" else 1 if name == "ScaledTanh" else 0
      - y = nn.relu(z) if is_relu
          else tanh(z) if is_tanh
          else nn.sigmoid(z) if is_sigmoid
          else alpha * z + beta if name == "Affine"
          else (z if z >= 0 else alpha * z) if name == "LeakyRelu"
          else (z if z >= alpha else 0) if name == "ThresholdedRelu"
          else alpha * tanh(beta * z) if name == "ScaledTanh"
          else clip(alpha * z + beta, 0, 1) if name == "HardSigmoid"
          else (z if z >= 0 else alpha * expm1(min(z, 0))) if name == "Elu"
          else nn.softsign(z) if name == "Softsign"
          else nn.softplus(z)
