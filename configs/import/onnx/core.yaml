# Element types, and the operators that shape the graph itself.
import: [array]
types: {1: f32, 2: u8, 3: i8, 4: u16, 5: i16, 6: i32, 7: i64, 9: bool, 10: f16, 11: f64, 12: u32, 13: u64,
        14: c64, 15: c128, 16: bf16}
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
    since: 9
    inputs: [...initial_state_and_scan_inputs]
    attributes:
      body: required
      num_scan_inputs: required
      scan_input_axes: optional
      scan_input_directions: optional
      scan_output_axes: optional
      scan_output_directions: optional
    builtin: scan
