#include "edit/scales.h"

#include <algorithm>
#include <cmath>

namespace hdfg::edit {
namespace {

/// For each element of a tensor, its position along some of its axes.
class Positions {
 public:
  Positions(const Sizes& shape, const std::vector<size_t>& axes) {
    for (const size_t axis : axes) {
      sizes.push_back(shape[axis]);
      strides_.push_back(1);
      for (size_t inner = axis + 1; inner < shape.size(); ++inner) strides_.back() *= shape[inner];
      count *= static_cast<size_t>(shape[axis]);
    }
  }

  size_t operator()(int64_t offset) const {
    int64_t position = 0;
    for (size_t n = 0; n < sizes.size(); ++n)
      position = position * sizes[n] + offset / strides_[n] % sizes[n];
    return static_cast<size_t>(position);
  }

  Sizes sizes;
  size_t count = 1;

 private:
  Sizes strides_;
};

/// So that one which was quiet during calibration has room to be louder.
void raise_quiet_channels(std::vector<double>& peaks) {
  constexpr double kQuietest = 1.0 / 64;
  const double loudest = std::ranges::max(peaks);
  for (double& peak : peaks) peak = loudest == 0 ? 1 : std::max(peak, kQuietest * loudest);
}

/// What each channel of the activation is divided by, and of the weights multiplied by.
std::vector<double> balance_of(const Tensor& weights, const Positions& channel_of,
                               const ActivationRange& range) {
  if (channel_of.sizes.empty()) return {1};
  std::vector<double> weight_peaks(channel_of.count);
  for (int64_t n = 0; n < weights.size(); ++n) {
    double& peak = weight_peaks[channel_of(n)];
    peak = std::max(peak, std::abs(weights.at(n).real));
  }
  std::vector<double> balance;
  for (size_t n = 0; n < channel_of.count; ++n) balance.push_back(std::max(-range.lows[n], range.highs[n]));
  raise_quiet_channels(weight_peaks);
  raise_quiet_channels(balance);
  for (size_t n = 0; n < balance.size(); ++n) balance[n] = std::sqrt(balance[n] / weight_peaks[n]);
  return balance;
}

Tensor tensor_of(DType type, const Sizes& shape, const std::vector<double>& numbers) {
  Tensor tensor(type, shape);
  for (int64_t n = 0; n < tensor.size(); ++n) tensor.set(n, real_scalar(numbers[static_cast<size_t>(n)]));
  return tensor;
}

}  // namespace

Int8Form int8_form(const WeightedSum& sum, const Tensor& weights, const ActivationRange& range) {
  constexpr double kActivationSteps = 255;
  constexpr double kWeightSteps = 127;
  const Positions channel_of(
      weights.shape(), range.lows.size() > 1 ? std::vector{*sum.weight_channel} : std::vector<size_t>());
  const Positions filter_of(weights.shape(), sum.filter_axes);
  const std::vector<double> balance = balance_of(weights, channel_of, range);

  double low = 0;
  double high = 0;
  for (size_t n = 0; n < balance.size(); ++n) {
    low = std::min(low, range.lows[n] / balance[n]);
    high = std::max(high, range.highs[n] / balance[n]);
  }
  const double step = (high - low) / kActivationSteps;
  std::vector<double> input_scales;
  for (const double divisor : balance) input_scales.push_back(1 / (divisor * step));

  const auto balanced = [&](int64_t n) { return weights.at(n).real * balance[channel_of(n)]; };
  std::vector<double> steps(filter_of.count);
  for (int64_t n = 0; n < weights.size(); ++n)
    steps[filter_of(n)] = std::max(steps[filter_of(n)], std::abs(balanced(n)) / kWeightSteps);
  Tensor small(DType::I8, weights.shape());
  Deviation deviation;
  for (int64_t n = 0; n < weights.size(); ++n) {
    const double own_step = steps[filter_of(n)];
    const double count = own_step == 0 ? 0 : std::nearbyint(balanced(n) / own_step);
    small.set(n, real_scalar(count));
    deviation.add(count * own_step / balance[channel_of(n)], weights.at(n).real);
  }
  for (double& each : steps) each *= step;
  return {tensor_of(weights.type(), channel_of.sizes, input_scales), std::llround(-low / step), small,
          tensor_of(weights.type(), filter_of.sizes, steps), deviation.relative()};
}

void Deviation::add(double got, double wanted) {
  noise += (got - wanted) * (got - wanted);
  signal += wanted * wanted;
}

double Deviation::relative() const { return noise == 0 ? 0 : std::sqrt(noise / signal); }

Deviation error_between(const Tensor& got, const Tensor& wanted, Deviation before) {
  for (int64_t n = 0; n < got.size(); ++n) before.add(got.at(n).real, wanted.at(n).real);
  return before;
}

}  // namespace hdfg::edit
