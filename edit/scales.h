// The numbers of an 8-bit layer.
#pragma once

#include <vector>

#include "edit/layers.h"

namespace hdfg::edit {

/// What calibration saw of an activation, for each channel or for the whole. Each range holds zero.
struct ActivationRange {
  std::vector<double> lows;
  std::vector<double> highs;
};

/// An activation becomes `u8(round(x * input_scale) + zero_point)`, and the sum is
/// `scale * sum((x_u8 - zero_point) * weights)`.
struct Int8Form {
  Tensor input_scale;  ///< A scalar, or one for each channel.
  int64_t zero_point;
  Tensor weights;
  Tensor scale;         ///< Over the filter axes.
  double weight_error;  ///< Root mean square, as a share of the weights'.
};

/// With a range for each channel, it moves half of the channels' spread from the activation into the weights,
/// so that a few loud channels do not take all the steps. `weights` are finite, and the scales have their
/// type.
[[nodiscard]] Int8Form int8_form(const WeightedSum& sum, const Tensor& weights, const ActivationRange& range);

/// Sums of squares.
struct Deviation {
  double noise = 0;
  double signal = 0;

  void add(double got, double wanted);
  /// The root mean square of the difference, as a share of that of what was wanted.
  [[nodiscard]] double relative() const;
};
/// Adds the elements of two float tensors to `before`.
[[nodiscard]] Deviation error_between(const Tensor& got, const Tensor& wanted, Deviation before = {});

}  // namespace hdfg::edit
