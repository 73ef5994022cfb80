// The part of Reals for nonlinear functions. Each reduces its argument to a short range, and there is a table
// or a piecewise quadratic.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "hdfg/arithmetic.h"
#include "translator/verilog/reals.h"

namespace hdfg::verilog {
namespace {

constexpr int kMostPrecision = 24;
constexpr int kMantissa = 26;
constexpr int kGuardBits = 3;
/// Of the constants that scale an argument, which may be large.
constexpr int kScaleFraction = 48;
constexpr int kMostDirectBits = 6;
constexpr int kMostPieceBits = 10;

using Quadratic = std::array<double, 3>;

/// Through the Chebyshev points of [0, 1].
Quadratic fitted(const std::function<double(double)>& function) {
  const double reach = std::sqrt(3.0) / 4;
  const double middle = function(0.5);
  const double slope = (function(0.5 + reach) - function(0.5 - reach)) / (2 * reach);
  const double bend = (function(0.5 + reach) + function(0.5 - reach) - 2 * middle) / (2 * reach * reach);
  return {middle - slope / 2 + bend / 4, slope - bend, bend};
}

/// The fewest equal pieces of [0, length) that are within `tolerance`, or else as many as are allowed.
std::vector<Quadratic> pieces_for(const std::function<double(double)>& function, double length,
                                  double tolerance, int most_bits) {
  for (int bits = 1;; ++bits) {
    std::vector<Quadratic> pieces;
    double worst = 0;
    for (int piece = 0; piece < 1 << bits; ++piece) {
      const auto within = [&](double t) { return function(std::ldexp(length * (piece + t), -bits)); };
      const Quadratic& c = pieces.emplace_back(fitted(within));
      for (const double t : {0.0, 0.25, 0.75, 1.0})
        worst = std::max(worst, std::abs(c[0] + t * (c[1] + t * c[2]) - within(t)));
    }
    if (worst <= tolerance || bits == most_bits) return pieces;
  }
}

}  // namespace

int Reals::precision() const { return std::min(format_.bits + 1, kMostPrecision); }

/// `position` has that many bits, and each step of it is `unit`. The result is within 2 ** -fraction.
Real Reals::approximate(const std::string& name, const std::function<double(double)>& function, Net position,
                        int bits, double unit, int fraction) {
  const int wide = fraction + kGuardBits;
  const auto whole = [&](double value) { return static_cast<Wide>(std::llround(std::ldexp(value, wide))); };
  std::array<std::vector<Wide>, 3>& tables = pieces_[fmt::format("{} {} {} {}", name, bits, unit, fraction)];
  if (bits <= kMostDirectBits) {
    while (std::ssize(tables[0]) < 1 << bits)
      tables[0].push_back(whole(function(unit * static_cast<double>(tables[0].size()))));
    return {gates_.table(position, tables[0]), wide};
  }
  if (tables[0].empty()) {
    for (const Quadratic& piece : pieces_for(function, std::ldexp(unit, bits), std::ldexp(0.5, -fraction),
                                             std::min(bits - 1, kMostPieceBits))) {
      for (size_t power = 0; power < tables.size(); ++power) tables[power].push_back(whole(piece[power]));
    }
  }
  const int rest = bits - Interval{0, std::ssize(tables[0]) - 1}.bits();
  const int kept = std::min(rest, wide + 2);
  const Net piece = gates_.shifted(position, -rest);
  const Net within = gates_.bits(position, rest - kept, kept);
  Net value = gates_.table(piece, tables[2]);
  for (const size_t power : {1, 0}) {
    const Net product = gates_.shifted(gates_.mul(value, within), -kept);
    value = gates_.add(gates_.table(piece, tables[power]), product);
  }
  return {value, wide};
}

Reals::Normal Reals::normal_form(Real positive, int step) {
  const int width = gates_.range(positive.net).bits();
  const Net highest = highest_bit(gates_, positive.net);
  const Net exponent = gates_.shifted(
      gates_.shifted(gates_.sub(highest, gates_.constant(positive.fraction)), 1 - step), step - 1);
  // It is raised by one more than needed, so that the count is never negative.
  const Net count = gates_.add(exponent, gates_.constant(positive.fraction + 1));
  const Net raised = gates_.shifted(positive.net, kMantissa + 1);
  return {gates_.bits(gates_.down_by(raised, gates_.resized(count, {0, width})), 0, kMantissa + step),
          exponent};
}

Real Reals::scaled(Real a, Net exponent) {
  const Interval range = gates_.range(exponent);
  const auto highest = static_cast<int>(range.high);
  const int fraction = std::max(a.fraction - highest, format_.fraction + 1);
  const Net raised = gates_.shifted(a.net, fraction - (a.fraction - highest));
  return {gates_.down_by(raised, gates_.sub(gates_.constant(highest), exponent)), fraction};
}

/// Tanh or Erf.
Real Reals::saturating_odd(Op op, Real a) {
  const auto function = [op](double x) { return evaluate_real(op, x, 0); };
  const int fraction = std::min(format_.fraction + 1, kMostPrecision);
  int reach = 1;
  while (1 - function(std::ldexp(1, reach)) > std::ldexp(0.25, -fraction)) ++reach;
  const int bits = reach + a.fraction;
  const Net size = gates_.saturated(magnitude(gates_, a.net), Interval::of_bits(bits, false));
  const Real value =
      approximate(std::string(info(op).name), function, size, bits, std::ldexp(1, -a.fraction), fraction);
  const Real opposite = negated(value);
  return choice(gates_.is_negative(a.net), opposite, value);
}

Real Reals::sigmoid(Real a) {
  const Real doubled = add(saturating_odd(Op::Tanh, {a.net, a.fraction + 1}), number(1, 0));
  return {doubled.net, doubled.fraction + 1};
}

Real Reals::power_of_two(Real a) {
  a = {gates_.shifted(a.net, kMantissa - a.fraction), kMantissa};
  const Real mantissa = approximate(
      "exp2", [](double x) { return std::exp2(x); }, gates_.bits(a.net, 0, kMantissa), kMantissa,
      std::ldexp(1, -kMantissa), precision());
  return scaled(mantissa, gates_.saturated(gates_.shifted(a.net, -kMantissa),
                                           {-format_.fraction - 3, format_.bits - format_.fraction + 1}));
}

Real Reals::log2(Real a) {
  const Normal normal = normal_form(size_of(a), 1);
  const Real rest = approximate(
      "log2", [](double x) { return std::log2(1 + x); }, gates_.bits(normal.above_zero, 0, kMantissa),
      kMantissa, std::ldexp(1, -kMantissa), precision());
  return add({normal.exponent}, rest);
}

Real Reals::root(Real a, bool is_inverse) {
  const Normal normal = normal_form(size_of(a), 2);
  const auto function = [is_inverse](double x) { return std::pow(1 + x, is_inverse ? -0.5 : 0.5); };
  const Net above_one = gates_.bits(
      gates_.sub(normal.above_zero, gates_.constant(scalars::power_of_two(kMantissa))), 0, kMantissa + 2);
  const Real mantissa = approximate(is_inverse ? "rsqrt" : "sqrt", function, above_one, kMantissa + 2,
                                    std::ldexp(1, -kMantissa), precision());
  const Net half = gates_.shifted(normal.exponent, -1);
  const Real value = scaled(mantissa, is_inverse ? gates_.negated(half) : half);
  const Real otherwise = is_inverse ? limit(true) : number(0);
  return choice(gates_.less(gates_.constant(0), a.net), value, otherwise);
}

Real Reals::quotient(Real a, Real b) {
  // What `scaled` would shift in must fit the widest wire.
  constexpr int kRoom = 96;
  for (Real* operand : {&b, &a}) {
    if (gates_.range(a.net).bits() + b.fraction - a.fraction + format_.fraction - precision() > kRoom)
      *operand = settled(*operand);
  }
  const Normal normal = normal_form(size_of(b), 1);
  const Real inverse = approximate(
      "inverse", [](double x) { return 1 / (1 + x); }, gates_.bits(normal.above_zero, 0, kMantissa),
      kMantissa, std::ldexp(1, -kMantissa), precision());
  const Real opposite = negated(inverse);
  const Real product = mul(a, choice(gates_.is_negative(b.net), opposite, inverse));
  const Real value = settled(scaled(product, gates_.negated(normal.exponent)));
  const Real sign{ordering_operation(gates_, Op::Sign, a.net, a.net)};
  const Real by_zero = mul(sign, limit(true));
  return choice(gates_.equal(b.net, gates_.constant(0)), by_zero, value);
}

Real Reals::sine(Real a, double turns) {
  const Real scaled_angle = mul(a, number(std::numbers::inv_pi / 2, kScaleFraction));
  const Real phase = add(scaled_angle, number(turns, 2));
  const int bits = kMantissa + 2;
  const auto function = [](double x) { return std::sin(2 * std::numbers::pi * x); };
  return approximate("sin", function, gates_.bits(phase.net, phase.fraction - bits, bits), bits,
                     std::ldexp(1, -bits), std::min(format_.fraction + 1, kMostPrecision));
}

/// Both have one fraction.
Real Reals::angle(Real y, Real x) {
  const int fraction = std::min(format_.fraction + 2, kMostPrecision);
  const Real across = size_of(x);
  const Real up = size_of(y);
  const Net is_steep = gates_.less(across.net, up.net);
  const Real smaller = choice(is_steep, across, up);
  const Real larger = choice(is_steep, up, across);
  Reals finer(gates_, {fraction + 2, fraction});
  const Net ratio = gates_.saturated(finer.quotient(smaller, larger).net, Interval::of_bits(fraction, false));
  Real value = approximate(
      "atan", [](double t) { return std::atan(t); }, ratio, fraction, std::ldexp(1, -fraction), fraction);
  const auto mirror = [&](Net condition, double around) {
    const Real mirrored = sub(number(around, value.fraction), value);
    value = choice(condition, mirrored, value);
  };
  mirror(is_steep, std::numbers::pi / 2);
  mirror(gates_.is_negative(x.net), std::numbers::pi);
  mirror(gates_.is_negative(y.net), 0);
  return value;
}

Real Reals::function(Op op, Real a, Real b) {
  const Real one = number(1, 0);
  const auto exp = [&](Real x) { return power_of_two(mul(x, number(std::numbers::log2e, kScaleFraction))); };
  const auto logarithm = [&](Real x, double factor) {
    const Real in_twos = log2(x);
    const Real value = settled(mul(in_twos, number(factor, kMantissa)));
    const Real lowest = limit(false);
    return choice(gates_.less(gates_.constant(0), x.net), value, lowest);
  };
  switch (op) {
    case Op::Div: return quotient(a, b);
    case Op::Sqrt:
    case Op::Rsqrt: return root(a, op == Op::Rsqrt);
    case Op::Tanh:
    case Op::Erf: return saturating_odd(op, a);
    case Op::Exp: return exp(a);
    case Op::Expm1: return sub(exp(a), one);
    case Op::Log2: return logarithm(a, 1);
    case Op::Log: return logarithm(a, std::numbers::ln2);
    case Op::Log1p: return logarithm(add(a, one), std::numbers::ln2);
    case Op::Sin: return sine(a, 0);
    case Op::Cos: return sine(a, 0.25);
    case Op::Tan: {
      const Real above = sine(a, 0);
      return quotient(above, sine(a, 0.25));
    }
    case Op::Sinh:
    case Op::Cosh: {
      const Real rising = exp(a);
      const Real falling = exp(negated(a));
      const Real doubled = op == Op::Sinh ? sub(rising, falling) : add(rising, falling);
      return {doubled.net, doubled.fraction + 1};
    }
    case Op::Atan2: return angle(a, b);
    case Op::Atan: return angle(a, number(1));
    case Op::Asin:
    case Op::Acos: {
      a.net =
          gates_.saturated(a.net, {-scalars::power_of_two(a.fraction), scalars::power_of_two(a.fraction)});
      const Real square = sub(one, mul(a, a));
      const Real other =
          rounded(root(rounded(square, std::min(square.fraction, 2 * kMostPrecision)), false), a.fraction);
      return op == Op::Asin ? angle(a, other) : angle(other, a);
    }
    default: break;
  }
  ensure(op == Op::Pow, "an operation that floats have");
  const Real size = power_of_two(mul(log2(a), b));
  const Real opposite = negated(size);
  const Net is_odd = gates_.bits(b.net, b.fraction, 1);
  const Real value = choice(gates_.logic(Op::BitAnd, gates_.is_negative(a.net), is_odd), opposite, size);
  const Net zero = gates_.constant(0);
  const Real highest = limit(true);
  const Real is_unit{gates_.equal(b.net, zero)};
  const Real of_zero = choice(gates_.is_negative(b.net), highest, is_unit);
  return choice(gates_.equal(a.net, zero), of_zero, value);
}

}  // namespace hdfg::verilog
