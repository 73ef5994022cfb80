#include <cmath>
#include <random>

#include "hdfg/interpret/interpreter.h"
#include "tests/translator/cpp/support.h"
#include "translator/report/report.h"
#include "translator/run/compare.h"

namespace hdfg {
namespace {

/// A matrix of which about one block in `one_in` is kept.
Tensor with_zero_blocks(DType type, const Sizes& shape, const Sizes& block, uint64_t one_in,
                        uint64_t seed = 1) {
  Tensor weights = small_numbers(type, shape, seed);
  const int64_t columns = weights.size() / shape[0];
  for (int64_t n = 0; n < weights.size(); ++n) {
    const auto number = static_cast<uint64_t>(n / columns / block[0] * columns + n % columns / block[1]);
    if (std::minstd_rand(number * 7919 + seed)() / 16 % one_in != 0) weights.set(n, real_scalar(0));
  }
  return weights;
}

Program sparse_product(const Tensor& weights) {
  Program program =
      load_yaml(design_of({"x: input f32[30, 96]", "w: param f32[96, 64]", "y: output f32[30, 64]"},
                          {"y[i, j] = sum[k](x[i, k] * w[k, j])"}))
          .program;
  program.values.emplace("w", weights);
  return program;
}

int sparse_products_in(const Program& program) {
  return schedules_of(program)[loops::Schedule::SparseProducts];
}

TEST_CASE("sparse products of random sizes, blocks and layouts equal the interpreter's") {
  constexpr int kProducts = 8;
  std::mt19937 random(7);
  std::vector<std::string> args;
  std::vector<std::string> body;
  NamedTensors values;
  for (int n = 0; n < kProducts; ++n) {
    const DType type = n % 4 == 3 ? DType::F64 : DType::F32;
    const auto depth = static_cast<int64_t>(40 + random() % 90);
    const auto columns = static_cast<int64_t>(n == 0 ? 300 : 50 + random() % 90);
    const int64_t width = 32 >> n % 4;
    const bool is_turned = n % 3 == 1;
    const std::string rows = n == 2 ? "1" : n % 2 == 0 ? "Rows" : std::to_string(1 + random() % 60);
    values.emplace(fmt::format("w{}", n),
                   is_turned ? with_zero_blocks(type, {columns, depth}, {width, 3}, 12, random())
                             : with_zero_blocks(type, {depth, columns}, {3, width}, 12, random()));
    args.push_back(fmt::format("w{}: param {}", n, describe(values.at(fmt::format("w{}", n)))));
    args.push_back(
        fmt::format(fmt::runtime(n < 5 ? "x{0}: input {1}[{2}, {3}]" : "x{0}: input {1}[{3}, {2}]"), n,
                    name_of(type), rows, depth));
    args.push_back(
        fmt::format(fmt::runtime(n < 6 ? "y{0}: output {1}[{2}, {3}]" : "y{0}: output {1}[{3}, {2}]"), n,
                    name_of(type), rows, columns));
    body.push_back(fmt::format("y{0}[{1}] = max(sum[k](x{0}[{2}] * w{0}[{3}]) + j, 0)", n,
                               n < 6 ? "i, j" : "j, i", n < 5 ? "i, k" : "k, i",
                               is_turned ? "j, k" : "k, j"));
  }
  Program program = load_yaml(design_of(args, body)).program;
  program.values = values;
  CHECK(sparse_products_in(program) == kProducts);
  check_on_every_cpu(program, {{"Rows", 43}});
}

TEST_CASE("a sparse convolution equals the interpreter's") {
  Program program =
      load_yaml("import: [nn]\n" + design_of({"x: input f32[2, 16, 9, 7]", "w: param f32[32, 16, 3, 3]",
                                              "y: output f32[2, 32, 9, 7]"},
                                             {"y = nn.conv(x, w, padding=1)"}))
          .program;
  program.values.emplace("w", with_zero_blocks(DType::F32, {32, 16, 3, 3}, {16, 9}, 10));
  CHECK(sparse_products_in(program) == 1);
  check_equals_reference(program);
}

TEST_CASE("a sparse product stays so in a fused group") {
  Program program =
      load_yaml("import: [nn]\n" +
                design_of({"x: input f32[Rows, 64]", "w: param f32[64, 64]", "rough: output f32[Rows, 64]"},
                          {"h[i, j] = sum[k](x[i, k] * w[k, j]) / 16", "rough = nn.softmax(h)"}))
          .program;
  program.values.emplace("w", with_zero_blocks(DType::F32, {64, 64}, {8, 16}, 4));
  CHECK(schedules_of(program)[loops::Schedule::Attention] == 1);
  CHECK(sparse_products_in(program) == 1);
  check_equals_reference(program, {{"Rows", 131}});
}

TEST_CASE("blocks of zeros are not stored, and scattered zeros stay dense") {
  const Program program = sparse_product(with_zero_blocks(DType::F32, {96, 64}, {8, 16}, 4));
  CHECK(report::plan_kernel(program, {}, {{}, 1}).persistent_bytes() < 96 * 64 * 4 / 2);
  CHECK(sparse_products_in(sparse_product(with_zero_blocks(DType::F32, {96, 64}, {1, 1}, 2))) == 0);
  CHECK(sparse_products_in(sparse_product(small_numbers(DType::F32, {96, 64}, 1))) == 0);
}

TEST_CASE("a zero that is left out still makes NaN of an infinity") {
  const Program program = sparse_product(with_zero_blocks(DType::F32, {96, 64}, {8, 16}, 4));
  REQUIRE(sparse_products_in(program) == 1);
  NamedTensors inputs = small_inputs(program, {});
  for (int64_t row = 0; row < 24; ++row)
    inputs.at("x").set(row * 96 + row * 4, real_scalar(row % 2 == 0 ? INFINITY : NAN));
  const Tensor wanted = Interpreter(program, {}).run(inputs).at("y");
  CHECK(std::isnan(wanted.at(64).real));
  CHECK_FALSE(difference("y", make_runner(program, {})->run(inputs).at("y"), wanted, 0.0).has_value());
}

}  // namespace
}  // namespace hdfg
