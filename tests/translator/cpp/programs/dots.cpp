// Checks the integer products against plain loops: on this CPU's instructions, and on models of those that
// take bytes.
#include <cstdio>
#include <random>
#include <vector>

#include "translator/runtime/integer_products.h"

namespace {

/// x86's `vpdpbusd` if the operands differ in signedness, else Arm's `sdot` and `udot`.
template <bool MixesSigns>
struct ModelDots {
  static constexpr bool kTakesBytes = true;
  template <class B>
  using Partner = std::conditional_t<std::is_signed_v<B> == MixesSigns, uint8_t, int8_t>;

  template <class B>
  static rt::Dots of_bytes(rt::Dots sums, rt::Dots a, rt::Dots b) {
    for (int lane = 0; lane < rt::kLanes<uint32_t>; ++lane) {
      for (int shift = 0; shift < 32; shift += 8)
        sums[lane] += uint32_t(Partner<B>(a[lane] >> shift) * B(b[lane] >> shift));
    }
    return sums;
  }
};

/// Half of them are at the ends of the type, where an instruction would saturate.
template <class T>
std::vector<T> random_integers(std::mt19937& random, int64_t count) {
  std::vector<T> values(count);
  for (T& value : values)
    value = random() % 2 == 0 ? T(random()) : random() % 2 == 0 ? rt::kLowest<T> : rt::kHighest<T>;
  return values;
}

template <class Left, class Right, class Cpu>
int count_faults() {
  using Product = rt::IntegerProduct<Left, Right, Cpu>;
  std::mt19937 random(1);
  int faults = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const auto rows = int64_t(random() % 20 + 1);
    const auto columns = int64_t(random() % 70 + 1);
    const auto depth = int64_t(random() % 40);
    const int64_t stride = (columns + 31) / 32 * 32;
    const int64_t padded = (depth + 3) / 4 * 4;
    const std::vector<Left> left = random_integers<Left>(random, rows * depth);
    const std::vector<Right> right = random_integers<Right>(random, depth * columns);
    std::vector<Right> panels(stride * (padded + 4 / sizeof(Right)));
    std::vector<int16_t> spare(rows * padded);
    std::vector<uint32_t> sums(rows * stride);
    Product::pack(panels.data(), right.data(), columns, 1, depth, columns);
    Product::multiply(sums.data(), stride, left.data(), depth, 1, panels.data(), rows, columns, depth,
                      spare.data());
    for (int64_t i = 0; i < rows; ++i) {
      for (int64_t j = 0; j < columns; ++j) {
        uint32_t wanted = 0;
        for (int64_t k = 0; k < depth; ++k) wanted += uint32_t(left[i * depth + k] * right[k * columns + j]);
        faults += sums[i * stride + j] != wanted;
      }
    }
  }
  return faults;
}

template <class Cpu>
int count_faults_on_bytes() {
  return count_faults<uint8_t, uint8_t, Cpu>() + count_faults<uint8_t, int8_t, Cpu>() +
         count_faults<int8_t, uint8_t, Cpu>() + count_faults<int8_t, int8_t, Cpu>();
}

}  // namespace

int main() {
  int faults = count_faults_on_bytes<rt::CpuDots>() + count_faults<int16_t, int16_t, rt::CpuDots>() +
               count_faults<int16_t, int8_t, rt::CpuDots>();
#ifdef WITH_MODELS
  faults += count_faults_on_bytes<ModelDots<true>>() + count_faults_on_bytes<ModelDots<false>>();
#endif
  std::printf("%d faults\n", faults);
  return faults == 0 ? 0 : 1;
}
