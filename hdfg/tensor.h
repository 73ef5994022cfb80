// Dense, row-major tensors of known size.
#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hdfg/scalar.h"

namespace hdfg {

using Sizes = std::vector<int64_t>;

/// No tensor in memory may be larger.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 36;

/// Copies share their elements until one of them is written.
class Tensor {
 public:
  /// Zeros. Throws Error for a negative size, or past kMaxTensorBytes.
  Tensor(DType type, Sizes shape);
  /// Takes over elements that something else allocated or mapped, in the form that `bytes` describes.
  Tensor(DType type, Sizes shape, std::shared_ptr<std::byte> elements);
  explicit Tensor(const Scalar& value);
  Tensor() : Tensor(DType::F32, {0}) {}

  [[nodiscard]] DType type() const { return type_; }
  [[nodiscard]] const Sizes& shape() const { return shape_; }
  [[nodiscard]] size_t rank() const { return shape_.size(); }
  [[nodiscard]] int64_t size() const { return size_; }

  /// Little-endian elements, aligned for their type; a `bool` is a byte that holds 0 or 1.
  [[nodiscard]] std::span<const std::byte> bytes() const;
  /// Copies the elements first if another tensor shares them.
  [[nodiscard]] std::span<std::byte> mutable_bytes();

  /// By row-major offset. `set` converts as a cast does.
  [[nodiscard]] Scalar at(int64_t offset) const;
  void set(int64_t offset, const Scalar& value);

  /// The same elements under another shape of equal size.
  [[nodiscard]] Tensor reshaped(Sizes shape) const;
  /// Each element cast to `type`.
  [[nodiscard]] Tensor converted(DType type) const;
  /// Repeated as NumPy broadcasts. The shapes must allow it.
  [[nodiscard]] Tensor broadcast_to(const Sizes& shape) const;
  /// A copy of `tensor[index]`, and the reverse.
  [[nodiscard]] Tensor row(int64_t index) const;
  void set_row(int64_t index, const Tensor& row);

  /// The same type, shape and bytes.
  friend bool operator==(const Tensor& a, const Tensor& b);

 private:
  DType type_;
  Sizes shape_;
  int64_t size_;
  std::shared_ptr<std::byte> data_;
};

using NamedTensors = std::map<std::string, Tensor>;

/// `f32[2, 3]`, or `f32` for a scalar.
[[nodiscard]] std::string describe(DType type, const Sizes& shape);
[[nodiscard]] inline std::string describe(const Tensor& tensor) {
  return describe(tensor.type(), tensor.shape());
}

}  // namespace hdfg
