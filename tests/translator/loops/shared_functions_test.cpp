#include "tests/support/behaviour.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

/// So many layers, each with weights of its own: a matrix for the file, and a vector for the source.
Program stack_of_layers(int count) {
  std::string calls = "x";
  for (int n = 0; n < count; ++n) calls = "layer(" + calls + ")";
  Program program = testing::program_of(R"(
components:
  layer:
    args:
      - x: input i32[B, 40]
      - y: output i32[B, 40]
    locals:
      - w: param i32[40, 40]
      - bias: param i32[40]
    body:
      - y[i, j] = sum[k](x[i, k] * w[k, j]) + bias[j]
  main:
    args:
      - x: input i32[B, 40]
      - y: output i32[B, 40]
    body:
      - y = )" + calls + "\n");
  for (const Variable& variable : variables_of(*program.top)) {
    program.values.emplace(
        variable.name, small_numbers(variable.type, *constant_sizes(variable.shape), program.values.size()));
  }
  return program;
}

}  // namespace

TEST_CASE("repeated layers share a function, and keep their own weights") {
  const Program deep = stack_of_layers(12);
  CHECK(count_of(source_of(deep), "HDFG_KERNEL") == count_of(source_of(stack_of_layers(3)), "HDFG_KERNEL"));
  CHECK(count_of(source_of(deep, {.disabled_passes = {"share-functions"}}), "HDFG_KERNEL") >= 12);
  CHECK(check_equals_reference(deep, {{"B", 7}}));
}

TEST_CASE("a shared function reports the error of the equation that it was running") {
  const Program program = testing::program_of(design_of(
      {"x: input f32[4]", "p: input i64[3]", "q: input i64[3]", "y: output f32[3]", "z: output f32[3]"},
      {"y[i] = x[p[i]]", "z[i] = x[q[i]]"}));
  const TranslateOptions apart{.disabled_passes = {"fuse-siblings"}};
  CHECK(count_of(source_of(program, apart), "HDFG_KERNEL") == 1);
  CppKernel kernel(program, {}, apart);
  const Tensor x(DType::F32, {4});
  const Tensor inside(DType::I64, {3});
  const Tensor outside = Tensor(integer_scalar(4)).broadcast_to({3});
  check_refusal([&] { return kernel.run({{"x", x}, {"p", outside}, {"q", inside}}); }, {"y[i] = x[p[i]]"});
  check_refusal([&] { return kernel.run({{"x", x}, {"p", inside}, {"q", outside}}); }, {"z[i] = x[q[i]]"});
}

TEST_CASE("kernels that differ in a number, a type, or which tensors are the same, are not shared") {
  CHECK(check_equals_reference(
      testing::program_of(
          design_of({"a: input f32[50]", "b: input f32[50]", "c: input f64[50]", "t: output f32[50]",
                     "u: output f32[50]", "v: output f32[50]", "w: output f32[50]", "z: output f64[50]"},
                    {"t = 2 * a - b", "u = 2 * b - a", "v = 2 * a - a", "w = 3 * a - b", "z = 2 * c - c"})),
      {}, {.disabled_passes = {"fuse-siblings"}}));
}

}  // namespace hdfg
