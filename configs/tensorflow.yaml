doc: TensorFlow. Each component is a tf.Module. The top's call is a tf.function, so it saves and freezes as it is.
writer: python
extends: ./library/tensorflow.yaml

imports:
  - from operator import attrgetter
  - import numpy as np
  - import tensorflow as tf

types:
  bool: tf.bool
  i8: tf.int8
  i16: tf.int16
  i32: tf.int32
  i64: tf.int64
  u8: tf.uint8
  u16: tf.uint16
  u32: tf.uint32
  u64: tf.uint64
  f16: tf.float16
  bf16: tf.bfloat16
  f32: tf.float32
  f64: tf.float64
  c64: tf.complex64
  c128: tf.complex128

python:
  requires: {tensorflow: tensorflow-cpu}
  to_tensor: tf.cast(x, tf.bfloat16) if type == "bf16" else tf.constant(x)
  to_numpy: np.asarray(x.numpy())
  style: modules
  base: tf.Module
  construct: super().__init__()
  call: __call__
  namespace: tf.Module()
  attributes: [name, name_scope, variables, trainable_variables, non_trainable_variables, submodules,
               with_name_scope, signatures, graph_debug_info, tensorflow_version, tensorflow_git_version,
               flat_state]
  read: ${x}.read_value()
  write: ${place}.assign(${x})
  decorators: "@tf.function(input_signature=[${input_specs}], autograph=False)"
  input_spec: tf.TensorSpec(${shape}, ${type})
  scalar: tf.constant(${x}, ${type})
  constant: tf.constant(${x}, ${type})
  takes_numbers: [operators]
  size: size_of(${x}, ${axis})
  min: size_min
  max: size_max
  refuse: tf.debugging.Assert(tf.logical_not(${condition}), [${message}])
  for: for_range(${body}, ${carried}, ${start}, ${stop}, ${step})
  while: for_range(${body}, ${carried}, ${start}, ${stop}, ${step}, ${test})
  if: tf.cond(${condition}, ${then}, ${otherwise})
  methods: |
    def flat_state(self):
        """Returns the current state by flat name."""
        return ${flat_state}
  load: |
    ?renamed # The variables whose names a module cannot take as they are.
    ?renamed RENAMED = ${renamed}
    ?renamed
    ?renamed
    def load():
        """Returns the model with its stored weights, in its initial state."""
        model = ${top}()
    ?weights     with np.load(Path(__file__).with_name(${weights_file})) as values:
    ?weights         for name, value in values.items():
    ?weights !renamed             variable = attrgetter(name.replace("/", "."))(model)
    ?renamed             variable = attrgetter(RENAMED.get(name, name.replace("/", ".")))(model)
    ?weights             variable.assign(tf.cast(value, variable.dtype))
        return model

variables:
  param: tf.Variable(x)
  state: tf.Variable(x, trainable=False)
  const: tf.Variable(x, trainable=False)

x-floats: &floats [f32, f64]
x-inexact: &inexact [f32, f64, complex]
x-ordered: &ordered [integer, f32, f64]
x-numbers: &numbers [integer, f32, f64, complex]
x-products: &products [i32, i64, f32, f64, complex]
x-reduction: &reduction {defaults: {keepdims: false}}

ops:
  or: {operator: "|"}
  and: {operator: "&"}
  # The graph optimiser takes `~(a < b)` for `a >= b`, even where one is NaN.
  not: tf.equal(x, false)
  equal: tf.equal(x, y)
  not_equal: tf.not_equal(x, y)
  less: {types: *ordered, operator: "<"}
  less_equal: {types: *ordered, operator: "<="}
  greater: {types: *ordered, operator: ">"}
  greater_equal: {types: *ordered, operator: ">="}
  bit_or: {types: [integer], call: tf.bitwise.bitwise_or}
  bit_xor: {types: [integer], call: tf.bitwise.bitwise_xor}
  bit_and: {types: [integer], call: tf.bitwise.bitwise_and}
  bit_not: {call: tf.bitwise.invert}
  shift_left: {call: tf.bitwise.left_shift}
  shift_right: {call: tf.bitwise.right_shift}
  popcount: tf.cast(tf.raw_ops.PopulationCount(x=x), x.type)
  add: {types: *numbers, operator: "+"}
  sub: {types: *numbers, operator: "-"}
  mul:
    # The graph optimiser takes any product with zeros for zeros.
    - {types: *floats, when: y.value == 0, value: "times_zero(x, y)"}
    - {types: *floats, when: x.value == 0, value: "times_zero(y, x)"}
    - {types: *numbers, operator: "*"}
  div: {types: *inexact, operator: "/"}
  floor_div: {types: [integer], operator: "//"}
  mod: {types: *ordered, operator: "%"}
  neg: {types: [i8, i16, i32, i64, f32, f64, complex], operator: "-"}
  pow: {types: [i8, i16, i32, i64, f32, f64], operator: "**"}
  min: {types: *ordered, call: tf.minimum}
  max: {types: *ordered, call: tf.maximum}
  abs: {types: [i8, i16, i32, i64, f32, f64, complex], call: tf.abs}
  sign: {types: [i8, i16, i32, i64, f32, f64], call: tf.sign}
  floor: {types: *floats, call: tf.floor}
  ceil: {types: *floats, call: tf.math.ceil}
  round: {types: *floats, call: tf.math.rint}
  sqrt: {types: *inexact, call: tf.sqrt}
  rsqrt: {types: *floats, call: tf.math.rsqrt}
  exp: {types: *inexact, call: tf.exp}
  expm1: {types: *floats, call: tf.math.expm1}
  log: {types: *inexact, call: tf.math.log}
  log1p: {types: *floats, call: tf.math.log1p}
  sin: {types: *inexact, call: tf.sin}
  cos: {types: *inexact, call: tf.cos}
  tan: {types: *inexact, call: tf.tan}
  asin: {types: *floats, call: tf.asin}
  acos: {types: *floats, call: tf.acos}
  atan: {types: *floats, call: tf.atan}
  atan2: {types: *floats, call: tf.atan2}
  sinh: {types: *inexact, call: tf.sinh}
  cosh: {types: *inexact, call: tf.cosh}
  tanh: {types: *inexact, call: tf.tanh}
  erf:
    - {types: [f32], call: tf.math.erf}
    # It gives NaN for infinity.
    - {types: [f64], value: "tf.math.erf(tf.clip_by_value(x, -6, 6))"}
  isnan: {types: [float], call: tf.math.is_nan}
  isinf: {types: [float], call: tf.math.is_inf}
  real: {call: tf.math.real}
  imag: {call: tf.math.imag}
  conj: {call: tf.math.conj}
  complex: {types: *floats, call: tf.complex}

  primitive.cast:
    # Every cast to a half float goes by way of f32, and so may round twice.
    when: x.type == f32 or not (result.type == f16 or result.type == bf16)
    value: tf.cast(x, result.type)
  primitive.where: tf.where(condition, x, y)
  primitive.size: as_size(size)
  primitive.arange: tf.range(size, dtype=tf.int64)
  primitive.full:
    - when: value == 0 and (result.type.family != 'float' or 1 / value > 0)
      value: tf.zeros(result.shape, result.type)
    - tf.fill(result.shape, tf.constant(value, result.type))
  primitive.broadcast: tf.broadcast_to(x, result.shape)
  primitive.reshape: tf.reshape(x, result.shape)
  primitive.transpose: tf.transpose(x, axes)
  primitive.unsqueeze: x[subscript]
  primitive.flip: tf.reverse(x, axes)
  primitive.slice:
    # A subscript cannot mix Python's integers with sizes, which are int64 tensors.
    - {when: x.rank <= 8 and all(starts < 2 ** 31) and all(stops < 2 ** 31), value: "x[subscript]"}
    - {when: x.rank <= 8, value: "take_slice(x, np.s_[subscript])"}
  primitive.dynamic_slice: {when: x.rank <= 8, value: "take_slice(x, np.s_[subscript])"}
  primitive.update_slice: {when: x.rank <= 8, value: "update_slice(x, np.s_[subscript], values)"}
  primitive.dynamic_update_slice: {when: x.rank <= 8, value: "update_slice(x, np.s_[subscript], values)"}
  primitive.pad: {when: x.rank <= 6, value: "tf.pad(x, pairs, constant_values=tf.constant(value, x.type))"}
  primitive.concat: tf.concat(parts, axis)
  primitive.stack: tf.stack(parts, axis)
  primitive.take: {value: "tf.gather(x, index, axis=axis)", defaults: {axis: 0}}
  primitive.scatter: scatter_rows(tf.tensor_scatter_nd_update, x, index, values)
  primitive.scatter_add: {types: *numbers, value: "scatter_rows(tf.tensor_scatter_nd_add, x, index, values)"}
  primitive.scatter_max:
    - {types: [integer], value: "scatter_rows(tf.tensor_scatter_nd_max, x, index, values)"}
    - {types: *floats, value: "scatter_extreme(tf.tensor_scatter_nd_max, x, index, values)"}
  primitive.scatter_min:
    - {types: [integer], value: "scatter_rows(tf.tensor_scatter_nd_min, x, index, values)"}
    - {types: *floats, value: "scatter_extreme(tf.tensor_scatter_nd_min, x, index, values)"}
  primitive.sum: {<<: *reduction, types: *numbers, value: "tf.reduce_sum(x, axes, keepdims=keepdims)"}
  primitive.prod: {<<: *reduction, types: *numbers, value: "tf.reduce_prod(x, axes, keepdims=keepdims)"}
  primitive.mean: {<<: *reduction, types: *floats, value: "tf.reduce_mean(x, axes, keepdims=keepdims)"}
  primitive.max: {<<: *reduction, types: *ordered, value: "tf.reduce_max(x, axes, keepdims=keepdims)"}
  primitive.min: {<<: *reduction, types: *ordered, value: "tf.reduce_min(x, axes, keepdims=keepdims)"}
  primitive.any: {<<: *reduction, value: "tf.reduce_any(x, axes, keepdims=keepdims)"}
  primitive.all: {<<: *reduction, value: "tf.reduce_all(x, axes, keepdims=keepdims)"}
  # On floats these pass over NaN.
  primitive.argmax: {types: [integer], when: not (keepdims or may_be_empty), value: "tf.argmax(x, axis)"}
  primitive.argmin: {types: [integer], when: not (keepdims or may_be_empty), value: "tf.argmin(x, axis)"}
  primitive.matmul:
    - {types: *products, when: x.rank > 1 and y.rank > 1, operator: "@"}
    - {types: *products, when: x.rank > 1 and y.rank == 1, value: "tf.linalg.matvec(x, y)"}
  primitive.einsum: {types: *products, value: "tf.einsum(subscripts, x, y)"}
  primitive.conv:
    # On the CPU a dilated one has no gradient.
    types: *floats
    when: all(dilations == 1) and (3 <= x.rank <= 4 or x.rank == 5 and groups == 1)
    value: convolve(x, weight, strides, padding)
  primitive.softmax: {types: *floats, value: "tf.nn.softmax(x, axis)"}
  primitive.check: tf.debugging.Assert(tf.reduce_all(condition), [message])

definitions:
  size_of: |
    def size_of(x, axis):
        return tf.shape(x, out_type=tf.int64)[axis]
  as_size: |
    def as_size(value):
        return tf.convert_to_tensor(value, tf.int64)
  size_min: |
    def size_min(a, b):
        return tf.minimum(as_size(a), as_size(b))
  size_max: |
    def size_max(a, b):
        return tf.maximum(as_size(a), as_size(b))
  times_zero: |
    def times_zero(x, zero):
        """`x * zero`, with the NaN that the graph optimiser would drop."""
        return tf.where(tf.math.is_finite(x), x * zero, tf.constant(np.nan, x.dtype))
  strided_slice_arguments: |
    def strided_slice_arguments(subscript):
        """A subscript, as the arguments of a strided slice."""
        items = subscript if isinstance(subscript, tuple) else (subscript,)
        parts = [
            item if isinstance(item, slice) else slice(None if item is ... else item, None)
            for item in items
        ]

        def mask(flags):
            return sum(flag << axis for axis, flag in enumerate(flags))

        return {
            "begin": tf.stack(
                [as_size(0 if part.start is None else part.start) for part in parts]
            ),
            "end": tf.stack(
                [as_size(0 if part.stop is None else part.stop) for part in parts]
            ),
            "strides": tf.constant([part.step or 1 for part in parts], tf.int64),
            "end_mask": mask(
                isinstance(item, slice) and item.stop is None for item in items
            ),
            "ellipsis_mask": mask(item is ... for item in items),
            "shrink_axis_mask": mask(
                item is not ... and not isinstance(item, slice) for item in items
            ),
        }
  take_slice: |
    def take_slice(x, subscript):
        """`x[subscript]`, where the subscript holds run-time sizes."""
        return tf.raw_ops.StridedSlice(input=x, **strided_slice_arguments(subscript))
  update_slice: |
    def update_slice(x, subscript, values):
        """`x` with `values` in the place of `x[subscript]`."""
        return tf.raw_ops.TensorStridedSliceUpdate(
            input=x, value=values, **strided_slice_arguments(subscript)
        )
  scatter_rows: |
    def scatter_rows(operation, x, index, values):
        """Applies the rows of `values` to `x`. TensorFlow refuses an empty `x`."""
        if x.shape.num_elements():
            return operation(x, index[:, None], values)
        return tf.cond(
            tf.size(x, tf.int64) > 0,
            lambda: operation(x, index[:, None], values),
            lambda: tf.identity(x),
        )
  scatter_extreme: |
    def scatter_extreme(operation, x, index, values):
        """A scatter of maxima or minima that lets NaN through."""
        nans = tf.where(tf.math.is_nan(values), values, tf.zeros_like(values))
        return scatter_rows(
            tf.tensor_scatter_nd_add, scatter_rows(operation, x, index, values), index, nans
        )
  convolve: |
    def convolve(x, weight, strides, padding):
        """For channels-first tensors. TensorFlow's CPU kernels take channels last."""
        spatial = list(range(2, len(strides) + 2))
        widths = [[0, 0], *([width, width] for width in padding), [0, 0]]
        x = tf.pad(tf.transpose(x, [0, *spatial, 1]), widths)
        weight = tf.transpose(weight, [*spatial, 1, 0])
        operation = (tf.nn.conv1d, tf.nn.conv2d, tf.nn.conv3d)[len(spatial) - 1]
        y = operation(x, weight, [1, *strides, 1], "VALID")
        return tf.transpose(y, [0, spatial[-1], *range(1, spatial[-1])])
  for_range: |
    def for_range(body, carried, start, stop, step=1, test=None):
        """Applies `body` for each index of the range, while `test` holds."""

        def goes_on(index, carried):
            inside = index < stop if step > 0 else index > stop
            return (
                inside
                if test is None
                else tf.cond(inside, lambda: test(index, carried), lambda: inside)
            )

        def advance(index, carried):
            # A loop refuses a value whose shape is less well known after a pass.
            results = body(index, carried)
            return index + step, tf.nest.map_structure(
                lambda new, old: tf.ensure_shape(new, old.shape), results, carried
            )

        return tf.while_loop(
            goes_on, advance, (as_size(start), tf.nest.map_structure(tf.identity, carried))
        )[1]
