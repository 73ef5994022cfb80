// Real numbers in fixed point.
#pragma once

#include <functional>

#include "translator/target/options.h"
#include "translator/verilog/gates.h"

namespace hdfg::verilog {

/// `net / 2 ** fraction`
struct Real {
  Net net = kNone;
  int fraction = 0;
};

/// Arithmetic is exact, and a result is as wide as it must be until it is `settled`.
class Reals {
 public:
  Reals(Gates& gates, FixedFormat format) : gates_(gates), format_(format) {}

  [[nodiscard]] Interval range() const { return Interval::of_bits(format_.bits, true); }
  Real number(double value, int fraction);
  Real number(double value) { return number(value, format_.fraction); }
  /// To the nearest, and a half upward.
  Real rounded(Real a, int fraction);
  /// Rounded and saturated to the format.
  Real settled(Real a);

  Real add(Real a, Real b);
  Real sub(Real a, Real b);
  Real mul(Real a, Real b) { return {gates_.mul(a.net, b.net), a.fraction + b.fraction}; }
  Real negated(Real a) { return {gates_.negated(a.net), a.fraction}; }
  Real choice(Net condition, Real then, Real otherwise);
  /// Any operation on floats but Add, Sub, Neg and Cast, on settled operands; those of a root or a quotient
  /// may be wider. A `bool` has no fraction.
  Real apply(Op op, Real a, Real b);

  // In functions.cpp.
  Real sigmoid(Real a);

 private:
  Real limit(bool is_highest) {
    return {gates_.constant(is_highest ? range().high : range().low), format_.fraction};
  }
  Real size_of(Real a) { return {magnitude(gates_, a.net), a.fraction}; }
  Real to_whole(Op op, Real a);

  // In functions.cpp.
  /// `a * 2 ** exponent`, where `a` is from 1 to below 2 ** step, and `step` divides the exponent.
  struct Normal {
    Net above_zero;  ///< `a`, with `kMantissa` bits of fraction.
    Net exponent;
  };
  Normal normal_form(Real positive, int step);
  Real scaled(Real a, Net exponent);
  Real approximate(const std::string& name, const std::function<double(double)>& function, Net position,
                   int bits, double unit, int fraction);
  [[nodiscard]] int precision() const;
  Real saturating_odd(Op op, Real a);
  Real power_of_two(Real a);
  Real log2(Real a);
  Real root(Real a, bool is_inverse);
  Real quotient(Real a, Real b);
  Real sine(Real a, double turns);
  Real angle(Real y, Real x);
  Real function(Op op, Real a, Real b);

  Gates& gates_;
  FixedFormat format_;
  /// The coefficients of each function's pieces, the constant ones first.
  std::map<std::string, std::array<std::vector<Wide>, 3>> pieces_;
};

}  // namespace hdfg::verilog
