#include <doctest/doctest.h>

#include <limits>

#include "hdfg/flatten/flatten.h"
#include "hdfg/print/design.h"
#include "hdfg/print/equation.h"
#include "hdfg/print/listing.h"
#include "tests/support/behaviour.h"

namespace hdfg::testing {
namespace {

std::string reprinted(const std::string& statement) {
  const Program program = program_of(R"(components:
  main:
    args:
      - x: input f32[N]
      - m: input f32[N, N]
      - n: input i32[N]
      - y: state f32[N]
    body:
      - )" + statement);
  return equation_text(*program.top, program.top->nodes.back());
}

TEST_CASE("an equation reads as it was written") {
  for (const std::string statement :
       {"y = max(x, 0)", "y = m[2]", "y = x * n - (x - 0.5)", "y = (-x) ** 2 + -x ** 2", "y = x / sqrt(N)",
        "y[i] = sum[k](m[i, k] * x[k])", "y[n[i]] += 1", "y[0] += x[i] for i < N",
        "y[i] max= x[i - 1] for 1 <= i < N", "y[i] = x[i - 1] if i > 0 else -inf",
        "y[i] = sum[j < i if n[j] > 0](x[j])", "y = f32(n // 2) / 3",
        "y[i] = x[i + 2] if 0 <= i + 2 < N else 0"}) {
    CHECK(reprinted(statement) == statement);
  }
}

TEST_CASE("an equation of an opened instance has its component's own names") {
  const Program flat = flatten(load_sample("examples/lenet.yaml"));
  CHECK(equation_text(*flat.top, flat.top->nodes.back()) ==
        "y[n, o] = sum[i](x[n, i] * weight[o, i]) + bias[o]");
}

TEST_CASE("listings match their golden files") {
  const Program swapped = load_sample("tests/cases/corners/dims_swapped.yaml");
  check_golden("dims_swapped.txt", listing(flatten(swapped)));
  check_golden("dims_swapped.keep_leaf.txt", listing(flatten(swapped, keeping("leaf"))));
  check_golden("dims_swapped.depth_1.txt", listing(flatten(swapped, {.depth = 1})));
  const Program lenet = load_sample("examples/lenet.yaml");
  check_golden("lenet.txt", listing(flatten(lenet)));
  check_golden("lenet.keep_conv.txt", listing(flatten(lenet, keeping("conv"))));
  check_golden("lenet.depth_0.txt", listing(flatten(lenet, {.depth = 0})));
  check_golden("biquad_cascade.txt", listing(flatten(load_sample("examples/biquad_cascade.yaml"))));
  check_golden("control_flow.txt", listing(load_sample("tests/cases/corners/control_flow.yaml")));
}

TEST_CASE("a fully flattened design holds one component and no calls") {
  const Program flat = flatten(load_sample("examples/lenet.yaml"));
  check_golden("lenet.flat.yaml", write_design(flat, "lenet.safetensors").yaml);
  CHECK(count_nodes<Call>(through_yaml(flat)) == 0);
}

Tensor counting(DType type, const Sizes& shape, double start) {
  Tensor tensor(type, shape);
  for (int64_t n = 0; n < tensor.size(); ++n)
    tensor.set(n, complex_scalar(start + static_cast<double>(n) / 3, -static_cast<double>(n)));
  return tensor;
}

TEST_CASE("small values stand in the text, large ones in a file, and all keep their bits") {
  for (const DTypeInfo& type : all_types()) {
    for (const int64_t size : {6, 60}) {
      Program program = program_of(fmt::format(R"(components:
  main:
    args:
      - nan: param {0}[{1}]
      - inf: output {0}[{1}]
    body: [inf = nan]
)",
                                               type.name, size));
      Tensor given = counting(type.type, {size}, 0);
      given.set(1, complex_scalar(std::numeric_limits<double>::quiet_NaN(), -0.0));
      given.set(2, complex_scalar(std::numeric_limits<double>::infinity(), 1));
      given.set(3, real_scalar(-std::numeric_limits<double>::infinity()));
      program.values["nan"] = given;
      const WrittenDesign design = write_design(program, "values.safetensors");
      INFO(design.yaml);
      CHECK(design.tensors.empty() == (size == 6));
      check_behaves_as(through_yaml(program), behaviour_of(program));
    }
  }
}

constexpr const char* kLayers = R"yaml(components:
  max:
    args:
      - x: input f32[N]
      - y: output f32[N]
    locals:
      - gain: param f32[N]
      - total: state f32[N]
    body:
      - total += gain * x
      - y = total
  main:
    args:
      - "`a: #b``\"\\`": input f32[2, 40]
      - "`null`": output f32[2, 40]
    body:
      - "`x/y`": "h[r] = max(`a: #b``\"\\`[r])"
      - "`null`[r] = max(h[r])"
)yaml";

TEST_CASE("instances of a kept component keep their own values, and odd names survive") {
  Program program = program_of(kLayers);
  program.values = {{"x/y/gain", counting(DType::F32, {40}, 1)},
                    {"max0/gain", counting(DType::F32, {40}, 2)},
                    {"max0/total", counting(DType::F32, {40}, 3).broadcast_to({2, 40})}};
  const Behaviour expected = behaviour_of(program);
  check_behaves_as(through_yaml(program), expected);
  check_behaves_as(through_yaml(flatten(program)), expected);
}

TEST_CASE("an update of bools reads back") {
  const Program program = program_of(R"(components:
  main:
    args:
      - x: input f32[3, 4]
      - y: output bool[3]
    body:
      - y[i] max= x[i, j] > 0 for j < 4
)");
  check_behaves_as(through_yaml(program), behaviour_of(program));
}

TEST_CASE("state that starts differently in each instance of a kept mapped call is refused") {
  Program program = program_of(kLayers);
  program.values = {{"max0/total", counting(DType::F32, {2, 40}, 0)}};
  CHECK_THROWS_WITH_AS(static_cast<void>(write_design(program, "")),
                       doctest::Contains("'max0/total' starts differently"), Error);
  check_behaves_as(through_yaml(flatten(program)), behaviour_of(program));
}

}  // namespace
}  // namespace hdfg::testing
