// Which rewrite is chosen. That each keeps the numbers is tested in tests/frameworks/test_fallbacks.py.
#include "translator/legalize/legalize.h"

#include <doctest/doctest.h>

#include <set>

#include "frontends/load.h"
#include "tests/support/refusal.h"
#include "translator/arrays/lower.h"
#include "translator/arrays/spelling.h"

namespace hdfg {
namespace {

using Lines = std::vector<std::string>;

/// TensorFlow has few rules for unsigned types, which makes it a good subject.
TargetConfig tensorflow_without(const Lines& rules) {
  TargetConfig config = load_config("tensorflow");
  for (const std::string& rule : rules) REQUIRE(config.rules.erase(rule) == 1);
  return config;
}

arrays::Module lowered(const TargetConfig& config, const Lines& args, const std::string& statement) {
  std::string text = "components:\n  main:\n    body:\n      - " + statement + "\n    args:\n";
  for (const std::string& arg : args) text += "      - " + arg + "\n";
  return arrays::lower(load_yaml(text).program, config, "model");
}

/// What the top is made of after `legalize`, all of which must be spelled.
std::multiset<std::string> legal_steps(const arrays::Module& before, const TargetConfig& config) {
  const arrays::Module module = legalize(before, config);
  const arrays::Function& top = module.function(module.top);
  const arrays::Speller speller(config, top);
  std::multiset<std::string> steps;
  for_each_node(top.nodes, [&](const arrays::Node& node) {
    if (node.as<arrays::Loop>() != nullptr) steps.insert("loop");
    if (const auto* call = node.as<arrays::Call>())
      steps.insert(module.function(call->callee).signature->component);
    if (const auto* operation = node.as<arrays::Operation>()) {
      CHECK(speller(node).has_value());
      steps.insert(rule_name(*operation));
    }
  });
  return steps;
}

TEST_CASE("legalize leaves alone what the target spells") {
  const TargetConfig config = tensorflow_without({});
  const arrays::Module module = lowered(config, {"x: input f32[N]", "y: output f32"}, "y = sum(erf(x))");
  CHECK(to_string(legalize(module, config)) == to_string(module));
}

TEST_CASE("operations in a row are converted once at each end") {
  const TargetConfig config = tensorflow_without({});
  const auto steps = legal_steps(
      lowered(config, {"x: input u64[N, N]", "y: output u64[N, N]"}, "y[i, j] = -sum[k](x[i, k] * x[k, j])"),
      config);
  CHECK(steps == std::multiset<std::string>{"neg", "primitive.cast", "primitive.cast", "primitive.matmul"});
}

TEST_CASE("a short fallback is put in place and a long one is called") {
  const TargetConfig config = tensorflow_without({"erf", "rsqrt"});
  const auto steps =
      legal_steps(lowered(config, {"x: input f64[N]", "y: output f64[N]"}, "y = erf(rsqrt(x))"), config);
  CHECK(steps == std::multiset<std::string>{"div", "fallback.erf", "sqrt"});
}

TEST_CASE("a loop is the last resort and needs no tensor of the whole iteration space") {
  const Lines args = {"a: input i8[2, 3]", "b: input i8[3, 4]", "y: output i8[2, 4]"};
  const std::string product = "y[i, j] = sum[k](a[i, k] * b[k, j])";
  const TargetConfig widening = tensorflow_without({});
  CHECK_FALSE(legal_steps(lowered(widening, args, product), widening).contains("loop"));

  const TargetConfig config = tensorflow_without({"primitive.matmul", "primitive.einsum"});
  const arrays::Module module = lowered(config, args, product);
  CHECK(legal_steps(module, config).count("loop") == 1);
  const arrays::Module legal = legalize(module, config);
  for (const arrays::Value& value : legal.function(legal.top).values) CHECK(value.shape.size() <= 2);
}

TEST_CASE("rewrites that lead to each other end in a refusal") {
  const TargetConfig config = tensorflow_without({"primitive.take"});
  const arrays::Module module =
      lowered(config, {"x: input u8[256]", "at: input u8[N]", "y: output u8[N]"}, "y[i] = x[at[i]]");
  check_refusal([&] { (void)legalize(module, config); },
                {"design.yaml:4:", "'tensorflow'", "'primitive.take' on u8"});
}

TEST_CASE("an integer is never computed in a float that cannot hold it") {
  const TargetConfig config = tensorflow_without({"floor_div"});
  const arrays::Module module = lowered(config, {"x: input i64[N]", "y: output i64[N]"}, "y = x // 3");
  check_refusal([&] { (void)legalize(module, config); }, {"'floor_div' on i64"});
}

}  // namespace
}  // namespace hdfg
