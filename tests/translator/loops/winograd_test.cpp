// That Winograd's method takes the convolutions that it should and no others, and computes what the
// interpreter does. With symbolic sizes it is chosen for large images, and then tried on small ones.
#include <limits>
#include <random>

#include "hdfg/interpret/interpreter.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/compare.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

/// A design whose params hold small numbers.
struct LayerDesign {
  std::vector<std::string> args = {};
  std::vector<std::string> body = {};
  Bindings bindings = {};

  void add_weights(const std::string& name, const Sizes& shape, DType type = DType::F32) {
    args.push_back(
        fmt::format("{}: param {}{}", name, name_of(type), to_string(Shape(shape.begin(), shape.end()))));
    bindings.params.emplace(name, small_numbers(type, shape, args.size()));
  }
  [[nodiscard]] Program program() const {
    return load_yaml("import: [nn]\n" + design_of(args, body), bindings).program;
  }
};

int count_winograd_layers(const LayerDesign& design, const TranslateOptions& options = {}) {
  return schedules_of(design.program(), options)[loops::Schedule::Winograd];
}

/// One layer, channels last, with a padding of one.
LayerDesign one_padded_layer(const std::string& size, int64_t channels, int64_t filters) {
  LayerDesign design{
      {fmt::format("x: input f32[{0}, {0}, {1}]", size, channels),
       fmt::format("rough: output f32[{0}, {0}, {1}]", size, filters)},
      {fmt::format("rough[i, j, f] = sum[r, s, c]((x[i + r - 1, j + s - 1, c] if 1 <= i + r <= {0} and "
                   "1 <= j + s <= {0} else 0) * w[r, s, c, f])",
                   size)}};
  design.add_weights("w", {3, 3, channels, filters});
  return design;
}

}  // namespace

TEST_CASE("Winograd takes 3 by 3 convolutions in any layout, with any input and any epilogue") {
  LayerDesign design{
      {"x: input f32[N, H + 2, W + 2, 19]", "planes: input f32[N, 19, H, W]", "skip: input f32[N, H, W, 37]",
       "one: input f32[H + 2, W + 2, 19]", "pairs: input f32[H + 2, W + 2, 2, 16]",
       "rough_last: output f32[N, H, W, 37]", "rough_first: output f32[N, 37, H, W]",
       "rough_flipped: output f32[W, H, 37]", "rough_holed: output f32[H, W, 37]",
       "rough_groups: output f32[H, W, 2, 16]", "rough_inner: output f32[H + 2, W + 2, 37]"},
      {("rough_last[n, i, j, f] = max(w[f, 0, 0, 0] + sum[r, s, c](x[n, i + r, j + s, c] * w[f, c, r, s]) + "
        "skip[n, i, j, f], 0)"),
       "rough_first = nn.conv(planes, w, padding=1)",
       "rough_flipped[j, i, f] = sum[c, s, r](w[f, c, r, s] * abs(one[i + 2 - r, j + 2 - s, c]))",
       ("rough_holed[i, j, f] = sum[c, r, s]((one[i + r, j + s, c] if i + r != 2 and j + s < W else 0) * "
        "w[f, c, r, s])"),
       "rough_groups[i, j, g, f] = sum[r, s, c](pairs[i + r, j + s, g, c] * v[g, r, s, c, f])",
       "rough_inner[i, j, f] = 0",
       ("rough_inner[i, j, f] = sum[r, s, c](one[i + r - 1, j + s - 1, c] * w[f, c, r, s]) "
        "for 1 <= i < H + 1, 1 <= j < W + 1")}};
  design.add_weights("w", {37, 19, 3, 3});
  design.add_weights("v", {2, 3, 3, 16, 16});
  CHECK(count_winograd_layers(design) == 6);
  CHECK(count_winograd_layers(design, {.disabled_passes = {"winograd"}}) == 0);
  check_on_every_cpu(design.program(), {{"N", 2}, {"H", 5}, {"W", 3}});
  CHECK(check_equals_reference(design.program(), {{"N", 1}, {"H", 0}, {"W", 3}}));
}

TEST_CASE("Winograd leaves small layers, other windows and changing weights to the plain sum") {
  CHECK(count_winograd_layers(one_padded_layer("32", 32, 32)) == 1);
  CHECK(count_winograd_layers(one_padded_layer("8", 32, 32)) == 0);
  CHECK(count_winograd_layers(one_padded_layer("128", 8, 64)) == 0);
  CHECK(count_winograd_layers(one_padded_layer("2", 256, 256)) == 0);

  LayerDesign others{
      {"x: input f32[1, 32, 40, 40]", "changing: input f32[32, 32, 3, 3]",
       "strided: output f32[1, 32, 19, 19]", "dilated: output f32[1, 32, 36, 36]",
       "wide: output f32[1, 32, 38, 36]", "learnt: output f32[1, 32, 38, 38]",
       "precise: output f64[1, 32, 38, 38]"},
      {"strided = nn.conv(x, w, stride=2)", "dilated = nn.conv(x, w, dilation=2)", "wide = nn.conv(x, v)",
       "learnt = nn.conv(x, changing)", "precise = nn.conv(f64(x), u)"}};
  others.add_weights("w", {32, 32, 3, 3});
  others.add_weights("v", {32, 32, 3, 5});
  others.add_weights("u", {32, 32, 3, 3}, DType::F64);
  CHECK(count_winograd_layers(others) == 0);
}

TEST_CASE("Winograd takes smaller tiles on smaller images, and reads a padded input in place") {
  for (const auto& [size, tile] :
       {std::pair("14", "<4, 4>"), std::pair("12", "<4, 2>"), std::pair("7", "<2, 2>")}) {
    const std::string source = source_of(one_padded_layer(size, 256, 256).program());
    CHECK(count_of(source, fmt::format("winograd::convolve{}", tile)) == 1);
    CHECK(count_of(source, "pixels") == 0);
  }
  CHECK(check_equals_reference(one_padded_layer("7", 48, 50).program()));
  CHECK(check_equals_reference(one_padded_layer("11", 31, 32).program()));
}

TEST_CASE("layers that share weights have them transformed once") {
  LayerDesign design{
      {"x: input f32[1, 16, H, W]", "y: output f32[1, 16, H, W]"},
      {"a = nn.conv(x, w, padding=1)", "b = nn.conv(a, v, padding=1)", "y = nn.conv(b, w, padding=1)"}};
  design.add_weights("w", {16, 16, 3, 3});
  design.add_weights("v", {16, 16, 3, 3});
  CHECK(count_winograd_layers(design) == 3);
  CHECK(count_of(source_of(design.program()), "winograd::pack") == 2);
}

TEST_CASE("Winograd is right for random sizes and paddings") {
  constexpr int kLayers = 6;
  std::mt19937 random(5);
  const auto draw = [&](int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random()) % (most - least + 1);
  };
  LayerDesign design;
  SymbolValues symbols;
  for (int n = 0; n < kLayers; ++n) {
    const int64_t channels = draw(16, 24);
    const int64_t filters = draw(13, 40);
    const int64_t top = draw(0, 3);
    const int64_t left = draw(0, 3);
    design.args.push_back(fmt::format("x{0}: input f32[N{0}, H{0}, W{0}, {1}]", n, channels));
    const int64_t more_rows = top + draw(0, 2);
    const int64_t more_columns = left + draw(0, 2);
    design.args.push_back(fmt::format("rough{0}: output f32[N{0}, H{0} + {1} - 2, W{0} + {2} - 2, {3}]", n,
                                      more_rows, more_columns, filters));
    design.add_weights(fmt::format("w{}", n), {filters, 3, 3, channels});
    design.body.push_back(fmt::format(
        "rough{0}[n, i, j, f] = sum[r, s, c]((0 if i + r < {1} or i + r >= H{0} + {1} or j + s < {2} or "
        "j + s >= W{0} + {2} else x{0}[n, i + r - {1}, j + s - {2}, c]) * w{0}[f, r, s, c])",
        n, top, left));
    // The first has more tiles than a block holds.
    symbols[fmt::format("N{}", n)] = n == 0 ? 40 : draw(1, 2);
    symbols[fmt::format("H{}", n)] = n == 0 ? 3 : draw(3, 10);
    symbols[fmt::format("W{}", n)] = n == 0 ? 3 : draw(3, 10);
  }
  CHECK(count_winograd_layers(design) == kLayers);
  CHECK(check_equals_reference(design.program(), symbols));
}

TEST_CASE("Winograd puts infinities and NaN where the plain sum does, and survives its own overflow") {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  LayerDesign design = one_padded_layer("S", 16, 16);
  std::get<Tensor>(design.bindings.params.at("w")).set(100, real_scalar(kInfinity, DType::F32));
  REQUIRE(count_winograd_layers(design) == 1);
  const Program program = design.program();
  const SymbolValues symbols{{"S", 6}};
  CppKernel kernel(program, symbols);
  Interpreter reference(program, symbols);
  for (const double wild : {kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN(), 8e37}) {
    INFO(wild);
    NamedTensors inputs = small_inputs(program, symbols);
    inputs.at("x").set((6 * 2 + 3) * 16 + 5, real_scalar(wild, DType::F32));
    CHECK(difference("rough", kernel.run(inputs).at("rough"), reference.run(inputs).at("rough"), 1e-5)
              .value_or("") == "");
  }
}

}  // namespace hdfg
