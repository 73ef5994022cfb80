doc: Calls that are hard to open. Each component whose name starts with `top_` is tested as the top.
x-ports: &ports
  args:
    - x: input f32[R, C]
    - n: input i32[R]
    - keep: input bool[R]
    - w: input f32[C]
    - y: output f32[R, C]

components:
  running_sum:
    args:
      - x: input f32[N]
      - y: output f32[N]
    locals:
      - gain: param f32
      - total: state f32[N] = 1
    body:
      - total += gain * x
      - y = total

  stacked:
    args:
      - x: input f32[N]
      - y: output f32[N]
    body:
      - y = running_sum(running_sum(x))

  cell:
    args:
      - a: input f32
      - b: input f32
      - y: output f32
    locals:
      - last: state f32
    body:
      - y = last
      - last = a - 2 * b + last

  row_of_cells:
    args:
      - a: input f32
      - b: input f32[N]
      - y: output f32[N]
    body:
      - y[r] = cell(a, b[r])

  pass_on:
    args:
      - x: input f32[N]
      - w: input f32[N]
      - same: output f32[N]
      - doubled: output f32[N]
      - twin: output f32[N]
    body:
      - same = x
      - doubled = 2 * w
      - twin = doubled

  recurrence:
    args:
      - x: input f32[N]
      - w: input f32[N]
      - y: output f32[N]
    body:
      - y = w
      - count = 0.0
      - for: 1 <= r < N
        do:
          - count += w[r]
          - y[r] += count * y[r - 1] + x[r]

  swap_in_loop:
    args:
      - x: input f32[N]
      - w: input f32[N]
      - y: output f32[N]
    body:
      - a = w
      - b = w
      - c = x
      - for: t < 3
        do:
          - old = a
          - a = b
          - b = c
          - c = old
      - y = a + 2 * b + 4 * c

  repeat:
    args:
      - x: input f32[N]
      - times: input i32
      - y: output f32[N]
    body:
      - y = x
      - for: t < times
        do:
          - y = running_sum(y)

  maybe:
    args:
      - x: input f32[N]
      - go: input bool
      - y: output f32[N]
    body:
      - if: go
        then:
          - y = running_sum(x)
        else:
          - y = 7

  largest:
    args:
      - x: input f32[N]
      - y: output f32
    body:
      - y = max[r](abs(x[r]))

  halve:
    args:
      - x: input f32[N]
      - y: output f32[N]
    body:
      - y = x
      - while: largest(y) > 0.3 and largest(y) < 0.95
        limit: 2
        do:
          - y = y / 2

  look_up:
    args:
      - x: input f32[N]
      - at: input i32
      - y: output f32[N]
    body:
      - require: ["at < N"]
      - y = x * x[at]

  accumulate:
    args:
      - total: state f32[N]
      - x: input f32[N]
    body:
      - total += x

  plus_size:
    args:
      - x: input f32
      - size: param i64
      - y: output f32
    body:
      - y = x + size

  top_state:
    <<: *ports
    body:
      - y[r] = stacked(x[r])

  top_unmapped_input:
    <<: *ports
    body:
      - y[r] = stacked(w)

  top_two_axes:
    <<: *ports
    body:
      - y[r, c] = cell(w[c], x[r, 0])

  top_nested:
    <<: *ports
    body:
      - y[r] = row_of_cells(x[r, 1], w)

  top_passed_on:
    <<: *ports
    body:
      - a[r], b[r], c[r] = pass_on(x[r], w)
      - d, e, f = pass_on(w, w)
      - y = a + b * c + d + e * f

  top_common_loop:
    <<: *ports
    body:
      - y[r] = recurrence(x[r], w) + swap_in_loop(x[r], w)

  top_common_bound:
    <<: *ports
    body:
      - y[r] = repeat(x[r], n[0])

  top_own_bound:
    <<: *ports
    body:
      - y[r] = repeat(x[r], n[r])

  top_common_branch:
    <<: *ports
    body:
      - y[r] = maybe(x[r], keep[1])

  top_own_branch:
    <<: *ports
    body:
      - y[r] = maybe(w, keep[r])

  top_own_while:
    <<: *ports
    body:
      - y[r] = halve(x[r])

  top_own_check:
    <<: *ports
    body:
      - y[r] = look_up(x[r], n[r])

  top_guarded:
    <<: *ports
    body:
      - y[r] = look_up(x[r], 100 * n[r]) if n[r] == 0 else w
      - y[0] += look_up(w, 100 * n[1]) if n[1] == 0 else w

  top_state_argument:
    <<: *ports
    body:
      - accumulate(y[r], w) for r < R
      - accumulate(y[r], x[r]) for r < R

  top_state_in_blocks:
    <<: *ports
    body:
      - for: n[0] <= r < R - n[1]
        do:
          - if: keep[r]
            then:
              - y[r] = stacked(x[r])
            else:
              - y[r] = row_of_cells(x[r, 0], recurrence(x[r], w))

  top_symbol_in_no_shape:
    <<: *ports
    body:
      - y[r, c] = plus_size(x[r, c], R)
