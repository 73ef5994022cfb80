#include "tests/hdfg/passes/small_designs.h"

namespace hdfg::small_designs {
namespace {

int64_t stored_elements(const Program& program) {
  int64_t count = 0;
  for_each_node(program.top->nodes, [&](const Node& node) {
    if (const Constant* constant = node.as<Constant>()) count += constant->data.size();
  });
  return count;
}

}  // namespace

TEST_CASE("equations that differ only in their indices' names are computed once") {
  const auto saved = [](const Words& body) {
    const Program program =
        flat_program({"x: input f32[4, 4]", "y: output f32[4]", "z: output f32[4]"}, body);
    return count_nodes<Equation>(program) - count_nodes<Equation>(after(share_equations, program));
  };
  const std::string rows = "y[i] = sum[k](x[i, k])";
  CHECK(saved({rows, "z[k] = sum[i](x[k, i])"}) == 1);
  CHECK(saved({"a = exp(x)", "b = exp(x)", "y[i] = max[k](a[i, k])", "z[j] = max[m](b[j, m])"}) == 2);
  CHECK(saved({rows, "{for: t < 3, do: ['again[j] = sum[k](x[j, k])', 'z += again']}"}) == 1);

  CHECK(saved({rows, "z[i] = sum[k](x[k, i])"}) == 0);
  CHECK(saved({rows, "z[i] = sum[k < 3](x[i, k])"}) == 0);
  CHECK(saved({"{if: 'x[0, 0] > 0', then: ['a[i] = sum[k](x[i, k])', 'z = -a']}", rows}) == 0);
  CHECK(saved({"{for: t < 3, do: ['a = -x[t]', 'y += a']}", "{for: t < 4, do: ['b = -x[t]', 'z += b']}"}) ==
        0);
}

TEST_CASE("equal constants are stored once") {
  const auto stored = [](const std::string& second) {
    const Program program = flat_program(
        {"x: input f32[3]", "a: param f32[3] = [1, 0, 3]", "b: param f32[3] = " + second, "y: output f32[3]"},
        {"y = x * a + b"});
    return stored_elements(after(share_constants, params_to_constants(program)));
  };
  CHECK(stored("[1, 0, 3]") == 3);
  CHECK(stored("[1, 2, 3]") == 6);
}

TEST_CASE("tied weights are stored once, in the order in which their rows are gathered") {
  const Words body = {"e[k] = table[id, k]", "y[j] = sum[k](e[k] * head[k, j])"};
  constexpr int64_t kRows = 515;
  constexpr int64_t kColumns = 130;
  for (const bool is_tied : {true, false}) {
    Program program = flat_program(
        {"id: input i32", "head: param i32[130, 515]", "table: param i32[515, 130]", "y: output i32[515]"},
        body);
    Tensor table(DType::I32, {kRows, kColumns});
    Tensor head(DType::I32, {kColumns, kRows});
    for (int64_t n = 0; n < table.size(); ++n) {
      table.set(n, integer_scalar(n % 251));
      head.set(n % kColumns * kRows + n / kColumns, integer_scalar(n % 251));
    }
    if (!is_tied) head.set(head.size() - 2, integer_scalar(-1));
    program.values = {{"table", table}, {"head", head}};
    const Program changed = after([](const Program& flat) { return simplified_graph(flat); }, program);
    CHECK(stored_elements(changed) == (is_tied ? 1 : 2) * table.size());
    CHECK(count_nodes<Equation>(changed) == 2);
    if (is_tied) CHECK(changed.top->nodes.front().as<Constant>()->data == table);
  }
}

TEST_CASE("the transpose of weights that have another use is not folded") {
  const Program program = with_weights(flat_program(
      {"x: input i32[300]", "w: param i32[256, 300]", "y: output i32[300]"},
      {"h[j] = sum[k](w[j, k] * x[k])", "back[k, j] = w[j, k]", "y[k] = sum[j](back[k, j] * h[j])"}));
  CHECK(stored_elements(after(fold_constants, program)) == 256 * 300);
}

}  // namespace hdfg::small_designs
