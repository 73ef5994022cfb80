# Making, rearranging and indexing tensors.
import: [array, onnx_array]
ops:
  Reshape:
    since: 5
    inputs: [data, sizes]
    attributes: {allowzero: 0}
    value: >
      array.reshape(data, sizes) if allowzero != 0 or literal(sizes) and all(sizes != 0)
      else onnx_array.reshape(data, sizes)
  Flatten: {inputs: [X], attributes: {axis: 1}, value: "onnx_array.flatten(X, axis=axis)"}
  # The axes are an attribute before opset 13, and an input since.
  Squeeze:
    inputs: [data, axes_input]
    optional: [axes_input]
    attributes: {axes: "[]"}
    let: [along = axes_input if given(axes_input) else axes]
    value: >
      array.squeeze(data, along) if (not given(axes_input) or literal(axes_input)) and len(along) > 0
      else onnx_array.squeeze(data, along)
  Unsqueeze:
    - {until: 12, inputs: [data], attributes: {axes: required}, value: "array.expand_dims(data, axes)"}
    - {inputs: [data, axes], value: "array.expand_dims(data, [axes] if constant(axes) and rank(axes) == 0 else axes)"}
  Transpose: {inputs: [data], attributes: {perm: optional}, value: "array.transpose(data, perm)"}
  Expand: {since: 8, inputs: [X, sizes], value: "onnx_array.expand(X, sizes)"}
  Tile: {since: 6, inputs: [X, repeats], value: "array.tile(X, repeats)"}
  DepthToSpace:
    inputs: [X]
    attributes: {blocksize: required, mode: '"DCR"'}
    when: mode == "DCR" or mode == "CRD"
    value: onnx_array.depth_to_space(X, blocksize, channels_first=mode == "CRD")
  SpaceToDepth: {inputs: [X], attributes: {blocksize: required}, value: "onnx_array.space_to_depth(X, blocksize)"}

  Concat: {since: 4, inputs: [...parts], attributes: {axis: required}, value: "array.concat(...parts, axis=axis)"}
  Split:
    - until: 12
      inputs: [X]
      attributes: {axis: 0, split: optional}
      value: &split >
        onnx_array.split(X, split, output_index, axis=axis) if given(split)
        else onnx_array.split_evenly(X, output_count, output_index, axis=axis)
    - inputs: [X, split]
      optional: [split]
      attributes: {axis: 0, num_outputs: optional}
      when: not given(num_outputs) or num_outputs == output_count
      value: *split
  Slice:
    - until: 9
      inputs: [data]
      attributes: {starts: required, ends: required, axes: optional}
      value: array.slice(data, starts, ends, axes=axes)
    - inputs: [data, starts, ends, axes, steps]
      optional: [axes, steps]
      value: >
        array.slice(data, starts, ends, axes=axes, step=steps) if not given(steps) or literal(steps) and all(steps > 0)
        else onnx_array.slice(data, starts, ends, axes=axes, step=steps)
  Pad:
    - since: 2
      until: 10
      inputs: [data]
      attributes: {pads: required, mode: '"constant"', value: 0.0}
      value: onnx_array.pad(data, pads, mode=mode, value=value)
    - &pad
      since: 11
      inputs: [data, pads, constant_value, axes]
      optional: [constant_value, axes]
      attributes: {mode: '"constant"'}
      when: >
        literal(pads) and len(pads) > 0 and all(pads >= 0) and not given(axes)
        and (not given(constant_value) or constant(constant_value) and rank(constant_value) == 0)
      value: array.pad(data, pads[:len(pads) // 2], pads[len(pads) // 2:], mode=mode, value=constant_value)
    - <<: *pad
      when: "true"
      value: onnx_array.pad(data, pads, mode=mode, value=constant_value, axes=axes)
  CenterCropPad:
    since: 18
    inputs: [data, sizes]
    attributes: {axes: optional}
    value: onnx_array.center_crop_pad(data, sizes, axes=axes)
  ReverseSequence:
    since: 10
    inputs: [X, sequence_lens]
    attributes: {batch_axis: 1, time_axis: 0}
    when: batch_axis + time_axis == 1
    value: onnx_array.reverse_sequence(X, sequence_lens, time_axis=time_axis)
  Trilu:
    since: 14
    inputs: [X, k]
    optional: [k]
    attributes: {upper: 1}
    let: ["diagonal = k if constant(k) and rank(k) == 0 else array.reshape(k, [])"]
    value: array.triu(X, diagonal) if upper != 0 else array.tril(X, diagonal)

  ConstantOfShape:
    since: 9
    inputs: [sizes]
    attributes: {value: optional}
    value: array.full(sizes, value[0] if given(value) else f32(0))
  Range: {since: 11, inputs: [start, limit, delta], value: "onnx_array.range(start, limit, delta)"}
  EyeLike:
    since: 9
    inputs: [X]
    attributes: {dtype: optional, k: 0}
    value: >
      array.eye(shape(X)[0], shape(X)[1], k=k, T=type(dtype)) if given(dtype)
      else cast_like(array.eye(shape(X)[0], shape(X)[1], k=k, T=bool), X)
  OneHot:
    - &one_hot
      since: 11
      inputs: [indices, depth, values]
      attributes: {axis: -1}
      value: onnx_array.one_hot(indices, depth, values, axis=axis)
    - {<<: *one_hot, since: 9, until: 10, value: "onnx_array.one_hot(indices, depth, values, axis=axis, wraps=false)"}

  Gather:
    - &gather
      inputs: [data, indices]
      attributes: {axis: 0}
      when: literal(indices) and rank(indices) == 0 and indices >= 0 and 0 <= axis <= 1
      value: data[indices] if axis == 0 else data[:, indices]
    - {<<: *gather, when: "true", value: "array.take(data, indices, axis=axis)"}
  GatherElements:
    since: 11
    inputs: [data, indices]
    attributes: {axis: 0}
    value: onnx_array.gather_elements(data, indices, axis=axis)
  GatherND:
    since: 11
    inputs: [data, indices]
    attributes: {batch_dims: 0}
    value: onnx_array.gather_nd(data, indices, batch_dims=batch_dims)
  ScatterElements: &scatter
    since: 11
    inputs: [data, indices, updates]
    attributes: {axis: 0, reduction: '"none"'}
    value: onnx_array.scatter_elements(data, indices, updates, axis=axis, reduction=reduction)
  Scatter: {<<: *scatter, since: 9}
  ScatterND:
    since: 11
    inputs: [data, indices, updates]
    attributes: {reduction: '"none"'}
    value: onnx_array.scatter_nd(data, indices, updates, reduction=reduction)
  TensorScatter:
    since: 24
    inputs: [past_cache, update, write_indices]
    optional: [write_indices]
    attributes: {axis: -2, mode: '"linear"'}
    when: mode == "linear" or mode == "circular"
    value: onnx_array.tensor_scatter(past_cache, update, start=write_indices, axis=axis, circular=mode == "circular")

  NonZero: {since: 9, inputs: [X], sized_by_data: true, value: onnx_array.nonzero(X)}
  Compress:
    since: 9
    inputs: [X, condition]
    attributes: {axis: optional}
    sized_by_data: true
    value: >
      onnx_array.compress(X, condition, axis) if given(axis)
      else onnx_array.compress(array.reshape(X, [-1]), condition, 0)
  Unique:
    - &unique
      since: 11
      inputs: [X]
      attributes: {axis: optional, sorted: 1}
      sized_by_data: true
      when: given(axis)
      value: onnx_array.unique(X, axis, sorted=sorted != 0)
    - {<<: *unique, when: "true", value: "onnx_array.unique(array.reshape(X, [-1]), 0, sorted=sorted != 0)"}
  NonMaxSuppression:
    since: 10
    inputs: [boxes, scores, most, iou_threshold, score_threshold]
    optional: [most, iou_threshold, score_threshold]
    attributes: {center_point_box: 0}
    sized_by_data: true
    value: >
      onnx_array.non_max_suppression(boxes, scores, most if given(most) else 0, iou_threshold if given(iou_threshold) else 0,
      score_threshold if given(score_threshold) else -inf, centred=center_point_box != 0)
