#include "hdfg/passes/channels_last.h"

#include <doctest/doctest.h>
#include <fmt/ranges.h>

#include <random>

#include "hdfg/passes/analysis.h"
#include "hdfg/passes/inline_padding.h"
#include "hdfg/passes/passes.h"
#include "hdfg/print/equation.h"
#include "tests/support/behaviour.h"

namespace hdfg {
namespace {

/// A design as `channels-last` gets it, with whole numbers for its params.
Program network_of(const std::vector<std::string>& args, const std::vector<std::string>& body) {
  Program program = flatten(testing::program_of(fmt::format(
      "import: [array, nn, tf]\ncomponents:\n  main:\n    args:\n      - {}\n    body:\n      - {}\n",
      fmt::join(args, "\n      - "), fmt::join(body, "\n      - "))));
  std::mt19937 random(1);
  for (const Variable& variable : variables_of(*program.top)) {
    if (variable.port->kind == Kind::State || variable.name.find('/') != std::string::npos) continue;
    Tensor data(variable.type, *constant_sizes(variable.shape));
    for (int64_t n = 0; n < data.size(); ++n)
      data.set(n, integer_scalar(static_cast<int64_t>(random() % 5) - 2));
    program.values.emplace(variable.name, data);
  }
  for (const Pass& pass : all_passes()) {
    if (pass.run == put_channels_last) break;
    program = pass.run(program);
  }
  return program;
}

/// The interpreter adds in `double`, so the new order of a sum's terms does not show.
Program with_channels_last(const Program& program) {
  Program changed = inline_padding(put_channels_last(program));
  testing::check_behaves_as(changed, testing::behaviour_of(program));
  return changed;
}

/// Those of the results of its equations, in order.
std::string computed_shapes(const Program& program) {
  std::vector<std::string> shapes;
  for_each_node(program.top->nodes, [&](const Node& node) {
    if (node.as<Equation>() != nullptr)
      shapes.push_back(to_string(program.top->value(node.outputs[0]).shape));
  });
  return fmt::format("{}", fmt::join(shapes, " "));
}

}  // namespace

TEST_CASE(
    "channels go last from the stem to the global mean, and only the dense layers store their padding") {
  const Program program = with_channels_last(network_of(
      {"x: input f32[N, 3, 9, 11]", "stem: param f32[8, 3, 3, 3]", "wide: param f32[24, 8, 1, 1]",
       "depthwise: param f32[24, 1, 3, 3]", "narrow: param f32[8, 24, 1, 1]", "y: output f32[N, 8]"},
      {"a = nn.relu(nn.conv(x, stem, stride=2, padding=1))",
       "b = nn.conv(nn.relu(nn.conv(nn.conv(a, wide), depthwise, padding=1, groups=24)), narrow) + a",
       "c = nn.max_pool(b, 3, 2, 1)", "y[n, f] = mean[i, j](c[n, f, i, j])"}));
  CHECK(computed_shapes(program) ==
        "[N, 3, 11, 13] [N, 5, 6, 8] [N, 5, 6, 24] [N, 5, 6, 24] [N, 5, 6, 8] [N, 3, 3, 8] [N, 8]");
  for (const Node& node : program.top->nodes) {
    const Equation* equation = node.as<Equation>();
    if (equation != nullptr) CHECK(is_plain_definition(*equation, program.top->value(node.outputs[0]).shape));
  }
}

TEST_CASE("ports keep their layout, and are copied for a convolution that gains enough") {
  CHECK(computed_shapes(with_channels_last(
            network_of({"x: input f32[1, 8, 17]", "w: input f32[9, 8, 5]", "y: output f32[1, 9, 13]"},
                       {"y = nn.conv(x, w)"}))) == "[1, 17, 8] [1, 13, 9] [1, 9, 13]");
}

TEST_CASE("channels stay where they are if moving them would not pay") {
  const std::vector<std::pair<std::vector<std::string>, std::string>> designs = {
      {{"x: input f32[N]", "w: param f32[9]", "y: output f32[N - 8]"}, "y[n] = sum[k](w[k] * x[n + k])"},
      {{"x: input f32[1, 3, 9, 9]", "w: param f32[3, 3, 3, 3]", "y: output f32[1, 3, 9, 9]"},
       "y = nn.conv(nn.relu(nn.conv(x, w, padding=1)), w, padding=1)"},
      {{"x: input f32[1, 16, 99]", "w: param f32[16, 1, 5]", "y: output f32[1, 16, 99]"},
       "y = nn.conv(x, w, padding=2, groups=16)"},
      {{"x: input f32[1, 16, 9]", "w: param f32[16, 16, 1]", "y: output f32[1, 16, 9]"},
       "y = nn.conv(nn.relu(nn.conv(x, w)), w)"}};
  for (const auto& design : designs) {
    CAPTURE(design.second);
    const auto& [args, statement] = design;
    const Program program = network_of(args, {statement});
    CHECK(put_channels_last(program).top == program.top);
  }
}

TEST_CASE("a model whose channels are last already gains no copy") {
  CHECK(computed_shapes(with_channels_last(
            network_of({"x: input f32[1, 5, 6, 8]", "dense: param f32[3, 3, 8, 9]",
                        "depthwise: param f32[3, 3, 9, 1]", "y: output f32[1, 5, 6, 9]"},
                       {"y = tf.depthwise_conv(tf.conv(x, dense, same=true), depthwise, same=true)"}))) ==
        "[1, 7, 8, 8] [1, 5, 6, 9] [1, 5, 6, 9]");
}

TEST_CASE("channels stay last through loops and branches, but not in a state") {
  const Program program = with_channels_last(network_of(
      {"x: input f32[1, 8, 5]", "choice: input bool", "w: param f32[8, 8, 3]", "kept: state f32[1, 8, 5] = 1",
       "y: output f32[1, 8, 5]"},
      {"a = nn.conv(x, w, padding=1)",
       "for: t < 3\n        do:\n          - a = nn.conv(a, w, padding=1) + t",
       "if: choice\n        then:\n          - a = nn.conv(a, w, padding=1)", "y = a + kept", "kept = y"}));
  for (const Node& node : program.top->nodes) {
    if (!blocks_of(node).empty()) CHECK(program.top->value(node.outputs[0]).shape == Shape{1, 5, 8});
  }
  CHECK(testing::count_nodes<Loop>(program) + testing::count_nodes<Branch>(program) == 2);
}

TEST_CASE("only a layer that is large enough for Winograd's method reads through its padding") {
  const auto count_equations = [](int channels, int stride) {
    return testing::count_nodes<Equation>(inline_padding(
        put_channels_last(network_of({fmt::format("x: input f32[1, 40, 40, {}]", channels),
                                      fmt::format("w: param f32[3, 3, {}, 32]", channels),
                                      fmt::format("y: output f32[1, {0}, {0}, 32]", 40 / stride)},
                                     {fmt::format("y = tf.conv(x, w, strides={}, same=true)", stride)}))));
  };
  CHECK(count_equations(16, 1) == 1);
  CHECK(count_equations(16, 2) == 2);
  CHECK(count_equations(12, 1) == 2);
}

TEST_CASE("random networks of any rank compute the same with their channels last") {
  int changed = 0;
  for (unsigned seed = 0; seed < 24; ++seed) {
    std::mt19937 random(seed);
    const auto among = [&](std::initializer_list<int> choices) {
      return choices.begin()[random() % choices.size()];
    };
    const size_t rank = 1 + seed % 3;
    const auto sides = [&](int side) { return fmt::format("{}", fmt::join(std::vector(rank, side), ", ")); };
    int channels = among({1, 3, 8, 12});
    std::vector<std::string> args = {
        fmt::format("x: input f32[{}, {}, {}]", among({1, 2}), channels, sides(rank == 3 ? 2 : 5)),
        "y: output"};
    std::vector<std::string> body = {"a0 = x"};
    for (int layer = 1; layer <= 4; ++layer) {
      const std::string last = fmt::format("a{}", layer - 1);
      const int kind = layer == 1 ? 0 : among({0, 0, 1, 2, 3, 4, 5});
      const int groups = channels % 4 == 0 ? among({1, 2, channels}) : 1;
      const int filters = groups > 2 ? channels * among({1, 2}) : among({4, 8, 12});
      const int side = layer == 1 ? 3 : among({1, 2, 3});
      std::string value;
      if (kind == 0) {
        args.push_back(fmt::format("w{}: {} f32[{}, {}, {}]", layer,
                                   among({0, 1, 1}) == 0 ? "input" : "param", filters, channels / groups,
                                   sides(side)));
        value = fmt::format("nn.relu(nn.conv({}, w{}, stride={}, padding=1, groups={}))", last, layer,
                            among({1, 2}), groups);
        channels = filters;
      } else if (kind == 1) {
        args.push_back(fmt::format("w{}: param f32[{}, 8, {}]", layer, channels, sides(2)));
        value = fmt::format("nn.conv_transpose({}, w{}, stride={})", last, layer, rank == 3 ? 1 : 2);
        channels = 8;
      } else if (kind == 2) {
        value = fmt::format("array.concat({0}, -{0}, axis=1)", last);
        channels *= 2;
      } else {
        value = fmt::format(fmt::runtime(kind == 3   ? "nn.max_pool({0}, 3, 1, 1) + {0}"
                                         : kind == 4 ? "nn.avg_pool({0}, 2, 1, 1, count_include_pad=false)"
                                                     : "nn.softmax({0}, axis=1)"),
                            last);
      }
      body.push_back(fmt::format("a{} = {}", layer, value));
    }
    body.emplace_back("y = a4");
    INFO(fmt::format("{}\n{}", fmt::join(args, "\n"), fmt::join(body, "\n")));
    const Program program = network_of(args, body);
    changed += computed_shapes(with_channels_last(program)) != computed_shapes(program) ? 1 : 0;
  }
  CHECK(changed >= 12);
}

}  // namespace hdfg
