# Has each kind of node and port. The stored files beside it were written in format 1, and must stay readable:
# never write them again.
components:
  delay:
    doc: Gives the previous input, scaled.
    args:
      - x: input T
      - y: output T
    locals:
      - last: state T = 0.5
      - gain: const T = 2
    body:
      - y = gain * last
      - last = x

  main:
    args:
      - x: input f32[2, N]
      - bias: param f32[2]
      - y: output f32[2]
      - even: output f32[(N + 1) // 2]
    require:
      - N > 1
    body:
      - total[c] = sum[n](x[c, n])
      - late: y[c] = delay(total[c])
      - even[i] = x[0, 2 * i]
      - for: 2 > t >= 0
        do:
          - if: total[t] > 0
            then:
              - y[t] += bias[t]
      - while: y[0] > 4
        limit: 3
        do:
          - >-
            y = y
            / [2, 1]
