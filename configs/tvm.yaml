doc: TVM. Each component is a function that emits Relax. The model builds and compiles it once for each set of shapes.
writer: python
extends: ./library/tvm.yaml

imports:
  - import numpy as np
  - import tvm
  - from tvm import relax
  - from tvm.relax import op as R

types:
  bool: '"bool"'
  i8: '"int8"'
  i16: '"int16"'
  i32: '"int32"'
  i64: '"int64"'
  u8: '"uint8"'
  u16: '"uint16"'
  u32: '"uint32"'
  u64: '"uint64"'
  f16: '"float16"'
  f32: '"float32"'
  f64: '"float64"'

python:
  requires: {tvm: apache-tvm}
  to_tensor: tvm.runtime.tensor(np.require(x, requirements="C"))
  to_numpy: x.numpy()
  style: functions
  bind: emit(${x}, ${name})
  scalar: constant(${x}, ${type})
  constant: constant(${x}, ${type})
  input_spec: (${name}, ${type})
  size: size_of(${x}, ${axis})
  min: size_min
  max: size_max
  for: for_range(${body}, ${carried}, ${start}, ${stop}, ${step})
  while: for_range(${body}, ${carried}, ${start}, ${stop}, ${step}, ${test})
  if: run_branch(${condition}, ${then}, ${otherwise})
  load: |
    apply = ${top}
    INPUTS = [${input_specs}]


    class Model:
        """Runs the design on the CPU, and keeps its state from call to call."""

        def __init__(self, params, state):
            self.params = params
            self.state = state
            self.compiled = {}

        def build(self, *shapes):
            """Returns the IRModule for inputs of these shapes, with the weights in it.

            Its `main` takes the inputs and then `leaves(self.state)`. It gives the
            outputs and a tuple of the next state.
            """
            inputs = []
            for (name, dtype), shape in zip(INPUTS, shapes, strict=True):
                inputs.append(relax.Var(name, relax.TensorType(shape, dtype)))

            def variable(x):
                return relax.Var("state", relax.TensorType(x.shape, str(x.dtype)))

            state = map_leaves(variable, self.state)
            builder = relax.BlockBuilder()
            with builder.function("main", [*inputs, *leaves(state)], pure=False):
                params = map_leaves(lambda x: emit(relax.const(x), "weight"), self.params)
                outputs, state = apply(params, state, *inputs)
                builder.emit_func_output((() if outputs is None else outputs, leaves(state)))
            return relax.transform.DeadCodeElimination()(builder.get())

        def __call__(self, *inputs):
            tensors = []
            for (name, dtype), x in zip(INPUTS, inputs, strict=True):
                tensors.append(as_tensor(x, dtype, name))
            shapes = tuple(tuple(x.shape) for x in tensors)
            if shapes not in self.compiled:
                executable = tvm.compile(self.build(*shapes), "llvm")
                self.compiled[shapes] = relax.VirtualMachine(executable, tvm.cpu())
            outputs, state = self.compiled[shapes]["main"](*tensors, *leaves(self.state))
            following = iter(state)
            self.state = map_leaves(lambda _: next(following), self.state)
            if isinstance(outputs, tvm.runtime.Tensor):
                return outputs
            return tuple(outputs) or None

        def flat_state(self):
            """Returns the current state by flat name."""
    ?state         state = self.state
            return ${flat_state}


    def load():
        """Returns the model with its stored weights, in its initial state."""
    ?weights     with np.load(Path(__file__).with_name(${weights_file})) as weights:
    ?weights         return Model(${params}, ${state})
    !weights     return Model({}, {})

variables:
  input: expect(x, x.name, x.shape)
  param: as_tensor(x, x.type, x.name)
  state: as_tensor(x, x.type, x.name)
  const: as_tensor(x, x.type, x.name)

x-floats: &floats [f32, f64]
x-numbers: &numbers [integer, f32, f64]
x-reduction: &reduction {defaults: {keepdims: false}}

# Left to the fallbacks: what TVM gets wrong for NaN (`not_equal`, `maximum`, `sign`, `argmax`), and the functions
# that it expands into short series or differences of `exp` (`tanh`, `sinh`, `asin`).
ops:
  or: {call: R.logical_or}
  and: {call: R.logical_and}
  not: {call: R.logical_not}
  equal: {types: *numbers, call: R.equal}
  not_equal: {types: [integer], call: R.not_equal}
  less: {types: *numbers, call: R.less}
  less_equal: {types: *numbers, call: R.less_equal}
  greater: {types: *numbers, call: R.greater}
  greater_equal: {types: *numbers, call: R.greater_equal}
  bit_or: {types: [integer], call: R.bitwise_or}
  bit_xor: {types: [integer], call: R.bitwise_xor}
  bit_and: {types: [integer], call: R.bitwise_and}
  bit_not: {call: R.bitwise_not}
  shift_left: {call: R.left_shift}
  shift_right: {call: R.right_shift}
  add: {types: *numbers, call: R.add}
  sub: {types: *numbers, call: R.subtract}
  mul: {types: *numbers, call: R.multiply}
  div: {types: *floats, call: R.divide}
  floor_div: {types: [integer], call: R.floor_divide}
  mod: {types: [integer], call: R.floor_mod}
  neg: {types: [i8, i16, i32, i64, f32, f64], call: R.negative}
  pow: {types: *floats, call: R.power}
  min: {types: [integer], call: R.minimum}
  max: {types: [integer], call: R.maximum}
  abs: {types: *numbers, call: R.abs}
  floor: {types: *floats, call: R.floor}
  ceil: {types: *floats, call: R.ceil}
  round: {types: *floats, call: R.round}
  sqrt: {types: *floats, call: R.sqrt}
  exp: {types: *floats, call: R.exp}
  log: {types: *floats, call: R.log}
  sin: {types: *floats, call: R.sin}
  cos: {types: *floats, call: R.cos}
  atan: {types: *floats, call: R.atan}
  erf: {types: *floats, call: R.erf}
  isnan: {types: *floats, call: R.isnan}

  primitive.cast:
    when: x.type == f32 or result.type != f16
    value: R.astype(x, result.type)
  primitive.where: R.where(condition, x, y)
  primitive.size: as_index(size)
  primitive.arange: constant(np.arange(size), result.type)
  primitive.broadcast: R.broadcast_to(x, result.shape)
  primitive.reshape:
    - {when: all(result.shape > 0), value: "R.reshape(x, result.shape)"}
    - reshape_to(x, result.shape, x.type)
  primitive.transpose: R.permute_dims(x, axes)
  primitive.unsqueeze: R.expand_dims(x, axes)
  primitive.flip: {when: len(axes) == 1, value: "R.flip(x, axes[0])"}
  primitive.slice: {when: len(dropped) == 0, value: "R.strided_slice(x, axes, starts, stops, steps)"}
  primitive.concat: R.concat(parts, axis)
  primitive.take: R.take(x, index, axis, mode='clip')
  primitive.scatter: scatter_rows(x, index, values, 'update')
  primitive.scatter_add: {types: *numbers, value: "scatter_rows(x, index, values, 'add')"}
  primitive.scatter_mul: {types: *numbers, value: "scatter_rows(x, index, values, 'mul')"}
  primitive.scatter_max:
    - {types: [integer], value: "scatter_rows(x, index, values, 'max')"}
    - {types: *floats, value: "scatter_extreme(x, index, values, 'max')"}
  primitive.scatter_min:
    - {types: [integer], value: "scatter_rows(x, index, values, 'min')"}
    - {types: *floats, value: "scatter_extreme(x, index, values, 'min')"}
  primitive.sum: {<<: *reduction, types: *numbers, value: "R.sum(x, axes, keepdims=keepdims)"}
  primitive.prod: {<<: *reduction, types: *numbers, value: "R.prod(x, axes, keepdims=keepdims)"}
  primitive.max:
    - {<<: *reduction, types: [integer], when: not may_be_empty, value: "R.max(x, axes, keepdims=keepdims)"}
    - {types: *floats, when: not may_be_empty, value: "reduce_extreme(R.max, x, axes, keepdims, identity)"}
  primitive.min:
    - {<<: *reduction, types: [integer], when: not may_be_empty, value: "R.min(x, axes, keepdims=keepdims)"}
    - {types: *floats, when: not may_be_empty, value: "reduce_extreme(R.min, x, axes, keepdims, identity)"}
  primitive.matmul: {types: *numbers, call: R.matmul}
  primitive.conv:
    - {types: *floats, when: x.rank == 3, value: "R.nn.conv1d(x, weight, strides, padding, dilations, groups)"}
    - {types: *floats, when: x.rank == 4, value: "R.nn.conv2d(x, weight, strides, padding, dilations, groups)"}
    - {types: *floats, when: x.rank == 5, value: "R.nn.conv3d(x, weight, strides, padding, dilations, groups)"}
  primitive.softmax: {types: *floats, value: "R.nn.softmax(x, axis)"}
  primitive.check: assert_all(condition, message)

definitions:
  emit: |
    def emit(value, name=""):
        """Binds a value in the function that is being built."""
        return (
            value
            if isinstance(value, relax.Var)
            else relax.BlockBuilder.current().emit(value, name)
        )
  constant: |
    def constant(value, dtype):
        """Bound to a variable, since TVM takes a bare `x * 0` for 0, even for NaN."""
        return emit(relax.const(np.asarray(value, dtype), dtype))
  size_of: |
    def size_of(x, axis):
        return int(emit(x).ty.shape[axis])
  reshape_to: |
    def reshape_to(x, shape, dtype):
        """In TVM's own, a size of 0 stands for that of `x`."""
        return constant(np.zeros(shape), dtype) if 0 in shape else R.reshape(x, shape)
  expect: |
    def expect(x, name, shape):
        """Checks an input's rank and fixed sizes."""
        sizes = [int(size) for size in x.ty.shape]
        fixed = [axis for axis in range(len(shape)) if isinstance(shape[axis], int)]
        if len(sizes) != len(shape) or any(sizes[axis] != shape[axis] for axis in fixed):
            raise ValueError(f"{name} has the shape {sizes}, not {list(shape)}")
        return x
  as_tensor: |
    def as_tensor(x, dtype, name):
        if isinstance(x, (bool, int, float, list)):
            x = np.asarray(x, dtype)
        if str(x.dtype) != dtype:
            raise TypeError(f"{name} is {x.dtype}, not {dtype}")
        return (
            x
            if isinstance(x, tvm.runtime.Tensor)
            else tvm.runtime.tensor(np.require(x, requirements="C"))
        )
  map_leaves: |
    def map_leaves(function, tree):
        """Applies `function` to each tensor in nested tuples and sorted dictionaries."""
        if isinstance(tree, dict):
            return {key: map_leaves(function, tree[key]) for key in sorted(tree)}
        return (
            tuple(map_leaves(function, x) for x in tree)
            if isinstance(tree, tuple)
            else function(tree)
        )
  leaves: |
    def leaves(tree):
        found = []
        map_leaves(found.append, tree)
        return found
  trace_function: |
    def trace_function(body, params=()):
        """The Relax function of what `body` emits. It may use outer variables."""
        builder = relax.BlockBuilder.current()
        with builder.function("traced", list(params), pure=False, private=True):
            name = builder.emit_func_output(emit(body()))
        return builder.get()[name]
  outline: |
    def outline(body):
        """A call of a function that holds what `body` emits, and takes all it uses.

        TVM's memory planner would share storage between the arms of an `If`, and crash.
        """
        traced = trace_function(body)
        outer = list(relax.analysis.free_vars(traced))
        function = relax.Function(outer, traced.body, traced.ret_ty, is_pure=False)
        function = relax.utils.copy_with_new_vars(function)
        return relax.BlockBuilder.current().add_func(function, "block")(*outer)
  pack_fields: |
    def pack_fields(tree):
        """Never an empty tuple, which TVM's machine cannot return."""
        return emit(leaves(tree) or [constant(False, "bool")])
  unpack_fields: |
    def unpack_fields(packed, like):
        """The fields of a Relax tuple, nested as `like` is."""
        positions = iter(range(len(packed.ty.fields)))
        return map_leaves(lambda _: emit(relax.TupleGetItem(packed, next(positions))), like)
  run_branch: |
    def run_branch(condition, then, otherwise):
        results = []

        def arm(body):
            results.append(body())
            return pack_fields(results[-1])

        arms = outline(lambda: arm(then)), outline(lambda: arm(otherwise))
        return unpack_fields(emit(relax.If(emit(condition), *arms)), results[0])
  assert_all: |
    def assert_all(condition, message):
        failures = R.sum(R.astype(R.logical_not(condition), "int64"))
        text = message.replace("{", "{{").replace("}", "}}")
        emit(R.assert_op(emit(R.equal(failures, constant(0, "int64"))), format=text))
  Index: |
    class Index:
        """An integer known only at run time: a loop's variable, or arithmetic on one."""

        def __init__(self, tensor):
            self.tensor = emit(tensor)

        def __add__(self, other):
            return Index(R.add(self.tensor, as_index(other)))

        def __mul__(self, other):
            return Index(R.multiply(self.tensor, as_index(other)))

        def __floordiv__(self, other):
            return Index(R.floor_divide(self.tensor, as_index(other)))

        def __mod__(self, other):
            return Index(R.floor_mod(self.tensor, as_index(other)))

        def __neg__(self):
            return self * -1

        def __sub__(self, other):
            return Index(R.subtract(self.tensor, as_index(other)))

        def __rsub__(self, other):
            return Index(as_index(other)) - self

        def __rfloordiv__(self, other):
            return Index(as_index(other)) // self

        def __rmod__(self, other):
            return Index(as_index(other)) % self

        __radd__ = __add__
        __rmul__ = __mul__
  as_index: |
    def as_index(value):
        """An integer of any kind, as a tensor."""
        if isinstance(value, int):
            return constant(value, "int64")
        return value.tensor if isinstance(value, Index) else value
  size_min: |
    def size_min(a, b):
        return (
            min(a, b)
            if isinstance(a, int) and isinstance(b, int)
            else Index(R.minimum(as_index(a), as_index(b)))
        )
  size_max: |
    def size_max(a, b):
        return -size_min(-a, -b)
  for_range: |
    def for_range(body, carried, start, stop, step=1, test=None):
        """Applies `body` for each index of the range, while `test` holds.

        Relax loops by recursion. Each call halves the range, so the stack stays shallow.
        """
        initial = pack_fields(carried)
        first = Index(relax.Var("first", relax.TensorType((), "int64")))
        count = Index(relax.Var("count", first.tensor.ty))
        packed = relax.Var("carried", initial.ty)
        own = [first.tensor, count.tensor, packed]
        calls = [outline(lambda: pack_fields(body(first, unpack_fields(packed, carried))))]
        if test:
            calls.append(outline(lambda: test(first, unpack_fields(packed, carried))))
        uses = relax.analysis.free_vars(relax.Tuple(calls))
        outer = [x for x in uses if not any(map(x.same_as, own))]
        # It calls itself, so it is declared first.
        builder = relax.BlockBuilder.current()
        declared = relax.Function(own + outer, packed, initial.ty, is_pure=False)
        loop = builder.add_func(declared, "loop")

        def passes():
            half = count // 2
            middle = loop(first.tensor, half.tensor, packed, *outer)
            both = loop((first + half * step).tensor, (count - half).tensor, middle, *outer)
            result = relax.If(emit(R.equal(count.tensor, as_index(1))), calls[0], both)
            if test:
                result = relax.If(calls[1], result, packed)
            return relax.If(R.greater(count.tensor, as_index(0)), result, packed)

        function = relax.utils.copy_with_new_vars(trace_function(passes, own + outer))
        builder.update_func(loop, function)
        start = Index(as_index(start))
        length = -((start - stop) // step)
        return unpack_fields(
            emit(loop(start.tensor, length.tensor, initial, *outer)), carried
        )
  scatter_rows: |
    def scatter_rows(x, index, values, reduction):
        values = emit(values)
        if 0 in map(int, values.ty.shape):
            return x
        return R.scatter_nd(x, R.expand_dims(index, 1), values, reduction)
  scatter_extreme: |
    def scatter_extreme(x, index, values, reduction):
        """A scatter of maxima or minima that lets NaN through."""
        x, values = emit(x), emit(values)
        nans = R.where(R.isnan(values), values, R.zeros_like(values))
        return R.where(
            R.isnan(x),
            x,
            scatter_rows(scatter_rows(x, index, values, reduction), index, nans, "add"),
        )
  reduce_extreme: |
    def reduce_extreme(operation, x, axes, keepdims, identity):
        """A maximum or minimum of floats. TVM's own drop NaN, and start finite."""
        x = emit(x)
        dtype = str(x.ty.dtype)
        identity = constant(identity, dtype)
        is_identity = R.min(R.astype(R.equal(x, identity), "int8"), axes, keepdims)
        nans = R.sum(R.where(R.isnan(x), x, constant(-0.0, dtype)), axes, keepdims)
        return R.add(
            R.where(R.astype(is_identity, "bool"), identity, operation(x, axes, keepdims)),
            nans,
        )
