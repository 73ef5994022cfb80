#include <cstdlib>

#include "tests/support/refusal.h"
#include "tests/translator/cpp/random_design.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/compare.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

/// With HDFG_ON_GPU set, these tests run on a real GPU.
TranslateOptions on_device(bool uses_cublas = false) {
  if (std::getenv("HDFG_ON_GPU") == nullptr) setenv("NVCC", PROJECT_ROOT "/tests/cuda/stand_in/nvcc", 1);
  return {.target = "cuda", .uses_vendor_libraries = uses_cublas};
}

Program for_device(const std::vector<std::string>& args, const std::vector<std::string>& body) {
  return load_yaml(design_of(args, body), {}).program;
}

std::string device_source(const Program& program, bool uses_cublas = false) {
  return translate(program, on_device(uses_cublas)).at(1).bytes;
}

TEST_CASE("a softmax of 2x16x128x128 is one kernel, with a warp for each row") {
  const Program softmax = for_device(
      {"x: input f32[2, 16, 128, 128]", "y: output f32[2, 16, 128, 128]"},
      {"peak[b, h, i] = max[j](x[b, h, i, j])", "e[b, h, i, j] = exp(x[b, h, i, j] - peak[b, h, i])",
       "total[b, h, i] = sum[j](e[b, h, i, j])", "y[b, h, i, j] = e[b, h, i, j] / total[b, h, i]"});
  const std::string source = device_source(softmax);
  for (const char* part : {"__global__", "rt::warp_max", "rt::warp_sum", "__shared__"})
    CHECK(count_of(source, part) == 1);
  CHECK(count_of(source, "arena") == 0);
  const NamedTensors inputs = small_inputs(softmax, {});
  const Tensor wanted = make_runner(softmax, {.target = "ref"})->run(inputs).at("y");
  CHECK(difference("y", CppKernel(softmax, {}, on_device()).run(inputs).at("y"), wanted, 1e-4).value_or("") ==
        "");
}

TEST_CASE("elementwise work and stencils are fused, and move whole packs at any size") {
  const Program program = for_device(
      {"x: input f32[H, W]", "m: input u8[H, W]", "y: output f32[H, W]", "z: output f64[H, W]",
       "s: output f32[H, W]"},
      {"y = x * m", "z = y * 2 + x", "s[i, j] = 3 * (x[i, j - 1] + x[i - 1, j] if i > 0 and j > 0 else 1)"});
  const std::string source = device_source(program);
  CHECK(count_of(source, "__global__") == 2);
  CHECK(count_of(source, "rt::load_pack") == 4);
  CHECK(count_of(source, "rt::store_pack") == 3);
  for (const int64_t width : {0, 1, 67, 128})
    CHECK(check_equals_reference(program, {{"H", 9}, {"W", width}}, on_device()));
}

TEST_CASE("products run on cuBLAS in each order of their operands, and on tiles without it") {
  const Program program = for_device(
      {"a: input f32[B, M, K]", "b: input f32[K, N]", "d: input f64[N, K]", "q: input f32[2, M, 3, K]",
       "c: output f32[B, M, N]", "t: output f32[N, N]", "s: output f64[N, N]", "h: output f32[2, 3, M, M]"},
      {"c[n, i, j] = max(sum[k](a[n, i, k] * b[k, j]), 0)", "t[i, j] = sum[k](b[k, i] * b[k, j])",
       "s[i, j] = sum[k](d[i, k] * d[j, k])", "h[n, g, i, j] = sum[k](q[n, i, g, k] * q[n, j, g, k])"});
  CHECK(count_of(device_source(program, true), "rt::multiply_on_cublas") == 4);
  CHECK(count_of(device_source(program), "cublas") == 0);
  CHECK(count_of(device_source(program), "rt::multiply_tiles") == 4);
  for (const bool uses_cublas : {true, false}) {
    for (const int64_t depth : {0, 35})
      CHECK(check_equals_reference(program, {{"B", 2}, {"M", 70}, {"N", 65}, {"K", depth}},
                                   on_device(uses_cublas)));
  }
}

TEST_CASE("a padded convolution and an integer product run on tiles") {
  const Program program =
      for_device({"x: input f32[2, 5, 11, 9]", "w: input f32[12, 5, 3, 3]", "a: input i8[20, 33]",
                  "y: output f32[2, 12, 11, 9]", "g: output i32[20, 20]"},
                 {"y[n, o, i, j] = sum[c, p, q](w[o, c, p, q] * (x[n, c, i + p - 1, j + q - 1] if 0 < i + p "
                  "< 12 and 0 < j + q < 10 else 0)) for i < 11, j < 9",
                  "g[i, j] = sum[k](i32(a[i, k]) * i32(a[j, k]))"});
  CHECK(count_of(device_source(program, true), "rt::multiply_tiles") == 2);
  CHECK(check_equals_reference(program, {}, on_device(true)));
}

TEST_CASE("a long reduction is shared among many warps, and a scatter adds atomically") {
  const Program program = for_device({"x: input f32[N]", "at: input u8[N]", "total: output f32",
                                      "count: output i32[256]", "last: output f32[256]"},
                                     {"total = sum[i](x[i])", "count[at[i]] += 1", "last[at[i]] = x[i]"});
  CHECK(count_of(device_source(program), "rt::warp_sum") == 2);
  CHECK(count_of(device_source(program), "rt::add_to") == 1);
  for (const int64_t size : {0, 40001}) CHECK(check_equals_reference(program, {{"N", size}}, on_device()));
}

TEST_CASE("a kernel's failure is an error at its equation, and ends a loop that depends on data") {
  const Program program =
      for_device({"at: input i32[3]", "x: input f32[4]", "y: output f32[3]"},
                 {"y[i] = x[at[i]]", "{while: 'y[0] != 9', limit: 1000000000, do: ['y += 1']}"});
  CppKernel kernel(program, {}, on_device());
  NamedTensors inputs = {{"at", Tensor(DType::I32, {3})}, {"x", Tensor(DType::F32, {4})}};
  inputs.at("at").set(0, integer_scalar(4));
  check_refusal([&] { return kernel.run(inputs); }, {"subscript of 'x'"});
  inputs.at("at").set(0, integer_scalar(3));
  CHECK(kernel.run(inputs).at("y").at(2).real == 9);
}

TEST_CASE("random designs give the same results in CUDA kernels" * doctest::test_suite("sweep")) {
  check_random_designs(16, [](const Program& program, const SymbolValues& symbols, uint64_t seed) {
    TranslateOptions options = on_device(seed % 2 == 0);
    options.optimize = seed % 10 != 9;
    return check_equals_reference(program, symbols, options);
  });
}

}  // namespace
}  // namespace hdfg
