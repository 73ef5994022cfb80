doc: >
  ONNX's attention operators. A tensor of tokens is `[batch, heads, tokens, width]`, or `[batch, tokens, heads * width]`
  with the number of heads given.
import: [array, nn]
components:
  attention:
    doc: >
      Attention over the past keys and the new ones, where several query heads may share one key head. `mask` is true
      where a query attends, or is added to the scores, and `key_lengths` counts each sample's keys that are not padding.
      `scores` is a view of one `stage`: 0 the scaled products, 1 with the mask, 2 after `softcap`, 3 after the softmax.
    args:
      - query: input T[...Q]
      - key: input T[...K]
      - value: input U[...V]
      - mask: input = true
      - past_key: input = 0
      - past_value: input = 0
      - key_lengths: input = 0
      - is_causal: param bool = false
      - scale: param f32 = nan
      - softcap: param f32 = 0
      - q_num_heads: param i64 = 0
      - kv_num_heads: param i64 = 0
      - stage: param i64 = 0
      - y: output
      - present_key: output
      - present_value: output
      - scores: output
    require:
      - len(Q) == len(K) == len(V)
      - 0 <= stage <= 3
    body:
      - require: [len(shape(past_key)) == len(shape(past_value))]
      - queries = _split_heads(query, q_num_heads)
      - present_key = _split_heads(key, kv_num_heads)
      - present_value = _split_heads(value, kv_num_heads)
      - if: len(shape(past_key)) > 0
        then:
          - present_key = array.concat(past_key, present_key, axis=2)
          - present_value = array.concat(past_value, present_value, axis=2)
          - Past = shape(past_key)[2]
        else:
          - Past = 0
      - Heads = shape(queries)[1]
      - q = f32(queries) if bit_width(T) < 32 else queries
      - k = cast_like(_share_heads(present_key, Heads), q)
      - v = cast_like(_share_heads(present_value, Heads), q)
      - gain = cast_like(1 / sqrt(shape(q)[3]) if isnan(scale) else scale, q)
      - bias = _score_bias(q, k, mask, key_lengths, is_causal, Past)
      - products[n, h, i, j] = gain * sum[e](q[n, h, i, e] * k[n, h, j, e])
      - masked = products + bias
      - capped = softcap * tanh(masked / softcap) if softcap > 0 else masked
      - shares = 0 if capped == -inf else nn.softmax(capped)
      - scores = T(products if stage == 0 else masked if stage == 1 else capped if stage == 2 else shares)
      - if: softcap > 0
        then:
          - heads[n, h, i, e] = sum[j](shares[n, h, i, j] * v[n, h, j, e])
        else:
          - if: len(shape(mask)) + len(shape(key_lengths)) == 0 and (not is_causal or proven(Past == 0))
            then:
              - heads = nn.scaled_dot_product_attention(q, k, v, is_causal=is_causal, scale=gain)
            else:
              - heads = nn.scaled_dot_product_attention(q, k, v, scale=gain, bias=bias)
      - y = T(_join_heads(heads, len(Q)))

  _score_bias:
    doc: What the masks add to the scores. A `mask` that is too short, and not of size 1, hides the remaining keys.
    args:
      - q: input T[B, Heads, L, E]
      - k: input T[B, Heads, S, E]
      - mask: input M[...Given]
      - key_lengths: input I[...Samples]
      - is_causal: param bool
      - Past: param i64
      - bias: output
    let:
      - Sizes = [...[1 for a < 4 - len(Given)], ...Given]
      - varies = not proven(Sizes == 1)
      - Rows = B if len(Samples) > 0 else Sizes[0]
    require:
      - len(Given) <= 4
      - not varies[:3] or Sizes[:3] == [B, Heads, L]
      - not varies[3] or Sizes[3] <= S
    body:
      - whole = array.reshape(mask, Sizes)
      - added = T(whole) if is_float(M) or is_integer(M) else T(0) if bool(whole) else T(-inf)
      - bias[n, h, i, j] = added[n if varies[0] else 0, h, i if varies[2] else 0, j if varies[3] else 0]
          if (not varies[3] or j < Sizes[3]) and (not is_causal or j <= Past + i) else -inf
          for n < Rows, h < Sizes[1], i < L, j < S
      - if: len(Samples) > 0
        then:
          - bias[n, h, i, j] = bias[n, h, i, j] if j < key_lengths[n] else -inf

  rotary_embedding:
    doc: >
      Turns pairs of each head's first `rotary_dim` features, or of all, by the angles whose cosines and sines are given
      for each token. A pair is two neighbours if `interleaved`, and else one from each half.
    args:
      - x: input T[...S]
      - cosines: input T[Rows, L, Pairs]
      - sines: input T[Rows, L, Pairs]
      - interleaved: param bool = false
      - num_heads: param i64 = 0
      - rotary_dim: param i64 = 0
      - y: output T[...S]
    let:
      - Step = 2 if interleaved else 1
      - Gap = 1 if interleaved else Pairs
      - is_shared = proven(Rows == 1)
    require:
      - is_shared or Rows == S[0]
    body:
      - heads = _split_heads(x, num_heads)
      - require: ["2 * Pairs == (rotary_dim if rotary_dim > 0 else shape(heads)[3])", "2 * Pairs <= shape(heads)[3]"]
      - turned = heads
      - turned[n, h, i, Step * p] = heads[n, h, i, Step * p] * cosines[0 if is_shared else n, i, p]
          - heads[n, h, i, Step * p + Gap] * sines[0 if is_shared else n, i, p] for p < Pairs
      - turned[n, h, i, Step * p + Gap] = heads[n, h, i, Step * p] * sines[0 if is_shared else n, i, p]
          + heads[n, h, i, Step * p + Gap] * cosines[0 if is_shared else n, i, p] for p < Pairs
      - y = _join_heads(turned, len(S))

  _split_heads:
    doc: The tokens with an axis for the heads, if they have none.
    args:
      - x: input T[...S]
      - num_heads: param i64
      - y: output
    require:
      - len(S) == 4 or (len(S) == 3 and num_heads > 0)
    body:
      - if: len(S) == 3
        then:
          - y = array.transpose(array.reshape(x, [S[0], S[1], num_heads, S[2] // num_heads]), [0, 2, 1, 3])
        else:
          - y = x

  _join_heads:
    doc: The inverse of `_split_heads`, for tokens that had `Rank` axes.
    args:
      - x: input T[B, Heads, L, E]
      - Rank: param i64
      - y: output
    body:
      - if: Rank == 3
        then:
          - y = array.reshape(array.transpose(x, [0, 2, 1, 3]), [B, L, Heads * E])
        else:
          - y = x

  _share_heads:
    doc: Repeats each head, to give `Heads` in all.
    args:
      - x: input T[B, Given, S, E]
      - Heads: param i64
      - y: output T[B, Heads, S, E]
    require:
      - Heads % Given == 0
    body:
      - if: proven(Heads == Given)
        then:
          - y = x
        else:
          - y[n, h, j, e] = x[n, h // (Heads // Given), j, e]
