// Dimensions, proofs and expressions, against plain arithmetic at every point of small ranges.
#include <doctest/doctest.h>

#include <random>

#include "hdfg/arithmetic.h"
#include "hdfg/facts.h"

namespace hdfg {
namespace {

using Point = std::map<std::string, int64_t>;

/// A polynomial, and the same function computed with no algebra.
struct Sample {
  Dim dim;
  std::function<int64_t(const Point&)> at;
};

int64_t between(std::mt19937& random, int64_t least, int64_t greatest) {
  return least + static_cast<int64_t>(random() % static_cast<uint64_t>(greatest - least + 1));
}

/// Capitals are symbols, and other names indices.
Sample random_sample(std::mt19937& random, const std::string& names, int depth) {
  if (depth == 0 || between(random, 0, 4) == 0) {
    const int64_t value = between(random, -3, 6);
    if (between(random, 0, 2) == 0) return {value, [=](const Point&) { return value; }};
    const std::string name(1, names[random() % names.size()]);
    return {name < "a" ? Dim::symbol(name) : Dim::index(name),
            [=](const Point& point) { return point.at(name); }};
  }
  const Sample a = random_sample(random, names, depth - 1);
  const Sample b = random_sample(random, names, depth - 1);
  const std::vector<Op> ops = {Op::Add,      Op::Add, Op::Sub, Op::Sub, Op::Mul,
                               Op::FloorDiv, Op::Mod, Op::Min, Op::Max};
  const Op op = ops[random() % ops.size()];
  return {*as_dim(apply(op, {poly(a.dim), poly(b.dim)})),
          [=](const Point& point) { return evaluate_integer(op, DType::I64, a.at(point), b.at(point)); }};
}

int64_t value_at(const Dim& dim, const Point& point) {
  return substitute_indices(substitute_symbols(dim, point), {point.begin(), point.end()}).offset();
}

Expr less(const Dim& a, const Dim& b) { return apply(Op::Less, {poly(a), poly(b)}); }

Range upto(const std::string& index, const Dim& end) { return {index, Expr(), poly(end)}; }

TEST_CASE("canonical forms keep the value of random polynomials") {
  std::mt19937 random(1);
  for (int trial = 0; trial < 3000; ++trial) {
    const Sample sample = random_sample(random, "NMij", 3);
    const Point point = {{"N", between(random, 0, 9)},
                         {"M", between(random, 0, 9)},
                         {"i", between(random, -9, 9)},
                         {"j", between(random, -9, 9)}};
    CAPTURE(to_string(sample.dim));
    REQUIRE(value_at(sample.dim, point) == sample.at(point));
  }
}

TEST_CASE("equal sizes have one form and print as they are written") {
  const Dim n = Dim::symbol("N");
  const Dim k = Dim::symbol("K");
  CHECK((n + k) * (n - k) == n * n - k * k);
  CHECK(floor_div(2 * n + 1, 2) == n);
  CHECK(floor_div(floor_div(n, 2), 2) == floor_div(n, 4));
  CHECK(mod(6 * n + 7, 3) == 1);
  CHECK(min(n, n + k) == n);
  CHECK(min(n - 1, int64_t{1} << 62) == n - 1);
  CHECK(to_string(n - k + 1) == "N - K + 1");
  CHECK(to_string(3 - 2 * floor_div(n + 1, 2)) == "3 - 2 * ((N + 1) // 2)");
  CHECK(to_string(Dim::symbol("batch size")) == "`batch size`");
  CHECK(Dim::symbol("i") != Dim::index("i"));
  CHECK_THROWS(static_cast<void>(Dim(int64_t{1} << 40) * (int64_t{1} << 40)));
}

TEST_CASE("what the facts prove holds at every point") {
  std::mt19937 random(2);
  int proved = 0;
  for (int trial = 0; trial < 2500; ++trial) {
    const Sample outer = random_sample(random, "N", 1);
    const Sample begin = random_sample(random, "Ni", 1);
    const Sample end = random_sample(random, "Ni", 1);
    const Sample assumed = random_sample(random, "Nij", 2);
    const Sample goal = random_sample(random, "Nij", 3);
    Facts facts;
    facts.enter(upto("i", outer.dim));
    facts.enter({"j", poly(begin.dim), poly(end.dim)});
    facts.assume(less(assumed.dim, 0), false);
    const bool is_proved = facts.proves_nonnegative(goal.dim);
    const Dim simpler = facts.simplify(goal.dim);
    proved += is_proved && !goal.dim.is_constant() ? 1 : 0;
    if (!is_proved && simpler == goal.dim) continue;
    INFO("i < ", to_string(outer.dim), ", ", to_string(begin.dim), " <= j < ", to_string(end.dim),
         ", 0 <= ", to_string(assumed.dim), ": ", to_string(goal.dim));
    Point at;
    for (at["N"] = 0; at["N"] < 5; ++at["N"]) {
      for (at["i"] = 0; at["i"] < outer.at(at); ++at["i"]) {
        for (at["j"] = begin.at(at); at["j"] < end.at(at); ++at["j"]) {
          if (assumed.at(at) < 0) continue;
          if (is_proved) REQUIRE(goal.at(at) >= 0);
          if (simpler != goal.dim) REQUIRE(value_at(simpler, at) == goal.at(at));
        }
      }
    }
  }
  CHECK(proved > 400);
}

TEST_CASE("the subscripts of common kernels are proved inside their axes") {
  const Dim h = Dim::symbol("H");
  const Dim w = Dim::symbol("W");
  const Dim i = Dim::index("i");
  const Dim j = Dim::index("j");
  const auto under = [](const Dim& i_end, const Dim& j_end) {
    Facts facts;
    facts.enter(upto("i", i_end));
    facts.enter(upto("j", j_end));
    return facts;
  };
  CHECK(under(h - w + 1, w).proves_within(poly(i + j), h));
  CHECK_FALSE(under(h - w + 1, w).proves_within(poly(i + j + 1), h));
  CHECK(under(floor_div(h, 2), 2).proves_within(poly(2 * i + j), h));
  CHECK(under(floor_div(h - 3, 2) + 1, 3).proves_within(poly(2 * i + j), h));
  CHECK(under(h, w).proves_within(poly(i * w + j), h * w));
  CHECK(under(h, i).proves_within(poly(j), h));
  CHECK(under(h, w).simplify(floor_div(i * w + j, w)) == i);
  CHECK(under(h, w).simplify(mod(i * w + j, w)) == j);

  Facts guarded = under(h + w - 1, 1);
  CHECK_FALSE(guarded.proves_within(poly(i - (w - 1)), h));
  guarded.assume(less(i, w - 1), false);
  CHECK(guarded.proves_within(poly(i - (w - 1)), h));

  const Expr byte = cast(DType::I64, read(0, DType::U8, {}));
  CHECK(Facts().proves_within(byte, 256));
  CHECK_FALSE(Facts().proves_within(byte, 255));
}

TEST_CASE("an inner index hides what was known of an outer one") {
  Facts facts;
  facts.enter(upto("i", 4));
  facts.enter(upto("j", Dim::index("i")));
  facts.enter(upto("i", 100));
  CHECK_FALSE(facts.proves_within(index_expr("i"), 4));
  CHECK_FALSE(facts.proves_nonnegative(Dim::index("i") - Dim::index("j")));
}

TEST_CASE("substitution renames a reduction's index rather than capture") {
  const auto total = [](const std::string& own, const std::string& free) {
    return reduce(Reduction::Sum, {upto(own, 3)}, boolean(true),
                  read(0, DType::F32, {index_expr(own), index_expr(free)}));
  };
  const Expr moved = substitute_indices(total("k", "i"), {{"i", Dim::index("k")}, {"k", 7}});
  CHECK(moved == total("k2", "k"));
  CHECK(free_indices(moved) == std::set<std::string>{"k"});
}

TEST_CASE("casts fold only where no value changes") {
  const Expr wide = read(0, DType::F32, {});
  CHECK(cast(DType::F32, cast(DType::F64, wide)) == wide);
  CHECK(cast(DType::F32, cast(DType::F16, wide)) != wide);
  const Expr integer = read(0, DType::I32, {});
  CHECK(cast(DType::I32, cast(DType::F32, integer)) != integer);
  CHECK(cast(DType::I64, cast(DType::U32, integer)) != cast(DType::I64, integer));
}

TEST_CASE("every half float survives its stored form and ties round to even") {
  for (const DType type : {DType::F16, DType::BF16}) {
    const uint16_t infinity = to_half_bits(1e300, type);
    for (uint16_t bits = 0; bits < infinity; ++bits) {
      const double value = from_half_bits(bits, type);
      const double next = from_half_bits(bits + 1, type);
      const bool survives =
          to_half_bits(value, type) == bits && to_half_bits(-value, type) == (bits | 0x8000);
      const bool ties_to_even =
          bits + 1 == infinity || to_half_bits((value + next) / 2, type) == bits + bits % 2;
      if (!survives || !ties_to_even) FAIL(name_of(type), " ", bits);
    }
  }
  CHECK(from_half_bits(0x7BFF, DType::F16) == 65504);
  CHECK(from_half_bits(0x3F80, DType::BF16) == 1);
}

}  // namespace
}  // namespace hdfg
