# Resampling images, and cutting regions from them.
import: [onnx_image]
ops:
  Upsample:
    - until: 8
      inputs: [X]
      attributes: {mode: '"nearest"', scales: required}
      value: &first_resize >
        onnx_image.resize(X, scales=scales, mode="linear" if mode == "bilinear" else mode, coordinates="asymmetric",
        rounding="by_scale")
    - &scales_input {inputs: [X, scales], attributes: {mode: '"nearest"'}, value: *first_resize}
  Resize:
    - {<<: *scales_input, until: 10}
    - &resize
      inputs: [X, roi, scales, sizes]
      optional: [roi, scales, sizes]
      attributes:
        {mode: '"nearest"', coordinate_transformation_mode: '"half_pixel"', nearest_mode: '"round_prefer_floor"',
         cubic_coeff_a: -0.75, exclude_outside: 0, extrapolation_value: 0.0, antialias: 0, axes: optional,
         keep_aspect_ratio_policy: '"stretch"'}
      let:
        - crop = roi if coordinate_transformation_mode == "tf_crop_and_resize" else 0
      # Exporters give an empty tensor for whichever of `scales` and `sizes` they do not use.
      when: given(sizes) and not (literal(sizes) and len(sizes) == 0)
      value: >
        onnx_image.resize(X, sizes=sizes, axes=axes, mode=mode, coordinates=coordinate_transformation_mode,
        rounding=nearest_mode, cubic_a=cubic_coeff_a, exclude_outside=exclude_outside != 0, antialias=antialias != 0,
        aspect=keep_aspect_ratio_policy, roi=crop, fill=extrapolation_value)
    - <<: *resize
      when: given(scales)
      value: >
        onnx_image.resize(X, scales=scales, axes=axes, mode=mode, coordinates=coordinate_transformation_mode,
        rounding=nearest_mode, cubic_a=cubic_coeff_a, exclude_outside=exclude_outside != 0, antialias=antialias != 0,
        roi=crop, fill=extrapolation_value)
  GridSample:
    inputs: [X, grid]
    attributes: {mode: '"linear"', padding_mode: '"zeros"', align_corners: 0}
    value: >
      onnx_image.grid_sample(X, grid, mode="linear" if mode == "bilinear" else "cubic" if mode == "bicubic" else mode,
      padding_mode=padding_mode, align_corners=align_corners != 0)
  AffineGrid:
    inputs: [theta, size]
    attributes: {align_corners: 0}
    value: onnx_image.affine_grid(theta, size, align_corners=align_corners != 0)
  RoiAlign:
    - &roi_align
      since: 16
      inputs: [X, rois, batch_indices]
      attributes:
        {mode: '"avg"', output_height: 1, output_width: 1, sampling_ratio: 0, spatial_scale: 1.0,
         coordinate_transformation_mode: '"half_pixel"'}
      when: coordinate_transformation_mode == "half_pixel" or coordinate_transformation_mode == "output_half_pixel"
      value: >
        onnx_image.roi_align(X, rois, batch_indices, [output_height, output_width], mode=mode,
        sampling_ratio=sampling_ratio, spatial_scale=spatial_scale,
        half_pixel=coordinate_transformation_mode == "half_pixel")
    - <<: *roi_align
      since: 10
      until: 15
      when: true
      attributes: {mode: '"avg"', output_height: 1, output_width: 1, sampling_ratio: 0, spatial_scale: 1.0}
      value: >
        onnx_image.roi_align(X, rois, batch_indices, [output_height, output_width], mode=mode,
        sampling_ratio=sampling_ratio, spatial_scale=spatial_scale, half_pixel=false)
  MaxRoiPool:
    inputs: [X, rois]
    attributes: {pooled_shape: required, spatial_scale: 1.0}
    value: onnx_image.max_roi_pool(X, rois, pooled_shape, spatial_scale=spatial_scale)
  Col2Im:
    inputs: [input, image_shape, block_shape]
    attributes: {strides: optional, pads: optional, dilations: optional}
    value: onnx_image.col2im(input, image_shape, block_shape, strides=strides, pads=pads, dilations=dilations)
