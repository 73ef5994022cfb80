// That sums of products run on the tile in each form of operand and epilogue, and compute what the
// interpreter does.
#include <fmt/ranges.h>

#include <random>

#include "tests/translator/cpp/support.h"

namespace hdfg {
namespace {

/// A design of several independent products.
struct ProductsDesign {
  std::vector<std::string> args;
  std::vector<std::string> body;
  Bindings bindings;

  void constant(const std::string& name, const Sizes& shape, DType type = DType::F32) {
    args.push_back(fmt::format("{}: param {}[{}]", name, info(type).name, fmt::join(shape, ", ")));
    bindings.params.emplace(name, small_numbers(type, shape, args.size()));
  }
  void add(const std::vector<std::string>& declarations, std::string statement) {
    args.insert(args.end(), declarations.begin(), declarations.end());
    body.push_back(std::move(statement));
  }
  [[nodiscard]] Program program() const { return load_yaml(design_of(args, body), bindings).program; }
};

int count_products(const Program& program) { return schedules_of(program)[loops::Schedule::Products]; }

}  // namespace

TEST_CASE("products of random sizes are right, with either operand transposed") {
  ProductsDesign design;
  design.constant("w", {37, 41});
  design.add({"a: input f32[M, K]", "b: input f32[K, N]", "bias: input f32[N]", "plain: output f32[M, N]"},
             "plain[i, j] = max(sum[k](a[i, k] * b[k, j]) + bias[j], 0)");
  design.add({"c: input f32[B, K, M]", "d: input f32[B, N, K]", "turned: output f32[B, M, N]"},
             "turned[h, i, j] = sum[k](c[h, k, i] * d[h, j, k]) + f32(i < j)");
  design.add({"x: input f32[M, B, 37]", "swapped: output f32[B, M, 41]"},
             "swapped[h, i, j] = sum[k](x[i, h, k] * w[k, j])");
  design.add(
      {"image: input f32[M + 1, B + 2, 3]", "taps: input f32[2, 3, 3, N]", "maps: output f32[M, B, N]"},
      "maps[i, j, f] = sum[r, s, e](image[i + r, j + s, e] * taps[r, s, e, f])");
  const Program program = design.program();
  CHECK(count_products(program) == 4);
  std::mt19937 random(1);
  const auto up_to = [&](int64_t most) { return static_cast<int64_t>(random() % (most + 1)); };
  for (int trial = 0; trial < 12; ++trial) {
    const int64_t most = trial % 2 == 0 ? 9 : 50;
    const SymbolValues sizes = {{"M", up_to(most)}, {"N", up_to(most)}, {"K", up_to(most)}, {"B", up_to(3)}};
    INFO(fmt::format("M={} N={} K={} B={}", sizes.at("M"), sizes.at("N"), sizes.at("K"), sizes.at("B")));
    CHECK(check_equals_reference(program, sizes));
  }
  // Several bands, several blocks of panels, and no depth.
  CHECK(check_equals_reference(program, {{"M", 403}, {"N", 17}, {"K", 9}, {"B", 1}}));
  CHECK(check_equals_reference(program, {{"M", 7}, {"N", 83}, {"K", 530}, {"B", 1}}));
  CHECK(check_equals_reference(program, {{"M", 13}, {"N", 20}, {"K", 0}, {"B", 2}}));
}

TEST_CASE("convolutions read their windows in place, in any layout") {
  ProductsDesign design;
  design.constant("last", {3, 3, 5, 24});
  design.constant("first", {9, 3, 3, 2});
  design.constant("groups", {2, 8, 4, 3});
  design.constant("cube", {2, 2, 2, 3, 7}, DType::F64);
  design.add(
      {"x: input f32[2, 21, 23, 5]", "strided: output f32[2, 10, 10, 24]"},
      "strided[n, i, j, f] = min(sum[c, r, s](x[n, 2 * i + r, 2 * j + 2 * s, c] * last[r, s, c, f]), 6)");
  design.add({"planes: input f32[3, 12, 22]", "rows: output f32[9, 10, 21]"},
             "rows[f, i, j] = sum[c, r, s](planes[c, i + r, j + s] * first[f, c, r, s])");
  design.add({"line: input f32[52, 8]", "grouped: output f32[50, 2, 8]"},
             "grouped[i, g, f] = sum[c, r](line[i + 2 - r, 4 * g + c] * groups[g, f, c, r])");
  design.add({"volume: input f64[5, 5, 6, 3]", "solid: output f64[4, 4, 5, 7]"},
             "solid[h, i, j, f] = sum[q, r, s, c](volume[h + q, i + r, j + s, c] * cube[q, r, s, c, f])");
  const Program program = design.program();
  check_on_every_cpu(program);
  CHECK(count_products(program) == 4);
  const std::string source = source_of(program);
  CHECK(count_of(source, "rt::Gathered<") >= 4);
  CHECK(count_of(source, "* __restrict left") + count_of(source, "* __restrict right") == 0);
}

TEST_CASE("only a light epilogue of a shallow product gets a tile of its own") {
  ProductsDesign design;
  design.constant("w", {8, 45});
  design.constant("deep", {300, 16});
  design.add({"a: input f32[100, 8]", "residual: input f32[100, 45]", "light: output f32[100, 45]"},
             "light[i, j] = max(2 * sum[k](a[i, k] * w[k, j]) + residual[i, j], 0)");
  design.add({"b: input f32[100, 8]", "rough: output f32[100, 45]"},
             "rough[i, j] = tanh(sum[k](b[i, k] * w[k, j]) / 16)");
  design.add({"c: input f32[20, 300]", "far: output f32[20, 16]"},
             "far[i, j] = sum[k](c[i, k] * deep[k, j])");
  design.add({"d: input f32[12, 11, 8]", "framed: output f32[14, 13, 48]"},
             "framed[i + 1, j + 1, f + 2] = sum[k](d[i, j, k] * w[k, f])");
  const Program program = design.program();
  CHECK(check_equals_reference(program));
  const std::string source = source_of(program);
  CHECK(count_of(source, "rt::multiply_in_registers(") == 2);
  CHECK(count_of(source, "rt::multiply(") == 2);
  CHECK(count_of(source, "rt::pack(") == 2);  // Products share the panels of `w`.
  CHECK(count_of(source_of(program, {.optimize = false}), "rt::multiply") == 0);
}

TEST_CASE("operands that are expressions, or constants on the left, are copied for the tile") {
  ProductsDesign design;
  design.constant("turned", {20, 19});
  design.add({"a: input f32[20, 30]", "left: output f32[19, 30]"},
             "left[i, j] = sum[k](turned[k, i] * a[k, j])");
  design.add({"p: input i32[4, 20, 20]", "chained: output i32[4, 20, 20]"},
             "chained[h, i, j] = sum[k](sum[m](p[h, i, m] * p[h, m, k]) * abs(p[h, j, k]))");
  design.add({"two: output f32[30, 30]"},
             "two[i, j] = sum[k](a[k, i] * a[k, j]) - sum[m < 20](a[19 - m, i] * a[m, j])");
  const Program program = design.program();
  CHECK(check_equals_reference(program));
  CHECK(count_products(program) == 3);
}

TEST_CASE("products too small or too thin for the tile stay loops") {
  ProductsDesign design;
  design.add({"a: input f32[5, 6]", "b: input f32[6, 7]", "small: output f32[5, 7]"},
             "small[i, j] = sum[k](a[i, k] * b[k, j])");
  design.add({"c: input f32[90, 2]", "outer: output f32[90, 90]"}, "outer[i, j] = sum[k](c[i, k] * c[j, k])");
  CHECK(count_products(design.program()) == 0);
}

}  // namespace hdfg
