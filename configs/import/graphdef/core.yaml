# The operators that shape the graph itself. The reader deals with Placeholder, Const, Identity and calls.
import: [array, tf]
ignore:
  - _*
  # The types of the inputs, and how many there are.
  - T
  - Taxis
  - TI
  - Tidx
  - Tindices
  - Tk
  - Tlen
  - Tmultiples
  - Tpaddings
  - Tparams
  - Tperm
  - Tshape
  - Tshift
  - Tblock_shape
  - Tcrops
  - N
  # Hints to TensorFlow's own kernels.
  - use_cudnn_on_gpu
  - grad_*
ops:
  Identity: &same {inputs: [input], value: input}
  Snapshot: *same
  StopGradient: *same
  PreventGradient: &same_with_message {<<: *same, attributes: {message: optional}}
  CheckNumerics: *same_with_message
  CheckNumericsV2: *same_with_message
  EnsureShape: {<<: *same, attributes: {shape: optional}}
  PlaceholderWithDefault: {<<: *same, attributes: {dtype: optional, shape: optional}}

  Shape: {inputs: [input], attributes: {out_type: i32}, value: type(out_type)(shape(input))}
  ShapeN: {inputs: [...parts], attributes: {out_type: i32}, value: "type(out_type)(shape(parts[output_index]))"}
  Size: {inputs: [input], attributes: {out_type: i32}, value: type(out_type)(prod(shape(input)))}
  Rank: {inputs: [input], value: i32(len(shape(input)))}

  # The reader gives these the inputs and attributes that the builtins take.
  If: &if
    inputs: [cond]
    attributes: {then_branch: required, else_branch: required}
    builtin: if
  StatelessIf: *if
  While: &while
    inputs: [M, cond, ...v_initial]
    optional: [M, cond]
    attributes: {body: required}
    builtin: loop
  StatelessWhile: *while

  Switch: &lowered {refuse: "control flow that is not held in functions; freeze with lower_control_flow=False"}
  Merge: *lowered
  Enter: *lowered
  Exit: *lowered
  LoopCond: *lowered
  NextIteration: *lowered

  # A TensorList is the stack of its items.
  TensorListFromTensor:
    inputs: [list, element_shape]
    attributes: &list_types {element_dtype: optional, shape_type: optional}
    value: list
  TensorListStack:
    inputs: [list, element_shape]
    attributes: {element_dtype: optional, num_elements: optional}
    value: list
  TensorListLength: {inputs: [list], value: i32(len(list))}
  TensorListGetItem:
    inputs: [list, index, element_shape]
    attributes: *list_types
    value: list[index]
  TensorListScatterV2:
    inputs: [items, indices, element_shape, num_elements]
    attributes: *list_types
    value: tf.scatter_rows(items, indices, num_elements)
  TensorListReserve: &other_list
    refuse: a TensorList that is not filled by a counted loop, one item in each pass
  TensorListSetItem: *other_list
