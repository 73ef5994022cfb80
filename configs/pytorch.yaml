doc: PyTorch. Each component is an `nn.Module`; weights are parameters, and state and constants are buffers.
writer: python
extends: ./library/pytorch.yaml

imports:
  - import torch
  - import torch.nn.functional as F
  - from torch import nn

types:
  bool: torch.bool
  i8: torch.int8
  i16: torch.int16
  i32: torch.int32
  i64: torch.int64
  u8: torch.uint8
  u16: torch.uint16
  u32: torch.uint32
  u64: torch.uint64
  f16: torch.float16
  bf16: torch.bfloat16
  f32: torch.float32
  f64: torch.float64
  c64: torch.complex64
  c128: torch.complex128

python:
  requires: {torch: torch}
  to_tensor: torch.from_numpy(x).bfloat16() if type == "bf16" else torch.from_numpy(x)
  to_numpy: (x.float() if x.dtype == torch.bfloat16 else x).numpy(force=True)
  style: modules
  base: nn.Module
  construct: super().__init__()
  call: forward
  namespace: nn.Module()
  attributes:
    [T_destination, _apply, _backward_hooks, _backward_pre_hooks, _buffers, _call_impl, _compiled_call_impl,
     _forward_hooks, _forward_pre_hooks, _modules, _parameters, _version, add_module, apply, bfloat16, buffers,
     call_super_init, children, compile, cpu, cuda, double, dump_patches, eval, extra_repr, flat_state, float,
     get_buffer, get_extra_state, get_parameter, get_submodule, half, ipu, load_state_dict, modules, mtia,
     named_buffers, named_children, named_modules, named_parameters, parameters, register_buffer, register_module,
     register_parameter, requires_grad_, set_extra_state, set_submodule, share_memory, state_dict, to, to_empty,
     train, training, type, xpu, zero_grad]
  # Without the copy, state that is given a parameter would become one.
  write: ${place} = ${x}.clone()
  # Gradients flow through state within a call of the top, and not from one call to the next.
  keep: ${x}.detach()
  scalar: torch.tensor(${x}, dtype=${type}, device=${device})
  constant: torch.as_tensor(${x}, dtype=${type}, device=${device})
  device: ${x}.device
  takes_numbers: [operators, assign, require, torch.div, torch.where]
  for: native
  while: native
  if: native
  number: int(${x})
  copy: ${x}.clone()
  saves_operands: true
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
    !weights     """Returns the model."""
    !weights     return ${top}()
    ?weights     """Returns the model with its stored weights, in its initial state."""
    ?weights     weights = {}
    ?weights     with np.load(Path(__file__).with_name(${weights_file})) as file:
    ?weights         for name, values in file.items():
    ?weights !renamed             weights[name.replace("/", ".")] = torch.from_numpy(values)
    ?renamed             key = RENAMED.get(name, name.replace("/", "."))
    ?renamed             weights[key] = torch.from_numpy(values)
    ?weights     model = ${top}()
    ?weights     model.load_state_dict(weights)
    ?weights     return model

variables:
  input: expect(x, x.name, x.type, x.shape)
  param:
    - {types: [float, complex], value: "nn.Parameter(torch.zeros(x.shape, dtype=x.type))"}
    - &buffer nn.Buffer(torch.zeros(x.shape, dtype=x.type))
  state: *buffer
  const: *buffer

# PyTorch stores and moves u16, u32 and u64, and has little arithmetic for them.
x-integers: &integers [i8, i16, i32, i64, u8]
x-reals: &reals [i8, i16, i32, i64, u8, float]
x-numbers: &numbers [i8, i16, i32, i64, u8, float, complex]
x-most: &most [bool, i8, i16, i32, i64, u8, float, complex]

x-reduction: &reduction
  args: [x]
  kwargs: &axes
    dim: None if is_whole and not keepdims else axis if len(axes) == 1 else axes
    keepdim: keepdims
  defaults: {dim: None, keepdim: false}

ops:
  or: x | y
  and: x & y
  not: ~x
  equal: x == y
  not_equal: x != y
  less: {types: *reals, value: x < y}
  less_equal: {types: *reals, value: x <= y}
  greater: {types: *reals, value: x > y}
  greater_equal: {types: *reals, value: x >= y}
  bit_or: x | y
  bit_xor: x ^ y
  bit_and: x & y
  bit_not: {types: *integers, value: ~x}
  shift_left: {types: *integers, value: x << y}
  shift_right: {types: *integers, value: x >> y}
  add: {types: *numbers, value: x + y}
  sub: {types: *numbers, value: x - y}
  mul: x * y
  # `2.0 / y` multiplies by a reciprocal, and so rounds twice.
  div:
    - {when: x.value == 1, value: x / y}
    - {when: x.rank == 0 and y.rank > 0, value: "torch.div(x, y)"}
    - {when: x.value != 1, value: "torch.div(x, y)"}
    - x / y
  floor_div: {types: *reals, value: x // y}
  # It gives NaN where the quotient overflows, so an f32 with a divisor that may be small is widened.
  mod:
    - {types: [i8, i16, i32, i64, u8, f64], value: x % y}
    - {types: [f32], when: y.value >= 1, value: x % y}
  neg: {types: *numbers, value: -x}
  pow:
    - {types: *numbers, when: y.rank == 0 and y.value == 2, value: x ** 2}
    # It takes a square root here, which is NaN for -inf.
    - {types: [float], when: y.rank == 0 and abs(y.value) == 0.5, value: "torch.where(x == -inf, inf, x) ** y.value"}
    - {types: *reals, value: x ** y}
    - {types: [complex], value: "torch.where(y == 0, 1, x ** y)"}
  min:
    - {types: *reals, when: y.rank == 0 and y.value == y.value, value: "torch.clamp(x, max=y.value)"}
    - {types: *reals, when: x.rank == 0 and x.value == x.value, value: "torch.clamp(y, max=x.value)"}
    - {types: *reals, value: "torch.minimum(x, y)"}
  max:
    - {types: *reals, when: y.rank == 0 and y.value == 0, value: torch.relu(x)}
    - {types: *reals, when: y.rank == 0 and y.value == y.value, value: "torch.clamp(x, min=y.value)"}
    - {types: *reals, when: x.rank == 0 and x.value == x.value, value: "torch.clamp(y, min=x.value)"}
    - {types: *reals, value: "torch.maximum(x, y)"}
  abs: {types: *numbers, value: torch.abs(x)}
  sign:
    - {types: *integers, value: torch.sign(x)}
    - {types: [float], value: "torch.where(torch.isnan(x), x, torch.sign(x))"}
  floor: torch.floor(x)
  ceil: torch.ceil(x)
  round: torch.round(x)
  sqrt: torch.sqrt(x)
  rsqrt: torch.rsqrt(x)
  exp: torch.exp(x)
  expm1: torch.expm1(x)
  log: torch.log(x)
  log2: torch.log2(x)
  log1p: torch.log1p(x)
  sin: torch.sin(x)
  cos: torch.cos(x)
  tan: torch.tan(x)
  asin: torch.asin(x)
  acos: torch.acos(x)
  atan: torch.atan(x)
  atan2: torch.atan2(x, y)
  sinh: torch.sinh(x)
  cosh: torch.cosh(x)
  tanh: torch.tanh(x)
  erf: torch.erf(x)
  isnan: torch.isnan(x)
  isinf: torch.isinf(x)
  real: x.real
  imag: x.imag
  conj: torch.conj_physical(x)
  complex: torch.complex(x, y)

  primitive.cast: x.to(result.type)
  primitive.where: {types: *most, value: "torch.where(condition, x, y)"}
  primitive.size: torch.tensor(size, device=device())
  primitive.arange: torch.arange(size, device=device())
  primitive.full:
    - &zeros {types: [bool, integer, complex], when: value == 0, value: "torch.zeros(result.shape, dtype=result.type, device=device())"}
    - {<<: *zeros, types: [float], when: 1 / value == inf}  # Not -0.
    - torch.full(result.shape, value, dtype=result.type, device=device())
  primitive.broadcast: x.expand(result.shape)
  primitive.reshape: x.reshape(result.shape)
  primitive.transpose:
    - {when: x.rank == 2, value: x.T}
    - {when: swaps_last, value: x.mT}
    - x.permute(axes)
  primitive.unsqueeze: x[subscript]
  primitive.flip: {types: *most, value: x.flip(...axes)}
  primitive.slice: x[subscript]
  primitive.dynamic_slice: x[subscript]
  primitive.update_slice: &update
    - {types: *most, value: "assign(x[subscript], values.value)"}
    - {types: *most, value: "assign(x[subscript], values)"}
  primitive.dynamic_update_slice: *update
  # The value passes through a double.
  primitive.pad:
    - {types: [float, i8, i16, i32, u8], value: "F.pad(x, from_last, value=value)", defaults: {value: 0}}
    - {when: value == 0, value: "F.pad(x, from_last)"}
  primitive.concat: {value: "torch.cat(parts, dim=axis)", defaults: {dim: 0}}
  primitive.stack: {value: "torch.stack(parts, dim=axis)", defaults: {dim: 0}}
  primitive.take: x[subscript]
  primitive.gather: x[subscript]
  primitive.scatter: {types: *most, value: "assign(x[index], values)"}
  primitive.scatter_add: {types: *numbers, value: "x.index_add(0, index, values)"}
  primitive.scatter_mul: {types: *numbers, value: "scatter('prod', x, index, values)"}
  primitive.scatter_max: {types: *reals, value: "scatter('amax', x, index, values)"}
  primitive.scatter_min: {types: *reals, value: "scatter('amin', x, index, values)"}

  primitive.sum:
    - {<<: *reduction, types: [i64, float, complex], call: torch.sum}
    - {<<: *reduction, types: *integers, call: torch.sum, kwargs: {<<: *axes, dtype: x.type}}
  primitive.prod:
    - {<<: *reduction, types: [i64, float, complex], when: len(axes) == 1, call: torch.prod}
    - {<<: *reduction, types: *integers, when: len(axes) == 1, call: torch.prod, kwargs: {<<: *axes, dtype: x.type}}
  primitive.mean: {<<: *reduction, call: torch.mean}
  primitive.max:
    - {<<: *reduction, types: *reals, when: not may_be_empty, call: torch.amax}
    - &extreme
      types: *reals
      call: reduce_or
      args: [torch.amax, x, identity]
      kwargs: {dim: axis if len(axes) == 1 else axes, keepdim: keepdims}
      defaults: {keepdim: false}
  primitive.min:
    - {<<: *reduction, types: *reals, when: not may_be_empty, call: torch.amin}
    - {<<: *extreme, args: [torch.amin, x, identity]}
  primitive.any: {<<: *reduction, call: torch.any}
  primitive.all: {<<: *reduction, call: torch.all}
  primitive.argmax:
    - {<<: *reduction, types: *reals, when: not may_be_empty, call: torch.argmax}
    - {<<: *extreme, args: [torch.argmax, x, -1]}
  primitive.argmin:
    - {<<: *reduction, types: *reals, when: not may_be_empty, call: torch.argmin}
    - {<<: *extreme, args: [torch.argmin, x, -1]}

  primitive.matmul: {types: *numbers, operator: "@"}
  primitive.einsum: {types: [i64, float, complex], value: "torch.einsum(subscripts, x, y)"}
  primitive.conv:
    - &conv
      types: [float]
      when: x.rank == 3
      call: F.conv1d
      args: [x, weight]
      kwargs: {stride: strides, padding: padding, dilation: dilations, groups: groups}
      defaults: {stride: 1, padding: 0, dilation: 1, groups: 1}
    - {<<: *conv, when: x.rank == 4, call: F.conv2d}
    - {<<: *conv, when: x.rank == 5, call: F.conv3d}
  primitive.cumsum: {types: [i32, i64, f32, f64, complex], value: "torch.cumsum(x, axis, dtype=x.type)"}
  primitive.softmax: {types: [float], value: "torch.softmax(x, dim=-1 if axis == x.rank - 1 else axis)"}
  primitive.check: require(condition, message)

definitions:
  expect: |
    def expect(x, name, dtype, shape):
        """Returns an input once its type, rank and fixed sizes are checked."""
        if x.dtype != dtype:
            raise TypeError(f"'{name}' must be {dtype}, not {x.dtype}")
        if x.ndim != len(shape) or any(
            isinstance(size, int) and size != x.shape[axis]
            for axis, size in enumerate(shape)
        ):
            raise ValueError(f"'{name}' must have shape {shape}, not {tuple(x.shape)}")
        return x
  require: |
    def require(condition, message):
        if not (condition if isinstance(condition, bool) else condition.all()):
            raise ValueError(message)
  scatter: |
    def scatter(combine, x, index, values):
        """Returns `x` with each row of `values` combined into its row of `index`."""
        rows = index.reshape(len(index), *[1] * (x.ndim - 1)).expand_as(values)
        return x.scatter_reduce(0, rows, values, combine)
  reduce_or: |
    def reduce_or(reduce, x, default, dim, keepdim=False):
        """Applies a reduction that refuses an empty axis. There it gives `default`."""
        if x.numel() > 0:
            return reduce(x, dim, keepdim)
        dtype = reduce(x.new_zeros(1)).dtype
        return torch.full_like(x.sum(dim, keepdim), default, dtype=dtype)
