#include "hdfg/tensor.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "hdfg/diagnostic.h"

namespace hdfg {
namespace {

int64_t checked_size(DType type, const Sizes& shape) {
  if (std::ranges::any_of(shape, [](int64_t size) { return size < 0; })) {
    throw Error({}, "a tensor of {} has a negative size", describe(type, shape));
  }
  if (std::ranges::find(shape, 0) != shape.end()) return 0;
  int64_t count = 1;
  for (const int64_t size : shape) {
    if (__builtin_mul_overflow(count, size, &count) || count > kMaxTensorBytes / info(type).bits * 8) {
      throw Error({}, "a tensor of {} is past the limit of {} GiB", describe(type, shape),
                  kMaxTensorBytes >> 30);
    }
  }
  return count;
}

/// `calloc` leaves untouched pages unmapped, so large zeros cost nothing until they are written.
std::shared_ptr<std::byte> allocate_zeros(size_t bytes) {
  void* memory = std::calloc(std::max<size_t>(bytes, 1), 1);
  if (memory == nullptr) throw std::bad_alloc();
  return {static_cast<std::byte*>(memory), std::free};
}

template <class T>
T load(const std::byte* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

double load_real(const std::byte* from, DType type) {
  if (type == DType::F64) return load<double>(from);
  return type == DType::F32 ? load<float>(from) : from_half_bits(load<uint16_t>(from), type);
}

void store_real(std::byte* to, double value, DType type) {
  const auto store = [to](auto element) { std::memcpy(to, &element, sizeof element); };
  switch (type) {
    case DType::F64: return store(value);
    case DType::F32: return store(static_cast<float>(value));
    default: return store(to_half_bits(value, type));
  }
}

}  // namespace

Tensor::Tensor(DType type, Sizes shape)
    : type_(type),
      shape_(std::move(shape)),
      size_(checked_size(type, shape_)),
      data_(allocate_zeros(static_cast<size_t>(size_) * byte_size(type))) {}

Tensor::Tensor(DType type, Sizes shape, std::shared_ptr<std::byte> elements)
    : type_(type), shape_(std::move(shape)), size_(checked_size(type, shape_)), data_(std::move(elements)) {}

Tensor::Tensor(const Scalar& value) : Tensor(value.type, {}) { set(0, value); }

std::span<const std::byte> Tensor::bytes() const {
  return {data_.get(), static_cast<size_t>(size_) * byte_size(type_)};
}

std::span<std::byte> Tensor::mutable_bytes() {
  const std::span<const std::byte> old = bytes();
  if (data_.use_count() > 1) {
    std::shared_ptr<std::byte> copy = allocate_zeros(old.size());
    std::ranges::copy(old, copy.get());
    data_ = std::move(copy);
  }
  return {data_.get(), old.size()};
}

Scalar Tensor::at(int64_t offset) const {
  ensure(offset >= 0 && offset < size_, "a tensor is read inside its bounds");
  const size_t width = byte_size(type_);
  const std::byte* element = data_.get() + static_cast<size_t>(offset) * width;
  if (is_discrete(type_)) {
    int64_t bits = 0;
    std::memcpy(&bits, element, width);
    return {type_, wrap(bits, type_)};
  }
  const DType part = real_type(type_);
  return {type_, 0, load_real(element, part), is_complex(type_) ? load_real(element + width / 2, part) : 0.0};
}

void Tensor::set(int64_t offset, const Scalar& value) {
  ensure(offset >= 0 && offset < size_, "a tensor is written inside its bounds");
  const size_t width = byte_size(type_);
  std::byte* element = mutable_bytes().data() + static_cast<size_t>(offset) * width;
  const Scalar stored = convert(value, type_);
  if (is_discrete(type_)) {
    std::memcpy(element, &stored.integer, width);
    return;
  }
  store_real(element, stored.real, real_type(type_));
  if (is_complex(type_)) store_real(element + width / 2, stored.imag, real_type(type_));
}

Tensor Tensor::reshaped(Sizes shape) const {
  ensure(checked_size(type_, shape) == size_, "a reshape keeps the number of elements");
  Tensor result = *this;
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::converted(DType type) const {
  if (type == type_) return *this;
  Tensor result(type, shape_);
  for (int64_t offset = 0; offset < size_; ++offset) result.set(offset, at(offset));
  return result;
}

Tensor Tensor::broadcast_to(const Sizes& shape) const {
  if (shape == shape_) return *this;
  ensure(shape.size() >= rank(), "a broadcast drops no axis");
  Tensor result(type_, shape);
  if (result.size_ == 0) return result;
  const bool has_axis = shape.size() == rank();
  ensure(!has_axis || shape_[0] == 1 || shape_[0] == shape[0], "only a size of 1 broadcasts");
  const Sizes rest(shape.begin() + 1, shape.end());
  Tensor part;
  for (int64_t index = 0; index < shape[0]; ++index) {
    if (index == 0 || (has_axis && shape_[0] > 1)) part = (has_axis ? row(index) : *this).broadcast_to(rest);
    result.set_row(index, part);
  }
  return result;
}

Tensor Tensor::row(int64_t index) const {
  ensure(rank() > 0 && index >= 0 && index < shape_[0], "a row is read inside its bounds");
  Tensor part(type_, Sizes(shape_.begin() + 1, shape_.end()));
  const std::span<std::byte> to = part.mutable_bytes();
  std::ranges::copy(bytes().subspan(static_cast<size_t>(index) * to.size(), to.size()), to.begin());
  return part;
}

void Tensor::set_row(int64_t index, const Tensor& row) {
  ensure(
      rank() > 0 && index >= 0 && index < shape_[0] && row.type_ == type_ && row.size_ * shape_[0] == size_,
      "a row is written inside its bounds");
  std::ranges::copy(row.bytes(), mutable_bytes().data() + static_cast<size_t>(index) * row.bytes().size());
}

bool operator==(const Tensor& a, const Tensor& b) {
  return a.type_ == b.type_ && a.shape_ == b.shape_ &&
         (a.data_ == b.data_ || std::memcmp(a.data_.get(), b.data_.get(), a.bytes().size()) == 0);
}

std::string describe(DType type, const Sizes& shape) {
  if (shape.empty()) return std::string(name_of(type));
  return fmt::format("{}[{}]", name_of(type), fmt::join(shape, ", "));
}

}  // namespace hdfg
