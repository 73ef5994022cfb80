# Element types, and the operators that shape the graph itself.
import: [array]
newest_opset: 26
types: {1: f32, 2: u8, 3: i8, 4: u16, 5: i16, 6: i32, 7: i64, 8: string, 9: bool, 10: f16, 11: f64, 12: u32,
        13: u64, 14: c64, 15: c128, 16: bf16, 17: float8e4m3fn, 18: float8e4m3fnuz, 19: float8e5m2,
        20: float8e5m2fnuz, 21: uint4, 22: int4, 23: float4e2m1, 24: float8e8m0, 25: uint2, 26: int2}
ops:
  Identity: {inputs: [input], value: input}
  Shape:
    - until: 14
      inputs: [data]
      value: shape(data)
    - inputs: [data]
      attributes: {start: 0, end: optional}
      when: start == 0 and not given(end)
      value: shape(data)
    - inputs: [data]
      attributes: {start: 0, end: 2 ** 31}
      value: array.slice(shape(data), [start], [end])
  Size: {inputs: [data], value: prod(shape(data))}
  Einsum:
    inputs: [...operands]
    attributes: {equation: required}
    builtin: einsum
  If:
    inputs: [cond]
    attributes: {then_branch: required, else_branch: required}
    builtin: if
  Loop:
    inputs: [M, cond, ...v_initial]
    optional: [M, cond]
    attributes: {body: required}
    builtin: loop
  Scan:
    - until: 8
      inputs: [sequence_lens, ...initial_state_and_scan_inputs]
      optional: [sequence_lens]
      attributes: {body: required, num_scan_inputs: required, directions: optional}
      builtin: scan
    - since: 9
      inputs: [...initial_state_and_scan_inputs]
      attributes:
        body: required
        num_scan_inputs: required
        scan_input_axes: optional
        scan_input_directions: optional
        scan_output_axes: optional
        scan_output_directions: optional
      builtin: scan
