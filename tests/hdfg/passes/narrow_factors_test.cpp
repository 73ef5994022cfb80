#include "hdfg/passes/narrow_factors.h"

#include "tests/hdfg/passes/small_designs.h"

namespace hdfg {
namespace {

/// The type that `t` is left with, where it is a factor of a product.
DType type_of_factor(const std::string& definition, const std::string& other = "i32(b[k, j])",
                     bool is_output = false) {
  using namespace small_designs;
  Words args = {"a: input u8[3, 4]", "b: input i8[4, 4]",  "wide: input i32[4, 4]",
                "z: input u8",       "w: param i32[3, 4]", "y: output i32[3, 4]"};
  if (is_output) args.emplace_back("t: output i32[3, 4]");
  const Program program =
      after(narrow_factors,
            with_weights(flat_program(args, {definition, "y[i, j] = sum[k](t[i, k] * " + other + ")"})));
  for (const Node& node : program.top->nodes) {
    if (program.top->value(node.outputs.at(0)).name == "t") return program.top->value(node.outputs[0]).type;
  }
  throw InternalError("the factor is gone");
}

}  // namespace

TEST_CASE("narrow-factors stores a factor in the fewest bits that hold its values") {
  CHECK(type_of_factor("t = i32(a)") == DType::U8);
  CHECK(type_of_factor("t = i32(a) - 100") == DType::I8);
  CHECK(type_of_factor("t = i32(a) - i32(z)") == DType::I16);
  CHECK(type_of_factor("t = w + 3") == DType::U8);
  CHECK(type_of_factor("t[i, k] = i32(a[i, k]) + 1 if k > 0 else 0") == DType::I16);
  CHECK(type_of_factor("t[i, k] = min(max(wide[i, k], 1000), 1200) for i < 3") == DType::I8);
}

TEST_CASE("narrow-factors leaves what may be wide, what meets a wide factor, and outputs") {
  CHECK(type_of_factor("t = i32(a) * 1000") == DType::I32);
  CHECK(type_of_factor("t = i32(a) + 2147483600") == DType::I32);
  CHECK(type_of_factor("t = i32(a)", "wide[k, j]") == DType::I32);
  CHECK(type_of_factor("t = i32(a)", "i32(b[k, j])", true) == DType::I32);
}

}  // namespace hdfg
