#include <random>

#include "hdfg/interpret/interpreter.h"
#include "tests/hdfg/passes/small_designs.h"

namespace hdfg::small_designs {
namespace {

/// The equation that makes the last result.
Expr value_after_folding(const Words& args, const Words& body) {
  const Program program = with_weights(flat_program(args, body));
  const Program changed = simplified_graph(program);
  check_nearly_as(changed, program);
  return changed.top->nodes.back().as<Equation>()->value;
}

bool is_biased_sum(const Expr& value) {
  return value->op == Op::Add && value->args[0]->op == Op::Reduce && value->args[1]->op == Op::Read;
}

Program one_hot_design(const std::string& type, const std::string& weights, const Words& body) {
  return params_to_constants(flat_program({"ids: input " + type + "[N]", "w: param f32[4, 2] = " + weights,
                                           "x: input f32[N, 2]", "y: output f32[N, 2]"},
                                          body));
}

/// Whether the product has gone. The positions lie inside the rows, beside them, and at the ends of their
/// type.
bool becomes_gather(const Program& program) {
  const DType type = program.top->value(program.top->arguments[0].incoming).type;
  constexpr int64_t kCount = 12;
  Tensor ids(type, {kCount});
  for (int64_t n = 2; n < kCount; ++n) ids.set(n, integer_scalar(n - 4));
  ids.set(0, lowest(type));
  ids.set(1, highest(type));
  const NamedTensors inputs = {{"ids", ids},
                               {"x", Tensor(real_scalar(0.25, DType::F32)).broadcast_to({kCount, 2})}};
  const Program changed = simplified_graph(program);
  CHECK(Interpreter(changed, {{"N", kCount}}).run(inputs) ==
        Interpreter(program, {{"N", kCount}}).run(inputs));
  return count_equations_with(changed, Op::Reduce) == 0;
}

}  // namespace

TEST_CASE("batch norm folds into convolutions of random shapes, with their padding") {
  std::mt19937 random(5);
  for (int trial = 0; trial < 20; ++trial) {
    const auto up_to = [&](unsigned most) { return 1 + random() % most; };
    const auto groups = up_to(3);
    const auto channels = up_to(3);
    const auto filters = groups * (1 + up_to(2));
    const auto window = up_to(3);
    const std::string type = trial % 4 == 0 ? "f64" : "f32";
    Words args = {fmt::format("x: input {}[N, {}, 5]", type, groups * channels),
                  fmt::format("w: param {}[{}, {}, {}]", type, filters, channels, window),
                  fmt::format("y: output {}[N, {}, {}]", type, filters, 8 - window)};
    for (const char* name : {"bias", "centre", "variance", "gain", "shift"})
      args.push_back(fmt::format("{}: param {}[{}]", name, type, filters));
    CAPTURE(trial);
    CHECK(is_biased_sum(
        value_after_folding(args, {fmt::format("z = nn.conv(x, w, bias, padding=1, groups={})", groups),
                                   "y = nn.batch_norm(z, centre, variance, gain, shift)"})));
  }
}

TEST_CASE("a scale is folded only where the weights can take it") {
  const auto folds = [](const std::string& scales, const std::string& result) {
    return is_biased_sum(value_after_folding(
        {"x: input f32[3, 4]", "w: param f32[4, 3]", "s: param f32[3] = " + scales, "y: output f32[3, 3]"},
        {"z[i, j] = sum[k](x[i, k] * w[k, j])", "y[i, j] = " + result}));
  };
  CHECK(folds("[2, 0, -3]", "z[i, j] * s[j] + 1"));
  CHECK(folds("[2, 5, -3]", "7 - (z[i, j] + s[j]) / s[j]"));

  CHECK(!folds("[2, 0, -3]", "z[i, j] / s[j] + 1"));
  CHECK(!folds("[2, inf, -3]", "z[i, j] * s[j] + 1"));
  CHECK(!folds("[2, nan, -3]", "z[i, j] * s[j] + 1"));
  CHECK(!folds("[2, 1e-39, -3]", "z[i, j] * s[j] + 1"));
  CHECK(!folds("[2, 5, -3]", "z[i, j] * s[i] + 1"));
  CHECK(!folds("[2, 5, -3]", "z[i, j] * s[j] + w[0, j] * x[0, 0]"));
  CHECK(!folds("[2, 5, -3]", "z[i, j] * s[j] + z[i, j]"));
  CHECK(!folds("[2, 5, -3]", "z[i, j] * s[j] + 12582912 - 12582912"));

  const Program quantised =
      with_weights(flat_program({"x: input f32[4]", "w: param f32[4, 3]", "y: output f32[3]"},
                                {"y[j] = round(sum[k](x[k] * w[k, j]) / 10)"}));
  CHECK(count_equations_with(after(fold_scales, quantised), Op::Div) == 1);
}

TEST_CASE("a scale leaves a product's factor only if it is moderate, and nothing else reads the factor") {
  const auto hoists = [](const std::string& scale, const std::string& rest) {
    const Program program = flat_program({"x: input f32[4, 4]", "y: output f32[4, 4]"},
                                         {"a = x * " + scale, "y[i, j] = sum[k](a[i, k] * x[k, j])" + rest});
    const Program changed = hoist_scales(program);
    check_nearly_as(changed, program);
    return changed.top->nodes.front().as<Equation>()->value->op == Op::Read;
  };
  CHECK(hoists("0.3", ""));
  CHECK(!hoists("1e-20", ""));
  CHECK(!hoists("0.3", " + a[i, j]"));
}

TEST_CASE("a one-hot product becomes a gather, for any position") {
  const std::string finite = "[[1, 2], [3, -4], [5, 6], [7, 8.5]]";
  const std::string product = "z[i, j] = sum[k](hot[i, k] * w[k, j])";
  for (const std::string type : {"i64", "i32", "u8"}) {
    CAPTURE(type);
    CHECK(becomes_gather(one_hot_design(type, finite, {"hot = f32(nn.one_hot(ids, 4))", product, "y = z"})));
  }
  const std::string from_two = "hot[i, k] = f32(1) if ids[i] == k + 2 else 0 for k < 4";
  CHECK(becomes_gather(one_hot_design("i64", finite, {from_two, product, "y = exp(z + 1) * x + z"})));
  CHECK(becomes_gather(params_to_constants(
      flat_program({"ids: input i64[N]", "w: param f32[4, 2] = " + finite, "y: output f32[N, 2]"},
                   {"y[i, j] = sum[k](f32(ids[i + j - 1] == k) * w[k, j]) if j > 0 else 0"}))));

  CHECK(!becomes_gather(
      one_hot_design("i64", "[[1, 2], [3, inf], [5, 6], [7, 8]]", {from_two, product, "y = z"})));
  CHECK(!becomes_gather(
      one_hot_design("i64", finite, {"hot[i, k] = f32(ids[i] == 2 * k) for k < 4", product, "y = z"})));
  CHECK(!becomes_gather(
      one_hot_design("i64", finite, {"hot[i, k] = f32(ids[i] <= k) for k < 4", product, "y = z"})));
}

TEST_CASE("the activation after a one-hot product is part of the table") {
  const Program changed = simplified_graph(one_hot_design(
      "i32", "[[1, 2], [3, -4], [5, 6], [7, 8.5]]",
      {"hot = f32(nn.one_hot(ids, 4))", "z[i, j] = sum[k](hot[i, k] * w[k, j])", "y = z * tanh(z + 1) + x"}));
  CHECK(count_nodes<Equation>(changed) == 1);
  CHECK(count_equations_with(changed, Op::Tanh) == 0);
}

}  // namespace hdfg::small_designs
