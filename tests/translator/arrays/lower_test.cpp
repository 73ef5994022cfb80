// Which primitives an equation becomes. tests/frameworks/test_lowering.py checks their numbers.
#include "translator/arrays/lower.h"

#include <doctest/doctest.h>

#include "frontends/load.h"

namespace hdfg::arrays {
namespace {

Module lowered(const std::string& design) {
  return lower(load_yaml(design).program, load_config("pytorch"), "model");
}

/// The primitives of the top in order, less those that make scalars and fills.
std::string steps_of(const std::string& output, const std::string& statement) {
  const Module module = lowered(fmt::format(R"(
components:
  main:
    args:
      - v: input f32[N]
      - a: input f32[N, M]
      - b: input f32[M, K]
      - image: input f32[N, 4, 8, 8]
      - kernel: input f32[6, 4, 3, 3]
      - at: input u8[N]
      - table: input f32[256, M]
      - y: output f32{}
    body: [{}]
)",
                                            output, statement));
  std::string steps;
  for_each_node(module.function(module.top).nodes, [&](const Node& node) {
    const Operation* operation = node.as<Operation>();
    if (node.as<Constant>() != nullptr || node.is(Primitive::Size) != nullptr ||
        node.is(Primitive::Full) != nullptr)
      return;
    if (!steps.empty()) steps += " ";
    if (operation == nullptr) {
      steps += node.as<Loop>() != nullptr ? "loop" : "branch";
    } else {
      steps += operation->op == Op::Const ? info(operation->primitive).name : hdfg::info(operation->op).name;
    }
  });
  return steps;
}

TEST_CASE("a contraction is a matrix product, or an einsum where it is not one") {
  CHECK(steps_of("[N, K]", "'y[i, j] = sum[k](a[i, k] * b[k, j])'") == "matmul");
  CHECK(steps_of("[N, K]", "'y[i, j] += a[i, k] * b[k, j] for k < M'") == "matmul");
  CHECK(steps_of("[M]", "'y[j] = sum[i](a[i, j] * v[i])'") == "matmul");
  CHECK(steps_of("[N, N]", "'y[i, j] = sum[k](a[i, k] * a[j, k])'") == "transpose matmul");
  CHECK(steps_of("[K]", "'y[j] = sum[i, k](v[i] * a[i, k] * b[k, j])'") == "matmul matmul");
  CHECK(steps_of("[N]", "'y[i] = sum[k](a[i, k] * a[i, k])'") == "einsum");
}

TEST_CASE("a window is a convolution where the target has one, else slices") {
  const std::string padded =
      "'y[n, f, i, j] = sum[c, r, s](kernel[f, c, r, s] * (image[n, c, i + r - 1, j + s - 1] "
      "if 0 <= i + r - 1 < 8 and 0 <= j + s - 1 < 8 else 0))'";
  CHECK(steps_of("[N, 6, 8, 8]", padded) == "conv");
  CHECK(steps_of("[N, 4, 4, 4]", "'y[n, c, i, j] = max[r < 2, s < 2](image[n, c, 2 * i + r, 2 * j + s])'") ==
        "reshape max");
  CHECK(steps_of("[N, 7]", "'y[n, i] = max[r < 2](image[n, 0, 0, i + r])'") == "slice slice max");
}

TEST_CASE("affine subscripts only move elements") {
  CHECK(steps_of("[M, N]", "'y[j, i] = a[i, j]'") == "transpose");
  CHECK(steps_of("[N * M]", "'y[i * M + j] = a[i, j]'") == "reshape");
  CHECK(steps_of("[N * M]", "'y[i] = a[i // M, i % M] for i < N * M'") == "reshape");
  CHECK(steps_of("[N]", "'y[i] = v[N - 1 - i]'") == "flip");
  CHECK(steps_of("[2 * N]", "'y[:N] = v', 'y[N:] = -v'") == "neg concat");
  CHECK(steps_of("[2 * N]", "'y[i] = v[i] if i < N else -v[i - N]'") == "neg concat");
  CHECK(steps_of("[N + 2]", "'y[i] = v[i - 1] if 1 <= i <= N else 9'") == "pad");
}

TEST_CASE("a subscript that reads data gathers rows, and is checked unless its type keeps it inside") {
  CHECK(steps_of("[N, M]", "'y[i] = table[at[i]]'") == "cast take");
  CHECK(steps_of("[256, M]", "'y[at[i]] += a[i]'") == "cast scatter_add");
  CHECK(steps_of("[N, M]", "'y[i] = a[at[i]]'") == "cast less check take");
}

TEST_CASE("a softmax is found by its form, and anything near it is left alone") {
  const std::string start = "'p[i] = max[j](a[i, j])', 'e[i, j] = exp(a[i, j] - p[i])', ";
  CHECK(steps_of("[N, M]", start + "'y[i, j] = e[i, j] / sum[k](e[i, k])'") == "softmax");
  CHECK(steps_of("[N, M]", start + "'y[i, j] = e[i, j] / sum[k](e[k, j])'") ==
        "max unsqueeze sub exp sum div");
}

TEST_CASE("a running sum is one primitive") {
  CHECK(steps_of("[N]", "'y[i] = sum[k <= i](v[k])'") == "cumsum");
  CHECK(steps_of("[N]", "'y[i] = sum[k < i](v[k])'") == "cumsum pad slice");
}

TEST_CASE("guards appear only where an operand could need them") {
  CHECK(steps_of("[N]", "'y = f32(at // 3 >> 2)'") == "floor_div shift_right cast");
  CHECK(steps_of("[N]", "'y = f32(at % at)'") == "equal where mod cast");
}

TEST_CASE("a bias that is left out is not added") {
  const Module module = lowered(R"(
components:
  dense:
    args:
      - x: input f32[2, 2]
      - bias: input f32[2] = 0
      - y: output f32[2, 2]
    body:
      - y[i, j] = sum[k](x[i, k] * x[k, j]) + bias[j]
  main:
    args:
      - x: input f32[2, 2]
      - y: output f32[2, 2]
    body:
      - y = dense(dense(x), x[0])
)");
  CHECK(module.function(callees_first(module)[0]).nodes.size() == 1);
  CHECK(module.function(callees_first(module)[1]).nodes.size() == 2);
}

TEST_CASE("instances share a function, and mapped ones are one call") {
  const Module module = lowered(R"(
components:
  count:
    args:
      - x: input f32[2]
      - y: output f32[2]
    locals:
      - total: state f32[2]
      - gain: param f32[2] = 2
      - offset: const f32[2] = 1
    body: [total += x * gain + offset, y = total]
  main:
    args:
      - x: input f32[3, 2]
      - y: output f32[3, 2]
    body:
      - first: h[i] = count(x[i])
      - second: y[i] = count(h[i])
)");
  CHECK(callees_first(module).size() == 2);
  CHECK(module.values.at("second/total").shape() == Sizes{3, 2});
  CHECK(module.values.at("second/gain").shape() == Sizes{2});
  std::vector<Kind> kinds;
  for (const Port& port : module.function(callees_first(module)[0]).variables) kinds.push_back(port.kind);
  CHECK(kinds == std::vector{Kind::State, Kind::Param, Kind::Const});
}

}  // namespace
}  // namespace hdfg::arrays
