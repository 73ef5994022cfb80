doc: Plain Python on NumPy. A component that owns variables is a class, and any other a function.
writer: python
extends: ./library/numpy.yaml

imports:
  - import numpy as np
  - from operator import attrgetter
  - from types import SimpleNamespace

types:
  bool: np.bool_
  i8: np.int8
  i16: np.int16
  i32: np.int32
  i64: np.int64
  u8: np.uint8
  u16: np.uint16
  u32: np.uint32
  u64: np.uint64
  f16: np.float16
  f32: np.float32
  f64: np.float64
  c64: np.complex64
  c128: np.complex128

python:
  requires: {numpy: numpy}
  to_tensor: x
  to_numpy: np.asarray(x)
  style: classes
  namespace: SimpleNamespace()
  attributes: [flat_state]
  keep: np.array(${x})
  # Infinities, NaN and wrapping are defined results of the design language.
  decorators: '@np.errstate(all="ignore")'
  scalar: ${type}(${x})
  constant: np.asarray(${x}, ${type})
  takes_numbers: [operators, assign, require, np.maximum, np.minimum, np.arctan2, np.where]
  for: native
  while: native
  if: native
  number: ${x}
  copy: ${x}.copy()
  methods: |
    def flat_state(self):
        """Returns the current state by flat name."""
        return ${flat_state}
  load: |
    ?renamed # The variables whose names Python cannot take as they are.
    ?renamed RENAMED = ${renamed}
    ?renamed
    ?renamed
    def load():
    !weights     """Returns the model."""
    !weights     return ${top}()
    ?weights     """Returns the model with its stored weights, in its initial state."""
    ?weights     model = ${top}()
    ?weights     with np.load(Path(__file__).with_name(${weights_file})) as file:
    ?weights         for name, values in file.items():
    ?weights !renamed             attrgetter(name.replace("/", "."))(model)[...] = values
    ?renamed             attrgetter(RENAMED.get(name, name.replace("/", ".")))(model)[...] = values
    ?weights     return model

variables:
  input: expect(x, x.name, x.type, x.shape)

x-reduction: &reduction
  args: [x]
  kwargs: &axes
    axis: None if is_whole else axis if len(axes) == 1 else axes
    keepdims: keepdims
  defaults: {axis: None, keepdims: false}

ops:
  or: x | y
  and: x & y
  not: ~x
  equal: x == y
  not_equal: x != y
  less: x < y
  less_equal: x <= y
  greater: x > y
  greater_equal: x >= y
  bit_or: x | y
  bit_xor: x ^ y
  bit_and: x & y
  bit_not: ~x
  shift_left: x << y
  shift_right: x >> y
  add: x + y
  sub: x - y
  mul: x * y
  div: x / y
  floor_div: x // y
  mod: x % y
  neg: -x
  pow:
    - {when: y.rank == 0 and y.value == 2, value: x ** 2}
    # It takes a square root here, which is NaN for -inf.
    - {types: [float], when: y.rank == 0 and abs(y.value) == 0.5, value: "np.where(x == -inf, inf, x) ** y.value"}
    - x ** y
  min: np.minimum(x, y)
  max: np.maximum(x, y)
  abs: np.abs(x)
  sign: np.sign(x)
  floor: np.floor(x)
  ceil: np.ceil(x)
  round: np.rint(x)
  sqrt: np.sqrt(x)
  rsqrt: 1 / np.sqrt(x)
  exp: np.exp(x)
  expm1: np.expm1(x)
  log: np.log(x)
  log2: np.log2(x)
  log1p: np.log1p(x)
  sin: np.sin(x)
  cos: np.cos(x)
  tan: np.tan(x)
  asin: np.arcsin(x)
  acos: np.arccos(x)
  atan: np.arctan(x)
  atan2: np.arctan2(x, y)
  sinh: np.sinh(x)
  cosh: np.cosh(x)
  tanh: np.tanh(x)
  isnan: np.isnan(x)
  isinf: np.isinf(x)
  real: x.real
  imag: x.imag
  conj: np.conj(x)
  complex: to_complex(x, y)
  # It counts the bits of a signed number's magnitude.
  popcount: {types: [u8, u16, u32, u64], value: np.bitwise_count(x).astype(x.type)}

  primitive.cast: x.astype(result.type)
  primitive.where: np.where(condition, x, y)
  primitive.size: np.int64(size)
  primitive.arange: np.arange(size)
  primitive.full:
    - &zeros {types: [bool, integer, complex], when: value == 0, value: "np.zeros(result.shape, result.type)"}
    - {<<: *zeros, types: [float], when: 1 / value == inf}  # Not -0.
    - np.full(result.shape, value, result.type)
  primitive.broadcast: np.broadcast_to(x, result.shape)
  primitive.reshape: x.reshape(result.shape)
  primitive.transpose:
    - {when: x.rank == 2, value: x.T}
    - {when: swaps_last, value: x.mT}
    - x.transpose(axes)
  primitive.unsqueeze: x[subscript]
  primitive.flip: x[subscript]
  primitive.slice: x[subscript]
  primitive.dynamic_slice: x[subscript]
  primitive.update_slice: &update
    - assign(x[subscript], values.value)
    - assign(x[subscript], values)
  primitive.dynamic_update_slice: *update
  primitive.pad:
    value: np.pad(x, pairs, constant_values=value)
    defaults: {constant_values: 0}
  primitive.concat: {value: "np.concatenate(parts, axis=axis)", defaults: {axis: 0}}
  primitive.stack: {value: "np.stack(parts, axis=axis)", defaults: {axis: 0}}
  primitive.take: x[subscript]
  primitive.gather: x[subscript]
  primitive.scatter: assign(x[index], values)
  primitive.scatter_add: scatter(np.add, x, index, values)
  primitive.scatter_mul: scatter(np.multiply, x, index, values)
  primitive.scatter_max: scatter(np.maximum, x, index, values)
  primitive.scatter_min: scatter(np.minimum, x, index, values)

  primitive.sum:
    - {<<: *reduction, types: [integer], call: np.sum, kwargs: {<<: *axes, dtype: x.type}}
    - {<<: *reduction, call: np.sum}
  primitive.cumsum: np.cumsum(x, axis, x.type)
  primitive.prod:
    - {<<: *reduction, types: [integer], call: np.prod, kwargs: {<<: *axes, dtype: x.type}}
    - {<<: *reduction, call: np.prod}
  primitive.mean: {<<: *reduction, when: not may_be_empty, call: np.mean}
  primitive.max:
    - {<<: *reduction, when: not may_be_empty, call: np.max}
    - {<<: *reduction, call: np.max, kwargs: {<<: *axes, initial: identity}}
  primitive.min:
    - {<<: *reduction, when: not may_be_empty, call: np.min}
    - {<<: *reduction, call: np.min, kwargs: {<<: *axes, initial: identity}}
  primitive.any: {<<: *reduction, call: np.any}
  primitive.all: {<<: *reduction, call: np.all}
  primitive.argmax:
    - {<<: *reduction, when: not may_be_empty, call: np.argmax}
    - {when: not keepdims, value: "position(np.argmax, x, axis=axis)"}
  primitive.argmin:
    - {<<: *reduction, when: not may_be_empty, call: np.argmin}
    - {when: not keepdims, value: "position(np.argmin, x, axis=axis)"}

  primitive.matmul: {operator: "@"}
  primitive.einsum: np.einsum(subscripts, x, y, optimize=True)
  primitive.conv:
    value: convolve(x, weight, stride=strides, padding=padding, dilation=dilations, groups=groups)
    defaults: {stride: 1, padding: 0, dilation: 1, groups: 1}
  primitive.check: require(condition, message)

definitions:
  expect: |
    def expect(value, name, dtype, shape):
        """Returns an input as an array of its type. Only fixed sizes are checked."""
        x = np.asarray(value)
        if x.dtype.kind in "fc" and not np.can_cast(x.dtype, dtype, "same_kind"):
            raise TypeError(f"'{name}' must be {np.dtype(dtype)}, not {x.dtype}")
        if x.ndim != len(shape) or any(
            isinstance(size, int) and size != x.shape[axis]
            for axis, size in enumerate(shape)
        ):
            raise ValueError(f"'{name}' must have shape {shape}, not {x.shape}")
        return x.astype(dtype, copy=False)
  require: |
    def require(condition, message):
        if not np.all(condition):
            raise ValueError(message)
  to_complex: |
    def to_complex(real, imag):
        """Unlike `real + 1j * imag`, this keeps an infinite part to itself."""
        shape = np.broadcast_shapes(real.shape, imag.shape)
        z = np.empty(shape, np.result_type(real, np.complex64))
        z.real, z.imag = real, imag
        return z
  scatter: |
    def scatter(combine, x, index, values):
        """Returns `x` with each row of `values` combined into its row of `index`."""
        result = x.copy()
        combine.at(result, index, values)
        return result
  position: |
    def position(find, x, axis):
        """Applies `np.argmax` or `np.argmin`. An empty axis gives -1."""
        if x.shape[axis] == 0:
            return np.full(x.shape[:axis] + x.shape[axis + 1 :], -1)
        return find(x, axis=axis)
  convolve: |
    def convolve(x, weight, stride=1, padding=0, dilation=1, groups=1):
        """Cross-correlates `x[batch, channel, ...]` with `weight[filter, channel, ...]`."""
        rank = x.ndim - 2
        stride, padding, dilation = (
            np.broadcast_to(sizes, rank) for sizes in (stride, padding, dilation)
        )
        spatial = range(2, 2 + rank)
        x = np.pad(x, [(0, 0), (0, 0), *((size, size) for size in padding)])
        spans = dilation * (np.array(weight.shape[2:]) - 1) + 1
        windows = np.lib.stride_tricks.sliding_window_view(x, spans, spatial)
        windows = windows[(..., *(np.s_[::step] for step in (*stride, *dilation)))]
        summed = (1, *range(-rank, 0))
        parts = map(
            functools.partial(np.tensordot, axes=(summed, summed)),
            np.split(windows, groups, axis=1),
            np.split(weight, groups),
        )
        return np.moveaxis(np.concatenate(list(parts), axis=-1), -1, 1)
