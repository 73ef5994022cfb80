doc: >
  Linear algebra and ordering, as in `numpy.linalg`. The solvers take one real or complex matrix; call them under an index for
  a batch. A matrix that has no such solution or factor gives infinities or NaN, or the error of the target's own solver.
import: [array]
components:
  # Products

  matmul:
    doc: The matrix product. Leading axes broadcast.
    args:
      - a: input T[..., M, K]
      - b: input T[..., K, N]
      - y: output T[..., M, N]
    body:
      - y[..., i, j] = sum[k](a[..., i, k] * b[..., k, j])

  matvec:
    doc: The product of a matrix and a vector. Leading axes broadcast.
    args:
      - a: input T[..., M, K]
      - x: input T[..., K]
      - y: output T[..., M]
    body:
      - y[..., i] = sum[k](a[..., i, k] * x[..., k])

  transpose:
    doc: Swaps the last two axes.
    args:
      - a: input T[..., M, N]
      - y: output T[..., N, M]
    body:
      - y[..., j, i] = a[..., i, j]

  norm:
    doc: >
      The norm of each real vector along the last axis: of order 1, 2, `inf` or any other above 0. It overflows
      where the sum of the powers does.
    args:
      - x: input T[..., N]
      - ord: param f64 = 2
      - y: output T[...]
    require:
      - ord > 0
    body:
      - if: ord == 1
        then:
          - y = sum[k](abs(x[..., k]))
      - if: ord == 2
        then:
          - y = sqrt(sum[k](x[..., k] ** 2))
      - if: ord == inf
        then:
          - y = max(max[k](abs(x[..., k])), 0)
      - if: ord != 1 and ord != 2 and ord != inf
        then:
          - y = sum[k](abs(x[..., k]) ** T(ord)) ** T(1 / ord)

  # Factors and solvers

  lu:
    doc: >
      Gaussian elimination with partial pivoting. Row `i` of `L U` is row `rows[i]` of `a`. `factors` holds `U`, and below the
      diagonal `L`, whose diagonal is ones.
    args:
      - a: input T[N, N]
      - factors: output T[N, N]
      - rows: output i64[N]
    body:
      - factors = a
      - rows[i] = i
      - for: k < N
        do:
          - pivot = argmax[k <= i < N](abs(factors[i, k]))
          - swap[i] = pivot if i == k else k if i == pivot else i for i < N
          - factors[i] = factors[swap[i]]
          - rows[i] = rows[swap[i]]
          - divisor = factors[k, k] if factors[k, k] != 0 else 1
          - factors[i, k] = factors[i, k] / divisor for k < i < N
          - factors[i, j] -= factors[i, k] * factors[k, j] for k < i < N, k < j < N

  cholesky:
    doc: The lower triangle `l` for which `l l^H` is the positive definite `a`. Reads only the lower triangle of `a`.
    args:
      - a: input T[N, N]
      - l: output T[N, N]
    body:
      - for: j < N
        do:
          # The columns from j on are still zeros.
          - rest[i] = a[i, j] - sum[k](l[i, k] * conj(l[j, k]))
          - l[i, j] = rest[i] / sqrt(real(rest[j])) for j <= i < N

  solve_triangular:
    doc: Solves `a x = b` for a vector or a matrix `b`, and reads only the upper or the `lower` triangle of `a`.
    args:
      - a: input T[N, N]
      - b: input T[N, ...R]
      - lower: param bool = false
      - unit_diagonal: param bool = false
      - x: output T[N, ...R]
    require: &vector_or_matrix
      - len(R) <= 1
    body:
      - beside[i, j] = a[i, j] if (j < i if lower else j > i) else 0
      - for: step < N
        do:
          - row = step if lower else N - 1 - step
          - x[row, ...r] = (b[row, ...r] - sum[j](beside[row, j] * x[j, ...r])) / (1 if unit_diagonal else a[row, row])
              for ...r < R

  solve:
    doc: Solves `a x = b` for a vector or a matrix `b`, with partial pivoting.
    args:
      - a: input T[N, N]
      - b: input T[N, ...R]
      - x: output T[N, ...R]
    require: *vector_or_matrix
    body:
      - factors, rows = lu(a)
      - ordered[i] = b[rows[i]]
      - x = solve_triangular(factors, solve_triangular(factors, ordered, lower=true, unit_diagonal=true))

  inv:
    doc: The inverse.
    args:
      - a: input T[N, N]
      - y: output T[N, N]
    body:
      - identity[i, j] = T(i == j) for i < N, j < N
      - y = solve(a, identity)

  det:
    doc: The determinant.
    args:
      - a: input T[N, N]
      - y: output T
    body:
      - factors, rows = lu(a)
      - inversions = sum[i, j](i < j and rows[i] > rows[j])
      - volume = prod[i](factors[i, i])
      - y = volume if inversions % 2 == 0 else -volume

  # Running sums and ordering

  cumsum:
    doc: The running sum along `axis`, in the type of `x`.
    args: &running_args
      - x: input T[...S]
      - axis: param i64 = -1
      - y: output T[...S]
    let: &running_sizes
      - along = [a == axis % len(S) for a < len(S)]
      - Across = 1 if along else S
    require: &axis_exists
      - -len(S) <= axis < len(S)
    body:
      - y = x
      - for: 1 <= t < S[axis % len(S)]
        do:
          - y[...(t if along else i)] += y[...(t - 1 if along else i)] for ...i < Across

  cumprod:
    doc: The running product along `axis`, in the type of `x`.
    args: *running_args
    let: *running_sizes
    require: *axis_exists
    body:
      - y = x
      - for: 1 <= t < S[axis % len(S)]
        do:
          - y[...(t if along else i)] *= y[...(t - 1 if along else i)] for ...i < Across

  argsort:
    doc: The positions that sort `x` along `axis`. Equal elements keep their order, and NaN is the greatest.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - descending: param bool = false
      - index: output i64[...S]
    let:
      - &last Last = len(S) - 1
      - &swap_with_last swap = [Last if a == axis % len(S) else axis % len(S) if a == Last else a for a < len(S)]
    require: *axis_exists
    body:
      - index = array.transpose(_bitonic_order(array.transpose(x, swap), descending), swap)

  _bitonic_order:
    doc: >
      The stable order of the last axis, by a bitonic network whose every exchange puts the lesser first. So any
      length works: an element whose partner is past the end stays.
    args:
      - x: input T[..., N]
      - descending: param bool
      - index: output i64[..., N]
    locals:
      - run: i64 = 2
      - gap: i64 = 1
    body:
      - key = x
      - index[..., i] = i
      - levels = 64 - clz(i64(max(N, 1) - 1))
      - for: _pass < levels * (levels + 1) // 2
        do:
          # A merge compares each run's halves mirrored, and then elements ever closer.
          - flip = run - 1 if 2 * gap == run else gap
          - partner[i] = i ^ flip if i ^ flip < N else i for i < N
          - other[..., i] = key[..., partner[i]]
          - other_index[..., i] = index[..., partner[i]]
          - less = key < other or (isnan(other) and not isnan(key))
          - greater = key > other or (isnan(key) and not isnan(other))
          - first = (greater if descending else less) or (not less and not greater and index < other_index)
          - stays[..., i] = first[..., i] == (i < partner[i])
          - key = key if stays else other
          - index = index if stays else other_index
          - run = 2 * run if gap == 1 else run
          - gap = run // 2 if gap == 1 else gap // 2

  sort:
    doc: The elements in the order of `argsort`.
    args:
      - x: input T[...S]
      - axis: param i64 = -1
      - descending: param bool = false
      - y: output T[...S]
    body:
      - y = array.take_along_axis(x, argsort(x, axis, descending), axis)

  topk:
    doc: The `k` greatest elements along `axis`, or without `largest` the least, and their positions, in the order of `argsort`.
    args:
      - x: input T[...S]
      - k: param i64
      - axis: param i64 = -1
      - largest: param bool = true
      - values: output T[...Out]
      - index: output i64[...Out]
    let:
      - Out = [k if a == axis % len(S) else S[a] for a < len(S)]
      - *last
      - *swap_with_last
    require:
      - -len(S) <= axis < len(S)
      - 0 <= k <= S[axis % len(S)]
    body:
      - if: proven(k <= 64)
        then:
          - index = array.transpose(_select(array.transpose(x, swap), k, largest), swap)
        else:
          - order = argsort(x, axis, largest)
          - index[...i] = order[...i] for ...i < Out
      - values = array.take_along_axis(x, index, axis)

  _select:
    doc: The first `k` positions of the last axis's order, by one search for each. For a small `k` that beats sorting.
    args:
      - x: input T[..., N]
      - k: param i64
      - largest: param bool
      - index: output i64[..., k]
    locals:
      - taken: bool[..., N]
    body:
      - for: t < k
        do:
          - if: largest
            then:
              - best = argmax[n if not taken[..., n]](x[..., n])
            else:
              # `argmin` would put NaN first.
              - number = argmin[n if not taken[..., n] and not isnan(x[..., n])](x[..., n])
              - best = number if number >= 0 else argmin[n](i32(taken[..., n]))
          - index[..., t] = best
          - taken[..., n] = taken[..., n] or best == n
