#include "hdfg/interpret/column.h"

#include <algorithm>
#include <functional>

#include "hdfg/arithmetic.h"

namespace hdfg::interpret {
namespace {

template <class Rule>
Column integer_column(DType type, const Mask& lanes, Rule rule) {
  Column result = Column::varying(type);
  int64_t* const out = result.mutable_integers();
  if (info(type).bits == 64) {
    lanes.for_each([=](size_t lane) { out[lane] = static_cast<int64_t>(rule(lane)); });
  } else {
    lanes.for_each([=](size_t lane) { out[lane] = wrap(static_cast<int64_t>(rule(lane)), type); });
  }
  return result;
}

template <class Rule>
Column real_column(DType type, const Mask& lanes, Rule rule) {
  Column result = Column::varying(type);
  double* const out = result.mutable_reals();
  if (type == DType::F32) {
    lanes.for_each([=](size_t lane) { out[lane] = static_cast<float>(rule(lane)); });
  } else {
    lanes.for_each([=](size_t lane) { out[lane] = round_to(rule(lane), type); });
  }
  return result;
}

template <class Rule>
Column scalar_column(DType type, const Mask& lanes, Rule rule) {
  Column result = Column::varying(type);
  lanes.for_each([&](size_t lane) { result.set(lane, rule(lane)); });
  return result;
}

Column compute_integers(Op op, DType type, LaneView<int64_t> a, LaneView<int64_t> b, const Mask& lanes) {
  const auto wrapping = [&](auto operation) {
    return integer_column(type, lanes, [=](size_t lane) {
      return operation(static_cast<uint64_t>(a[lane]), static_cast<uint64_t>(b[lane]));
    });
  };
  switch (op) {
    case Op::Add: return wrapping(std::plus());
    case Op::Sub: return wrapping(std::minus());
    case Op::Mul: return wrapping(std::multiplies());
    default:
      return integer_column(result_type(op, type), lanes,
                            [=](size_t lane) { return evaluate_integer(op, type, a[lane], b[lane]); });
  }
}

Column compute_reals(Op op, DType type, LaneView<double> a, LaneView<double> b, const Mask& lanes) {
  const auto inlined = [&](auto operation) {
    return real_column(type, lanes, [=](size_t lane) { return operation(a[lane], b[lane]); });
  };
  const auto general = [=](size_t lane) { return evaluate_real(op, a[lane], b[lane]); };
  switch (op) {
    case Op::Add: return inlined(std::plus());
    case Op::Sub: return inlined(std::minus());
    case Op::Mul: return inlined(std::multiplies());
    case Op::Div: return inlined(std::divides());
    default:
      return result_type(op, type) == DType::Bool ? integer_column(DType::Bool, lanes, general)
                                                  : real_column(type, lanes, general);
  }
}

/// Calls `visitor` with a value of the C++ type that stores `type`, and says whether there is one.
template <class Visitor>
bool with_native_type(DType type, Visitor visitor) {
  switch (type) {
    case DType::Bool:
    case DType::U8: visitor(uint8_t{}); return true;
    case DType::I8: visitor(int8_t{}); return true;
    case DType::I16: visitor(int16_t{}); return true;
    case DType::U16: visitor(uint16_t{}); return true;
    case DType::I32: visitor(int32_t{}); return true;
    case DType::U32: visitor(uint32_t{}); return true;
    case DType::I64:
    case DType::U64: visitor(int64_t{}); return true;
    case DType::F32: visitor(float{}); return true;
    case DType::F64: visitor(double{}); return true;
    default: return false;
  }
}

}  // namespace

Mask Mask::all(size_t width) {
  Mask mask;
  mask.width_ = width;
  std::fill_n(mask.words_.begin(), width / kWordBits, ~uint64_t{0});
  if (width % kWordBits != 0) mask.words_[width / kWordBits] = (uint64_t{1} << (width % kWordBits)) - 1;
  return mask;
}

size_t Mask::count() const {
  size_t count = 0;
  for (const uint64_t word : words_) count += static_cast<size_t>(std::popcount(word));
  return count;
}

bool Mask::is_empty() const {
  return std::ranges::all_of(words_, [](uint64_t word) { return word == 0; });
}

Mask operator|(Mask a, const Mask& b) {
  for (size_t n = 0; n < a.words_.size(); ++n) a.words_[n] |= b.words_[n];
  return a;
}

Mask operator&(Mask a, const Mask& b) {
  for (size_t n = 0; n < a.words_.size(); ++n) a.words_[n] &= b.words_[n];
  return a;
}

Mask operator-(Mask a, const Mask& b) {
  for (size_t n = 0; n < a.words_.size(); ++n) a.words_[n] &= ~b.words_[n];
  return a;
}

Column Column::varying(DType type) {
  Column column(Scalar{type});
  if (is_discrete(type)) {
    column.integers_ = std::make_shared_for_overwrite<std::array<int64_t, kLanes>>();
  } else {
    column.reals_ = std::make_shared_for_overwrite<std::array<double, kLanes>>();
    if (is_complex(type)) column.imags_ = std::make_shared_for_overwrite<std::array<double, kLanes>>();
  }
  return column;
}

Scalar Column::at(size_t lane) const {
  if (integers_) return {type(), (*integers_)[lane]};
  if (reals_) return {type(), 0, (*reals_)[lane], imags_ ? (*imags_)[lane] : 0.0};
  return uniform_;
}

void Column::set(size_t lane, const Scalar& value) {
  if (integers_) (*integers_)[lane] = value.integer;
  if (reals_) (*reals_)[lane] = value.real;
  if (imags_) (*imags_)[lane] = value.imag;
}

Column compute(Op op, const Column& a, const Column& b, const Mask& lanes) {
  const auto at = [&](size_t lane) {
    const std::array<Scalar, 2> operands = {a.at(lane), b.at(lane)};
    return evaluate(op, std::span(operands).first(static_cast<size_t>(info(op).arity)));
  };
  if (a.is_uniform() && b.is_uniform()) return Column(at(0));
  const DType type = a.type();
  if (is_discrete(type)) return compute_integers(op, type, a.integers(), b.integers(), lanes);
  if (is_float(type) && op != Op::Complex) return compute_reals(op, type, a.reals(), b.reals(), lanes);
  return scalar_column(result_type(op, type), lanes, at);
}

Column convert(const Column& column, DType type, const Mask& lanes) {
  if (column.is_uniform()) return Column(convert(column.at(0), type));
  if (is_discrete(column.type()) && is_discrete(type)) {
    return integer_column(type, lanes, [from = column.integers()](size_t lane) { return from[lane]; });
  }
  if (is_float(column.type()) && is_float(type)) {
    return real_column(type, lanes, [from = column.reals()](size_t lane) { return from[lane]; });
  }
  return scalar_column(type, lanes, [&](size_t lane) { return convert(column.at(lane), type); });
}

Column add_multiple(const Column& a, int64_t factor, const Column& b, const Mask& lanes) {
  const auto at = [left = a.integers(), right = b.integers(), factor](size_t lane) {
    return static_cast<int64_t>(static_cast<uint64_t>(left[lane]) +
                                static_cast<uint64_t>(factor) * static_cast<uint64_t>(right[lane]));
  };
  if (a.is_uniform() && b.is_uniform()) return Column(Scalar{DType::I64, at(0)});
  return integer_column(DType::I64, lanes, at);
}

void copy_lanes(const Column& from, const Mask& lanes, Column& to) {
  if (is_discrete(to.type())) {
    lanes.for_each(
        [in = from.integers(), out = to.mutable_integers()](size_t lane) { out[lane] = in[lane]; });
  } else if (is_float(to.type())) {
    lanes.for_each([in = from.reals(), out = to.mutable_reals()](size_t lane) { out[lane] = in[lane]; });
  } else {
    lanes.for_each([&](size_t lane) { to.set(lane, from.at(lane)); });
  }
}

Column gather(const Tensor& tensor, int64_t start, const Column& offsets, const Mask& lanes) {
  const LaneView<int64_t> at = offsets.integers();
  if (offsets.is_uniform()) return Column(tensor.at(start + at[0]));
  Column result = Column::varying(tensor.type());
  const bool is_native = with_native_type(tensor.type(), [&]<class T>(T) {
    const T* const elements = reinterpret_cast<const T*>(tensor.bytes().data()) + start;
    if constexpr (std::is_integral_v<T>) {
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): `i8` is a number.
      lanes.for_each([=, out = result.mutable_integers()](size_t lane) { out[lane] = elements[at[lane]]; });
    } else {
      lanes.for_each([=, out = result.mutable_reals()](size_t lane) { out[lane] = elements[at[lane]]; });
    }
  });
  if (!is_native) lanes.for_each([&](size_t lane) { result.set(lane, tensor.at(start + at[lane])); });
  return result;
}

void scatter(const Column& values, const Column& offsets, const Mask& lanes, Tensor& tensor) {
  const LaneView<int64_t> at = offsets.integers();
  const bool is_native = with_native_type(tensor.type(), [&]<class T>(T) {
    T* const elements = reinterpret_cast<T*>(tensor.mutable_bytes().data());
    const auto store = [&](auto from) {
      lanes.for_each([=](size_t lane) { elements[at[lane]] = static_cast<T>(from[lane]); });
    };
    if constexpr (std::is_integral_v<T>) {
      store(values.integers());
    } else {
      store(values.reals());
    }
  });
  if (!is_native) lanes.for_each([&](size_t lane) { tensor.set(at[lane], values.at(lane)); });
}

}  // namespace hdfg::interpret
