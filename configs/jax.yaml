doc: JAX. Each component is a pure function of dictionaries of params and state.
writer: python
extends: ./library/jax.yaml

imports:
  - import jax
  - import jax.numpy as jnp
  - from jax import lax

types:
  bool: jnp.bool_
  i8: jnp.int8
  i16: jnp.int16
  i32: jnp.int32
  i64: jnp.int64
  u8: jnp.uint8
  u16: jnp.uint16
  u32: jnp.uint32
  u64: jnp.uint64
  f16: jnp.float16
  bf16: jnp.bfloat16
  f32: jnp.float32
  f64: jnp.float64
  c64: jnp.complex64
  c128: jnp.complex128

python:
  requires: {jax: jax}
  to_tensor: x
  to_numpy: np.asarray(x)
  style: functions
  decorators: |
    ?wide @jax.enable_x64()
  constant: jnp.asarray(${x}, ${type})
  scalar: ${type}(${x})
  takes_numbers: [operators, .set, require, jnp.maximum, jnp.minimum, jnp.where]
  min: jnp.minimum
  max: jnp.maximum
  for: for_range(${body}, ${carried}, ${range})
  while: while_range(${test}, ${body}, ${carried}, ${range})
  if: lax.cond(${condition}, ${then}, ${otherwise})
  load: |
    apply = ${top}


    ?wide @jax.enable_x64()
    def init():
        """Returns the stored params and the initial state, as `apply` takes them."""
    ?weights     with np.load(Path(__file__).with_name(${weights_file})) as weights:
    ?weights         params = ${params}
    ?weights         state = ${state}
    ?weights     return params, state
    !weights     return {}, {}


    class Model:
        """Runs `apply` under `jit`, and keeps its state from call to call."""

        def __init__(self, params, state):
            self.params = params
            self.state = state
    ?state         self.step = jax.jit(apply)
    !state         self.step = jax.jit(lambda *arguments: apply(*arguments)[0])

    ?wide     @jax.enable_x64()
        def __call__(self, *inputs):
            # JAX may keep a NumPy array's memory, which its owner is free to change.
            inputs = [x if isinstance(x, jax.Array) else np.array(x) for x in inputs]
    ?state         outputs, self.state = self.step(self.params, self.state, *inputs)
    ?state         return outputs
    !state         return self.step(self.params, self.state, *inputs)

        def flat_state(self):
            """Returns the current state by flat name."""
    ?state         state = self.state
            return ${flat_state}


    def load():
        """Returns the model with its stored weights, in its initial state."""
        return Model(*init())

variables:
  input: expect(x, x.name, x.type, x.shape)
  param: jnp.asarray(x, x.type)
  state: jnp.asarray(x, x.type)
  const: jnp.asarray(x, x.type)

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
  # For floats it gives NaN where the divisor is 0.
  floor_div: {types: [integer], value: x // y}
  mod: x % y
  neg: -x
  # An integer exponent that is a tensor is cut to six bits.
  pow:
    - {when: y.rank == 0 and y.value == 2, value: x ** 2}
    - {types: [integer], when: y.rank == 0 and y.value < 64, value: x ** y.value}
    - {types: [float, complex], value: x ** y}
  min: jnp.minimum(x, y)
  max:
    - {types: [float], when: y.rank == 0 and y.value == 0, value: jax.nn.relu(x)}
    - jnp.maximum(x, y)
  abs: jnp.abs(x)
  sign: jnp.sign(x)
  floor: jnp.floor(x)
  ceil: jnp.ceil(x)
  round: jnp.round(x)
  sqrt: jnp.sqrt(x)
  rsqrt: lax.rsqrt(x)
  exp: jnp.exp(x)
  expm1: jnp.expm1(x)
  log: jnp.log(x)
  log2: jnp.log2(x)
  log1p: jnp.log1p(x)
  sin: jnp.sin(x)
  cos: jnp.cos(x)
  tan: jnp.tan(x)
  asin: jnp.arcsin(x)
  acos: jnp.arccos(x)
  # On the CPU, jaxlib 0.10 gives wrong numbers for `arctan(x)` of long arrays, and so for `arctan2(x, 1)`.
  atan: jnp.arctan2(2 * x, 2)
  atan2: arctan2(x, y)
  sinh: jnp.sinh(x)
  cosh: jnp.cosh(x)
  tanh: jnp.tanh(x)
  erf: lax.erf(x)
  isnan: jnp.isnan(x)
  isinf: jnp.isinf(x)
  real: x.real
  imag: x.imag
  conj: jnp.conj(x)
  complex:
    - {when: x.rank == y.rank or x.rank == 0 or y.rank == 0, value: "lax.complex(x, y)"}
    - lax.complex(jnp.broadcast_to(x, result.shape), jnp.broadcast_to(y, result.shape))
  popcount: lax.population_count(x)
  clz: lax.clz(x)

  # XLA would drop a conversion to a half that a conversion back follows.
  primitive.cast:
    - {when: result.type == f16 or result.type == bf16, value: lax.optimization_barrier(x.astype(result.type))}
    - x.astype(result.type)
  primitive.where: jnp.where(condition, x, y)
  primitive.size: jnp.int64(size)
  primitive.arange: jnp.arange(size)
  primitive.full:
    - &zeros {types: [bool, integer, complex], when: value == 0, value: "jnp.zeros(result.shape, result.type)"}
    - {<<: *zeros, types: [float], when: 1 / value == inf}  # Not -0.
    - {types: [u32, u64], value: "jnp.full(result.shape, result.type(value))"}
    - jnp.full(result.shape, value, result.type)
  primitive.broadcast: jnp.broadcast_to(x, result.shape)
  primitive.reshape: x.reshape(result.shape)
  primitive.transpose:
    - {when: x.rank == 2, value: x.T}
    - {when: swaps_last, value: x.mT}
    - x.transpose(axes)
  primitive.unsqueeze: x[subscript]
  primitive.flip: x[subscript]
  primitive.slice: x[subscript]
  primitive.dynamic_slice: lax.dynamic_slice(x, starts, sizes)
  primitive.update_slice: x.at[subscript].set(values)
  primitive.dynamic_update_slice: lax.dynamic_update_slice(x, values, starts)
  primitive.pad:
    - {when: value == 0, value: "jnp.pad(x, pairs)"}
    - jnp.pad(x, pairs, constant_values=x.type(value))
  primitive.concat: {value: "jnp.concatenate(parts, axis=axis)", defaults: {axis: 0}}
  primitive.stack: {value: "jnp.stack(parts, axis=axis)", defaults: {axis: 0}}
  primitive.take: x[subscript]
  primitive.gather: x[subscript]
  primitive.scatter: x.at[index].set(values)
  primitive.scatter_add: x.at[index].add(values)
  primitive.scatter_mul: x.at[index].multiply(values)
  primitive.scatter_max: x.at[index].max(values)
  primitive.scatter_min: x.at[index].min(values)

  primitive.sum:
    - {<<: *reduction, types: [integer], call: jnp.sum, kwargs: {<<: *axes, dtype: x.type}}
    - {<<: *reduction, call: jnp.sum}
  primitive.prod:
    - {<<: *reduction, types: [integer], call: jnp.prod, kwargs: {<<: *axes, dtype: x.type}}
    - {<<: *reduction, call: jnp.prod}
  primitive.mean: {<<: *reduction, call: jnp.mean}
  primitive.max:
    - {<<: *reduction, when: not may_be_empty, call: jnp.max}
    - {<<: *reduction, types: [float], call: jnp.max, kwargs: {<<: *axes, initial: identity}}
    - {<<: *reduction, call: jnp.max, kwargs: {<<: *axes, initial: x.type(identity)}}
  primitive.min:
    - {<<: *reduction, when: not may_be_empty, call: jnp.min}
    - {<<: *reduction, types: [float], call: jnp.min, kwargs: {<<: *axes, initial: identity}}
    - {<<: *reduction, call: jnp.min, kwargs: {<<: *axes, initial: x.type(identity)}}
  primitive.any: {<<: *reduction, call: jnp.any}
  primitive.all: {<<: *reduction, call: jnp.all}
  primitive.argmax: {when: not keepdims, value: "position(lax.argmax, x, axis=axis)"}
  primitive.argmin: {when: not keepdims, value: "position(lax.argmin, x, axis=axis)"}

  primitive.matmul: {operator: "@"}
  primitive.einsum: jnp.einsum(subscripts, x, y)
  primitive.conv:
    types: [float]
    call: lax.conv_general_dilated
    args: [x, weight]
    kwargs:
      window_strides: strides
      padding: "[[padding[a], padding[a]] for a < len(padding)]"
      rhs_dilation: dilations
      feature_group_count: groups
    defaults: {rhs_dilation: 1, feature_group_count: 1}
  primitive.cumsum: {types: [integer, f32, f64, complex], value: "jnp.cumsum(x, axis, x.type)"}
  primitive.softmax:
    types: [float]
    value: jax.nn.softmax(x, axis=-1 if axis == x.rank - 1 else axis)
    defaults: {axis: -1}
  primitive.check: require(condition, message)

definitions:
  expect: |
    def expect(value, name, dtype, shape):
        """Returns an input as an array of its type. Only fixed sizes are checked."""
        x, dtype = jnp.asarray(value), np.dtype(dtype)
        if x.dtype.kind == dtype.kind and x.itemsize < dtype.itemsize:
            # A transformation may have narrowed it before this function began.
            raise TypeError(f"'{name}' must be {dtype}, not {x.dtype}; see jax.enable_x64")
        if x.dtype.kind in "fc" and not np.can_cast(x.dtype, dtype, "same_kind"):
            raise TypeError(f"'{name}' must be {dtype}, not {x.dtype}")
        if x.ndim != len(shape) or any(
            isinstance(size, int) and size != x.shape[axis]
            for axis, size in enumerate(shape)
        ):
            raise ValueError(f"'{name}' must have shape {shape}, not {x.shape}")
        return x.astype(dtype)
  require: |
    def require(condition, message):
        """Fails the run, under any transformation. Only a failure calls the host."""
        if condition is True:
            return

        def fail_unless(holds):
            if not holds:
                raise ValueError(message)

        holds = jnp.all(condition)
        lax.cond(holds, lambda: None, lambda: jax.debug.callback(fail_unless, holds))
  arctan2: |
    def arctan2(y, x):
        """Keeps `x` from being a constant 1, for which XLA's CPU code is wrong."""
        scale = jnp.where(x == 1, 2, 1).astype(x.dtype)
        return jnp.arctan2(scale * y, scale * x)
  position: |
    def position(find, x, axis):
        """Applies `lax.argmax` or `lax.argmin`. An empty axis gives -1."""
        if x.shape[axis] == 0:
            return jnp.full(x.shape[:axis] + x.shape[axis + 1 :], -1, jnp.int64)
        # A 64-bit search compiles only where the caller of `jit` enables 64 bits too.
        dtype = jnp.int32 if x.shape[axis] < 2**31 else jnp.int64
        return find(x, axis, dtype).astype(jnp.int64)
  for_range: |
    def for_range(body, carry, start, stop, step=1):
        """Runs `carry = body(index, carry)` over a range."""
        passes = -((start - stop) // step)
        if isinstance(passes, int) and passes <= 0:
            return carry  # The body may subscript an empty axis, so it is not traced.
        return lax.fori_loop(0, passes, lambda n, c: body(start + n * step, c), carry)
  while_range: |
    def while_range(test, body, carry, start, stop, step=1):
        """Runs `carry = body(index, carry)` over a range, while `test` holds."""

        def goes_on(loop):
            is_inside = loop[0] < stop if step > 0 else loop[0] > stop
            return lax.cond(is_inside, lambda: test(*loop), lambda: False)

        def advance(loop):
            return loop[0] + step, body(*loop)

        return lax.while_loop(goes_on, advance, (start, carry))[1]
