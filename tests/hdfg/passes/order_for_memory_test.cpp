#include "hdfg/passes/order_for_memory.h"

#include <random>

#include "tests/hdfg/passes/small_designs.h"

namespace hdfg::small_designs {
namespace {

const Words kOrderedPorts = {"x: input f32[16, 16]", "at: input i64[16]", "y: output f32[16]",
                             "z: output f32[16]"};

std::string order_of(const Program& program) {
  std::string order;
  for (const Node& node : program.top->nodes) {
    if (node.as<Equation>() != nullptr) order += program.top->value(node.outputs[0]).name;
  }
  return order;
}

std::string order_after(const Words& body, const Words& locals = {}) {
  return order_of(after(order_for_memory, flat_program(kOrderedPorts, body, locals)));
}

}  // namespace

TEST_CASE("large temporaries take turns") {
  CHECK(order_after({"a = exp(x)", "b = tanh(x)", "p[i] = sum[j](a[i, j])", "q[i] = sum[j](b[i, j])",
                     "y = p + q", "z = p - q"}) == "apbqyz");
  CHECK(order_after({"a = exp(x)", "b = tanh(x)", "y[i] = sum[j](a[i, j])", "z[i] = sum[j](b[i, j])"}) ==
        "aybz");
}

TEST_CASE("an order that saves little stays as it was written") {
  CHECK(order_after({"p[i] = x[i, 0]", "a = exp(x)", "y[i] = sum[j](a[i, j])", "z = p"}) == "payz");
}

TEST_CASE("what can fail keeps its order, and a state is read before it is written") {
  CHECK(order_after({"a[i, j] = x[at[i], j]", "b[i, j] = x[i, at[j]]", "y[i] = sum[j](b[i, j])",
                     "z[i] = sum[j](a[i, j])"}) == "abyz");
  CHECK(order_after(
            {"a = x + s", "b = exp(x)", "s = 2 * x", "y[i] = sum[j](b[i, j])", "z[i] = sum[j](a[i, j])"},
            {"s: state f32[16, 16]"}) == "absyz");
}

TEST_CASE("random graphs give the same results in their new order") {
  int moved = 0;
  for (unsigned seed = 0; seed < 60; ++seed) {
    INFO("seed ", seed);
    std::mt19937 random(seed);
    Words squares = {"x", "s"};
    Words lines = {"z"};
    Words body = {"z[i] = x[i, 0]"};
    const auto any_of = [&](const Words& names) { return names[random() % names.size()]; };
    for (int n = 0; n < 12; ++n) {
      const std::string name = fmt::format("t{}", n);
      const std::string square = any_of(squares);
      const std::string line = any_of(lines);
      const unsigned kind = random() % 8;
      if (kind < 4) body.push_back(fmt::format("{}[i, j] = {}[j, i] - {}[i]", name, square, line));
      if (kind >= 4 && kind < 7)
        body.push_back(fmt::format("{}[i] = max[j]({}[i, j]) + {}[i]", name, square, line));
      if (kind == 7) body.push_back(fmt::format("{}[0, j] += {}[j]", square == "x" ? "s" : square, line));
      if (kind < 7) (kind < 4 ? squares : lines).push_back(name);
    }
    body.push_back(fmt::format("y[i] = {}[i] + {}[i, 1]", lines.back(), squares.back()));
    const Program program = flat_program(kOrderedPorts, body, {"s: state f32[16, 16]"});
    moved += order_of(after(order_for_memory, program)) != order_of(program) ? 1 : 0;
  }
  CHECK(moved >= 15);
}

}  // namespace hdfg::small_designs
