# Making, rearranging and indexing tensors.
import: [array, linalg, onnx_array, tf]
ops:
  Fill: {inputs: [dims, value], attributes: {index_type: optional}, value: "array.full(dims, value)"}
  ZerosLike: {inputs: [x], value: "array.full(shape(x), cast_like(0, x))"}
  OnesLike: {inputs: [x], value: "array.full(shape(x), cast_like(1, x))"}
  Range: {inputs: [start, limit, delta], value: "array.arange(start, limit, delta)"}
  OneHot:
    inputs: [indices, depth, on_value, off_value]
    attributes: {axis: -1}
    value: onnx_array.one_hot(indices, depth, [off_value, on_value], axis, wraps=false)

  Reshape: {inputs: [x, shape], value: "array.reshape(x, shape)"}
  Transpose: {inputs: [x, perm], value: "array.transpose(x, perm)"}
  ExpandDims:
    inputs: [x, axis]
    attributes: {Tdim: optional}
    value: array.expand_dims(x, [axis] if literal(axis) and rank(axis) == 0 else array.reshape(axis, [1]))
  Squeeze:
    inputs: [x]
    attributes: {squeeze_dims: "[]"}
    value: array.squeeze(x, squeeze_dims) if len(squeeze_dims) > 0 else onnx_array.squeeze(x, [])
  BroadcastTo: {inputs: [x, shape], value: "array.broadcast_to(x, shape)"}
  BroadcastArgs: {inputs: [a, b], value: "tf.broadcast_shapes(a, b)"}
  Tile: {inputs: [x, multiples], value: "array.tile(x, multiples)"}
  ReverseV2: {inputs: [x, axes], value: "array.flip(x, axes)"}
  Roll: {inputs: [x, shift, axes], value: "tf.roll(x, shift, axes)"}

  Concat: {inputs: [axis, ...parts], value: "array.concat(...parts, axis=axis)"}
  ConcatV2: {inputs: [...parts], value: "array.concat(...parts[:-1], axis=parts[-1])"}
  Pack:
    inputs: [...parts]
    attributes: {axis: 0}
    value: tf.stack(...parts, axis=axis)
  Unpack: {inputs: [x], attributes: {num: optional, axis: 0}, value: "array.take(x, output_index, axis)"}
  Split:
    inputs: [axis, x]
    attributes: {num_split: optional}
    value: onnx_array.split_evenly(x, output_count, output_index, axis)
  SplitV:
    inputs: [x, sizes, axis]
    attributes: {num_split: optional}
    value: tf.split(x, sizes, output_index, axis)
  Slice: {inputs: [x, begin, size], attributes: {Index: optional}, value: "tf.slice(x, begin, size)"}
  StridedSlice:
    # `x[i]` and `x[:, i]`, where `i` need not be known at translation.
    - &strided_slice
      inputs: [x, begin, end, strides]
      attributes: {Index: optional, begin_mask: 0, end_mask: 0, ellipsis_mask: 0, new_axis_mask: 0, shrink_axis_mask: 0}
      let:
        - axis = len(strides) - 1
      when: >
        literal(strides) and axis >= 0 and all(strides == 1) and ellipsis_mask == new_axis_mask == 0
        and shrink_axis_mask == 2 ** axis and begin_mask == end_mask == 2 ** axis - 1
      value: array.take(x, begin[axis] if literal(begin) else array.take(begin, axis), axis)
    - <<: *strided_slice
      when: "true"
      value: >
        tf.strided_slice(x, begin, end, strides, begin_mask=begin_mask, end_mask=end_mask, ellipsis_mask=ellipsis_mask,
                         new_axis_mask=new_axis_mask, shrink_axis_mask=shrink_axis_mask)

  Pad: &pad
    inputs: [x, paddings, value]
    optional: [value]
    let:
      - before = paddings[:, 0] if literal(paddings) else array.take(paddings, 0, 1)
      - after = paddings[:, 1] if literal(paddings) else array.take(paddings, 1, 1)
    value: array.pad(x, before, after, value=value)
  PadV2: *pad
  MirrorPad:
    <<: *pad
    attributes: {mode: required}
    when: mode == "REFLECT" or mode == "SYMMETRIC"
    value: array.pad(x, before, after, "reflect" if mode == "REFLECT" else "symmetric")
  MatrixBandPart: {inputs: [x, lower, upper], attributes: {Tindex: optional}, value: "tf.band_part(x, lower, upper)"}
  MatrixDiagV3:
    - inputs: [x, k, rows, columns, padding]
      attributes: &alignment {align: optional}
      when: literal(k) and literal(rows) and literal(columns) and all(k == 0) and rows == columns == -1
      value: tf.diagonal_matrix(x, padding)
    - refuse: another diagonal than the main one, or a given size
  MatrixDiagPartV3:
    - {inputs: [x, k, padding], attributes: *alignment, when: literal(k) and all(k == 0), value: tf.diagonal(x)}
    - &other_diagonal {refuse: another diagonal than the main one}
  MatrixSetDiagV3:
    - inputs: [x, diagonal, k]
      attributes: *alignment
      when: literal(k) and all(k == 0)
      value: tf.set_diagonal(x, diagonal)
    - *other_diagonal

  Gather: {inputs: [x, indices], attributes: {validate_indices: optional}, value: "array.take(x, indices)"}
  GatherV2:
    inputs: [x, indices, axis]
    attributes: {batch_dims: 0}
    value: array.take(x, indices, axis) if batch_dims == 0 else tf.gather(x, indices, axis, batch_dims)
  # An index outside its axis is an error, whatever `bad_indices_policy` allows.
  GatherNd: {inputs: [x, indices], attributes: &policy {bad_indices_policy: optional}, value: "onnx_array.gather_nd(x, indices)"}
  ScatterNd:
    inputs: [indices, updates, shape]
    attributes: *policy
    value: onnx_array.scatter_nd(array.full(shape, cast_like(0, updates)), indices, updates, "add")
  TensorScatterUpdate: &scatter
    inputs: [x, indices, updates]
    attributes: *policy
    value: onnx_array.scatter_nd(x, indices, updates)
  TensorScatterAdd: {<<: *scatter, value: 'onnx_array.scatter_nd(x, indices, updates, "add")'}
  TensorScatterMax: {<<: *scatter, value: 'onnx_array.scatter_nd(x, indices, updates, "max")'}
  TensorScatterMin: {<<: *scatter, value: 'onnx_array.scatter_nd(x, indices, updates, "min")'}
  Where: {inputs: [x], sized_by_data: true, value: linalg.transpose(onnx_array.nonzero(x))}

  SpaceToBatchND: {inputs: [x, block, paddings], value: "tf.space_to_batch(x, block, paddings)"}
  BatchToSpaceND: {inputs: [x, block, crops], value: "tf.batch_to_space(x, block, crops)"}
  DepthToSpace: &depth_to_space
    inputs: [x]
    attributes: {block_size: required, data_format: '"NHWC"'}
    when: data_format == "NHWC" or data_format == "NCHW"
    value: tf.depth_to_space(x, block_size, channels_first=data_format == "NCHW")
  SpaceToDepth:
    <<: *depth_to_space
    value: tf.space_to_depth(x, block_size, channels_first=data_format == "NCHW")
