// Checks the run-time headers' vectors against their scalars and libm, at the width that it is compiled for.
// Prints what differs, and fails if anything does.
#include <math.h>
#include <stdio.h>

#include <limits>
#include <vector>

#include "translator/runtime/lanes.h"
#include "translator/runtime/multiply.h"
#include "translator/runtime/vector_math.h"

namespace {

struct Report {
  int faults = 0;

  void expect(bool holds, const char* what, double a, double b = 0) {
    if (!holds && ++faults < 20) printf("%s is wrong at %a, %a\n", what, a, b);
  }
};

uint64_t next_bits(uint64_t& state) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return state ^ state >> 32;
}

/// The edges of the type, small numbers, and arbitrary bits. Their count leaves a partial vector.
template <class T>
std::vector<T> samples(uint64_t seed, size_t count) {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values = {T(0), T(1), T(-1), T(2), Limits::max(), Limits::lowest(), Limits::min()};
  if constexpr (std::is_floating_point_v<T>) {
    values.insert(values.end(), {T(-0.0), T(0.5), T(-0.5), T(2.5), Limits::infinity(), -Limits::infinity(),
                                 Limits::quiet_NaN(), Limits::denorm_min(), T(0x1p31), T(0x1p63)});
  }
  while (values.size() < count) {
    const uint64_t bits = next_bits(seed);
    const double unit = double(bits >> 11) * 0x1p-52 - 1;
    const double spreads[] = {2, 7, 110, 760};
    if (values.size() % 5 == 4) {
      values.push_back(rt::bits_as<T>(rt::SignedOf<sizeof(T)>(bits)));
    } else if constexpr (std::is_floating_point_v<T>) {
      values.push_back(T(unit * spreads[values.size() % 5]));
    } else {
      values.push_back(T(int(unit * 70)));
    }
  }
  return values;
}

template <class T>
bool is_same(T a, T b) {
  return (a != a && b != b) || __builtin_memcmp(&a, &b, sizeof a) == 0;
}

/// `apply` takes two scalars or two vectors. It runs on each pair of samples.
template <class T, class Apply>
void check_lanes(Report& report, const char* what, Apply apply) {
  const std::vector<T> values = samples<T>(1, 101);
  using Result = decltype(apply(T(), T()));
  using Widest = std::conditional_t<(sizeof(Result) > sizeof(T)), Result, T>;
  Result results[101];
  for (const T b : values) {
    rt::for_lanes<Widest>(0, 101, [&](int64_t i, auto lanes) {
      lanes.store(&results[i], apply(lanes.load(&values[i]), lanes.splat(b)));
    });
    for (size_t i = 0; i < values.size(); ++i)
      report.expect(is_same(results[i], apply(values[i], b)), what, double(values[i]), double(b));
  }
}

#define CHECK_LANES(T, expression) \
  check_lanes<T>(report, #T " " #expression, [](auto a, [[maybe_unused]] auto b) { return expression; })

/// The language's cast, on a scalar or on a vector.
template <class To, class From>
auto cast(From a) {
  if constexpr (std::is_class_v<From>) {
    return rt::convert<To>(a);
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return rt::saturate<To>(a);
  } else {
    return To(a);
  }
}

template <class T>
void check_integers(Report& report) {
  CHECK_LANES(T, rt::add(rt::mul(a, b), rt::neg(a)));
  CHECK_LANES(T, rt::shift_left(a, b));
  CHECK_LANES(T, rt::shift_right(a, b));
  CHECK_LANES(T, rt::bit_xor(rt::min(a, b), rt::add(rt::max(a, b), rt::sign(a))));
  CHECK_LANES(T, rt::abs(a));
  CHECK_LANES(T, a < b || !(a != T(2)));
  CHECK_LANES(T, cast<float>(a));
}

template <class T>
void check_floats(Report& report) {
  CHECK_LANES(T, rt::min(a, b));
  CHECK_LANES(T, rt::max(a, b));
  CHECK_LANES(T, rt::max(a, decltype(a)(0)));
  CHECK_LANES(T, rt::min(a, decltype(a)(0)));
  CHECK_LANES(T, rt::min(rt::max(a, decltype(a)(-0.0)), decltype(a)(6)));
  CHECK_LANES(T, rt::sign(a));
  CHECK_LANES(T, rt::floor(a));
  CHECK_LANES(T, rt::ceil(a));
  CHECK_LANES(T, rt::round(a));
  CHECK_LANES(T, rt::sqrt(a));
  CHECK_LANES(T, rt::isinf(a) || rt::isnan(b));
  CHECK_LANES(T, cast<uint8_t>(a));
  CHECK_LANES(T, cast<int32_t>(a));
  CHECK_LANES(T, cast<int64_t>(a));
  CHECK_LANES(T, cast<uint64_t>(a));
}

template <class T, class Apply>
void check_function(Report& report, const char* what, long double (*exact)(long double), Apply apply) {
  constexpr double kMostUlps = 4;
  std::vector<T> values = samples<T>(2, 100003);
  // Whole vectors of ordinary numbers take a shorter path.
  for (int step = -20000; step < 20000; ++step) values.push_back(T(step) / 225);
  std::vector<T> results(values.size());
  std::vector<T> shifted(values.size());
  rt::for_lanes<T>(0, int64_t(values.size()),
                   [&](int64_t i, auto lanes) { lanes.store(&results[i], apply(lanes.load(&values[i]))); });
  // Other neighbours change no result.
  rt::for_lanes<T, 2>(1, int64_t(values.size()), [&](int64_t i, auto lanes) {
    lanes.store(&shifted[i], apply(lanes.load(&values[i])));
  });
  double worst = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    report.expect(i == 0 || is_same(results[i], shifted[i]), what, values[i], shifted[i]);
    const long double wanted = exact(values[i]);
    const T size = rt::abs(T(wanted));
    if (values[i] == 0 || !isfinite(size) || !isfinite(values[i])) {
      report.expect(is_same(results[i], T(wanted)), what, values[i], results[i]);
      continue;
    }
    const auto ulps = double(fabsl(results[i] - wanted) / (nextafter(size, T(INFINITY)) - size));
    report.expect(ulps <= kMostUlps, what, values[i], results[i]);
    worst = fmax(worst, ulps);
  }
  printf("%s of %zu bytes: %.2f ulp\n", what, sizeof(T), worst);
}

template <class T>
void check_functions(Report& report) {
  check_function<T>(report, "exp", expl, [](auto a) { return rt::exp(a); });
  check_function<T>(report, "log", logl, [](auto a) { return rt::log(a); });
  check_function<T>(report, "tanh", tanhl, [](auto a) { return rt::tanh(a); });
  check_function<T>(report, "erf", erfl, [](auto a) { return rt::erf(a); });
}

/// Every length up to several passes, with a wider type's lanes too. What follows the range must not count.
void check_reductions(Report& report) {
  std::vector<float> values(200);
  for (size_t i = 0; i < values.size(); ++i) values[i] = -float(i * 37 % 101) - 1;
  float sum = 0;
  float greatest = -rt::kInfinity;
  for (int64_t count = 0; count < 150; ++count) {
    const auto term = [&](int64_t i, auto lanes) { return lanes.load(&values[i]); };
    report.expect(rt::sum_lanes<float, 4>(0, count, 0.0F, term) == sum, "sum", double(count));
    report.expect(rt::max_lanes<double, 2>(0, count, -rt::kInfinity, term) == greatest, "max", double(count));
    sum += values[count];
    greatest = rt::max(greatest, values[count]);
    const float kept = values[count];
    values[count] = rt::kNan;
    report.expect(rt::isnan(rt::min_lanes<float, 4>(0, 150, rt::kInfinity, term)), "min with NaN",
                  double(count));
    values[count] = kept;
  }
}

/// Small whole numbers, so that any order of the sum is exact. The right operand is read transposed.
template <class T>
void check_product(Report& report, int64_t rows, int64_t columns, int64_t depth) {
  std::vector<T> left(rows * depth);
  std::vector<T> right(columns * depth);
  for (size_t i = 0; i < left.size(); ++i) left[i] = T(i * 7 % 11) - 5;
  for (size_t i = 0; i < right.size(); ++i) right[i] = T(i * 5 % 13) - 6;
  const rt::Matrix<T> transposed{right.data(), 1, depth};
  std::vector<T> panels(depth * (columns + 128 / sizeof(T)));
  rt::pack(panels.data(), transposed, depth, 0, columns);
  int64_t finished = 0;
  const auto finish = [&](int64_t top, int64_t bottom, int64_t first, int64_t last, const T* sums) {
    for (int64_t i = top; i < bottom; ++i) {
      for (int64_t j = first; j < last; ++j, ++finished) {
        T sum = 0;
        for (int64_t k = 0; k < depth; ++k) sum += left[i * depth + k] * right[j * depth + k];
        report.expect(sums[rt::kBlockColumns * (i - top) + j - first] == sum, "product", double(i),
                      double(j));
      }
    }
  };
  std::vector<T> spare(depth * 128 / sizeof(T));
  rt::multiply(1, {rows, columns, depth}, rt::Matrix<T>{left.data(), depth, 1},
               rt::Unpacked{transposed, spare.data(), int64_t(spare.size())}, finish);
  rt::multiply(1, {rows, columns, depth}, rt::Matrix<T>{left.data(), depth, 1}, rt::Panels<T>{panels.data()},
               finish);
  report.expect(finished == 2 * rows * columns, "count of sums", double(rows), double(columns));
}

}  // namespace

int main() {
  Report report;
  check_integers<int8_t>(report);
  check_integers<uint16_t>(report);
  check_integers<int32_t>(report);
  check_integers<uint64_t>(report);
  check_floats<float>(report);
  check_floats<double>(report);
  check_functions<float>(report);
  check_functions<double>(report);
  check_reductions(report);
  check_product<float>(report, 101, 67, 259);
  check_product<float>(report, 3, 5, 0);
  check_product<double>(report, 7, 130, 9);
  check_product<int32_t>(report, 13, 17, 19);
  return report.faults == 0 ? 0 : 1;
}
