// The values of one expression at a chunk of points, which are called its lanes.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>

#include "hdfg/op.h"
#include "hdfg/scalar.h"
#include "hdfg/tensor.h"

namespace hdfg::interpret {

inline constexpr size_t kLanes = 1024;

/// Some of the first `width` lanes: those at which a lazy form needs an operand.
class Mask {
 public:
  Mask() = default;
  static Mask all(size_t width);

  [[nodiscard]] size_t width() const { return width_; }
  [[nodiscard]] size_t count() const;
  [[nodiscard]] bool is_empty() const;
  [[nodiscard]] bool covers(const Mask& other) const { return (other - *this).is_empty(); }

  /// These keep the width of `a`.
  friend Mask operator|(Mask a, const Mask& b);
  friend Mask operator&(Mask a, const Mask& b);
  friend Mask operator-(Mask a, const Mask& b);

  template <class Visitor>
  void for_each(Visitor visitor) const {
    for (size_t first = 0; first < width_; first += kWordBits) {
      uint64_t word = words_[first / kWordBits];
      if (word == ~uint64_t{0}) {
        for (size_t lane = first; lane < first + kWordBits; ++lane) visitor(lane);
        continue;
      }
      for (; word != 0; word &= word - 1) visitor(first + static_cast<size_t>(std::countr_zero(word)));
    }
  }

  template <class Predicate>
  [[nodiscard]] Mask where(Predicate holds) const {
    Mask result;
    result.width_ = width_;
    for_each([&](size_t lane) {
      result.words_[lane / kWordBits] |= static_cast<uint64_t>(holds(lane)) << (lane % kWordBits);
    });
    return result;
  }

 private:
  static constexpr size_t kWordBits = 64;
  std::array<uint64_t, kLanes / kWordBits> words_ = {};
  size_t width_ = 0;
};

/// Reads a column by lane, whether it is uniform or not.
template <class T>
struct LaneView {
  const T* data;
  size_t step;
  T operator[](size_t lane) const { return data[lane * step]; }
};

/// A value for each lane, held as in Scalar, or one value for all of them. Copies share their lanes.
/// Only the lanes of the mask under which it was computed may be read.
class Column {
 public:
  explicit Column(const Scalar& uniform = {}) : uniform_(uniform) {}
  /// Lanes that are yet to be written.
  static Column varying(DType type);

  [[nodiscard]] DType type() const { return uniform_.type; }
  [[nodiscard]] bool is_uniform() const { return !integers_ && !reals_; }
  [[nodiscard]] bool shares_lanes_with(const Column& other) const {
    return integers_ == other.integers_ && reals_ == other.reals_;
  }

  [[nodiscard]] Scalar at(size_t lane) const;
  void set(size_t lane, const Scalar& value);

  [[nodiscard]] LaneView<int64_t> integers() const {
    return integers_ ? LaneView<int64_t>{integers_->data(), 1} : LaneView<int64_t>{&uniform_.integer, 0};
  }
  [[nodiscard]] LaneView<double> reals() const {
    return reals_ ? LaneView<double>{reals_->data(), 1} : LaneView<double>{&uniform_.real, 0};
  }
  [[nodiscard]] int64_t* mutable_integers() { return integers_->data(); }
  [[nodiscard]] double* mutable_reals() { return reals_->data(); }

 private:
  Scalar uniform_;
  std::shared_ptr<std::array<int64_t, kLanes>> integers_;
  std::shared_ptr<std::array<double, kLanes>> reals_;
  std::shared_ptr<std::array<double, kLanes>> imags_;
};

/// `op` at each lane, by the rules of hdfg/arithmetic.h. A unary one ignores `b`.
[[nodiscard]] Column compute(Op op, const Column& a, const Column& b, const Mask& lanes);
[[nodiscard]] Column convert(const Column& column, DType type, const Mask& lanes);
/// `a + factor * b` in `i64`.
[[nodiscard]] Column add_multiple(const Column& a, int64_t factor, const Column& b, const Mask& lanes);
/// Sets these lanes of `to`, which varies.
void copy_lanes(const Column& from, const Mask& lanes, Column& to);

/// The elements at `start + offsets`, which the caller has checked.
[[nodiscard]] Column gather(const Tensor& tensor, int64_t start, const Column& offsets, const Mask& lanes);
/// Stores `values`, of the tensor's type, in the order of the lanes.
void scatter(const Column& values, const Column& offsets, const Mask& lanes, Tensor& tensor);

}  // namespace hdfg::interpret
