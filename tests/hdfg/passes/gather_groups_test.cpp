#include "hdfg/passes/gather_groups.h"

#include <doctest/doctest.h>

#include "tests/support/behaviour.h"

namespace hdfg {
namespace {

/// The names of the results in their new order; an update is marked with `'`.
std::string gathered_order(const std::vector<std::string>& body) {
  std::string text = R"(components:
  main:
    args:
      - x: input f32[8, 16]
      - at: input i64[3]
      - y: output f32[8, 16]
      - z: output f32[3]
    body:
)";
  for (const std::string& statement : body) text += fmt::format("      - {}\n", statement);
  const Program program = flatten(testing::program_of(text));
  const Program gathered = gather_groups(program);
  testing::check_behaves_as(gathered, testing::behaviour_of(program));
  std::string order;
  for (const Node& node : gathered.top->nodes) {
    const Equation* equation = node.as<Equation>();
    if (equation != nullptr)
      order += gathered.top->value(node.outputs[0]).name + (equation->has_base ? "'" : "");
  }
  return order;
}

}  // namespace

TEST_CASE("what lies among a group's members goes before them, or after if it needs them") {
  CHECK(gathered_order({"t[i] = max[j](x[i, j])", "a[k] = f32(at[k])", "b[k] = t[k] + a[k] for k < 3",
                        "e[i, j] = x[i, j] - t[i] + a[0]", "y[i, j] = e[7 - i, j] for i < 8", "z = b"}) ==
        "atebyz");
}

TEST_CASE("a member is not moved past what it needs, or past an output") {
  CHECK(gathered_order({"t[i] = max[j](x[i, j])", "b[k] = t[k] for k < 3", "e[i, j] = x[i, j] - t[i] + b[0]",
                        "y[i, j] = e[7 - i, j] for i < 8", "z = b"}) == "tbeyz");
  CHECK(gathered_order({"t[i] = max[j](x[i, j])", "z[k] = f32(at[k])", "y[i, j] = x[i, j] - t[i]"}) == "tzy");
}

TEST_CASE("an update of a triangle becomes a choice only inside a group") {
  const std::string mask = "s[i, j] = -9 for i < 8, i < j < 16";
  CHECK(gathered_order({"s = 2 * x", mask, "t[i] = max[j](s[i, j])", "y[i, j] = s[i, j] - t[i]", "z = 0"}) ==
        "sstyz");
  CHECK(gathered_order({"s = 2 * x", mask, "y[i, j] = s[7 - i, j] for i < 8", "z = 0"}) == "ss'yz");
}

}  // namespace hdfg
