// Depthwise convolutions and pools, and the loops that whole convolutional networks take.
#include <random>

#include "tests/translator/cpp/support.h"

namespace hdfg {
namespace {

int windows_in(const Program& program, const TranslateOptions& options = {}) {
  return schedules_of(program, options)[loops::Schedule::Windows];
}

/// One axis of a window that slides with padding.
struct SlidingSide {
  int size;
  int taps;
  int stride;
  int dilation;
  int before;
  int results;

  explicit SlidingSide(std::mt19937& random)
      : size(static_cast<int>(random() % 19) + 1),
        taps(static_cast<int>(random() % 3) + 2),
        stride(static_cast<int>(random() % 3) + 1),
        dilation(static_cast<int>(random() % 2) + 1),
        before(static_cast<int>(random() % 4)),
        results(size / stride + 2) {}

  [[nodiscard]] std::string subscript(char position, char tap) const {
    return fmt::format("{} * {} + {} * {} - {}", stride, position, dilation, tap, before);
  }
};

}  // namespace

TEST_CASE("random windows slide across their channels") {
  constexpr int kWindows = 8;
  std::mt19937 random(5);
  std::vector<std::string> args;
  std::vector<std::string> body;
  for (int n = 0; n < kWindows; ++n) {
    const SlidingSide rows(random);
    const SlidingSide columns(random);
    const auto channels = 8 + random() % 14;
    const char* const type = std::array{"f32", "f64", "i32"}[n % 3];
    args.push_back(fmt::format("x{}: input {}[2, {}, {}, {}]", n, type, rows.size, columns.size, channels));
    args.push_back(fmt::format("w{}: input {}[{}, {}, {}]", n, type, rows.taps, columns.taps, channels));
    args.push_back(
        fmt::format("y{}: output {}[2, {}, {}, {}]", n, type, rows.results, columns.results, channels));
    body.push_back(
        fmt::format("y{0}[n, i, j, c] = max({1}[r < {2}, s < {3}]((x{0}[n, {4}, {5}, c] if 0 <= {4} < {6} "
                    "and 0 <= {5} < {7} "
                    "else {8}){9}), w{0}[0, 0, c])",
                    n, std::array{"sum", "max", "sum", "min"}[n % 4], rows.taps, columns.taps,
                    rows.subscript('i', 'r'), columns.subscript('j', 's'), rows.size, columns.size, n % 3,
                    n % 4 == 0 ? fmt::format(" * w{}[r, s, c]", n) : ""));
  }
  const Program program = load_yaml(design_of(args, body), {}).program;
  CHECK(windows_in(program) == kWindows);
  CHECK(windows_in(program, {.optimize = false}) == 0);
  check_on_every_cpu(program);
}

TEST_CASE("windows take symbolic sizes, one axis, and epilogues that choose") {
  const Program program =
      load_yaml(
          design_of(
              {"x: input f32[H, W, C]", "w: input f32[3, 3, C]", "line: input f32[W, C]",
               "long: input f32[19, C]", "leaky: output f32[H, W, C]", "causal: output f32[W, C]",
               "down: output f32[H // 2, W, C]"},
              {("total[i, j, c] = sum[r, s](w[r, s, c] * (x[i + r - 1, j + s - 1, c] if 1 <= i + r <= H "
                "and 1 <= j + s <= W else 0)) for i < H, j < W"),
               "leaky[i, j, c] = total[i, j, c] if total[i, j, c] > 0 else total[i, j, c] / 4",
               "causal[t, c] = sum[k]((line[t + k - 18, c] if t + k >= 18 else 0) * long[k, c])",
               "down[i, j, c] = mean[r < 2](x[2 * i + r, j, c])"}),
          {})
          .program;
  CHECK(windows_in(program) == 3);
  for (const SymbolValues& sizes : {SymbolValues{{"H", 5}, {"W", 75}, {"C", 41}},
                                    {{"H", 1}, {"W", 1}, {"C", 1}},
                                    {{"H", 3}, {"W", 0}, {"C", 8}}}) {
    CHECK(check_equals_reference(program, sizes));
  }
}

TEST_CASE("what is no window keeps its plain loops, and the rows of a plane can serve as channels") {
  const Program program =
      load_yaml(
          design_of({"x: input f32[9, 9, 16]", "planes: input f32[16, 9, 40]", "columns: output f32[9, 16]",
                     "pooled: output f32[16, 8, 39]", "diagonal: output f32[8, 8, 16]",
                     "masked: output f32[9, 8, 16]"},
                    {"columns[j, c] = sum[i](x[i, j, c])",
                     "pooled[c, i, j] = max[r < 2, s < 2](planes[c, i + r, j + s]) + planes[c, i + 1, 0]",
                     "diagonal[i, j, c] = sum[r < 2](x[i + r, 8 - j - r, c])",
                     "masked[i, j, c] = sum[s < 2](x[i, j + s, c] if j + s < c else 0)"}),
          {})
          .program;
  CHECK(windows_in(program) == 1);
  CHECK(check_equals_reference(program));
}

TEST_CASE("a network of grouped, depthwise and transposed layers runs with its channels last") {
  const Program program =
      load_yaml(
          "import: [nn]\n" +
              design_of(
                  {"x: input f32[N, 3, H, 10]", "stem: param f32[16, 3, 3, 3]",
                   "depthwise: param f32[16, 1, 3, 3]", "grouped: param f32[32, 8, 3, 3]",
                   "twice: param f32[64, 1, 1, 3]", "up: param f32[64, 8, 2, 2]", "y: output"},
                  {"a = nn.relu6(nn.conv(x, stem, padding=1))",
                   "b = nn.relu6(nn.conv(a, depthwise, stride=2, padding=1, groups=16))",
                   "c = nn.max_pool(nn.relu6(nn.conv(b, grouped, padding=1, groups=2)), 3, 1, 1)",
                   "y = nn.conv_transpose(nn.conv(c, twice, padding=[0, 1], groups=32), up, stride=2)"}),
          {.params = {{"stem", small_numbers(DType::F32, {16, 3, 3, 3}, 1)},
                      {"depthwise", small_numbers(DType::F32, {16, 1, 3, 3}, 2)},
                      {"grouped", small_numbers(DType::F32, {32, 8, 3, 3}, 3)},
                      {"twice", small_numbers(DType::F32, {64, 1, 1, 3}, 4)},
                      {"up", small_numbers(DType::F32, {64, 8, 2, 2}, 5)}}})
          .program;
  std::map<loops::Schedule, int> used = schedules_of(program);
  CHECK(used[loops::Schedule::Windows] == 2);
  CHECK(used[loops::Schedule::Products] == 3);
  CHECK(check_equals_reference(program, {{"N", 2}, {"H", 7}}));
}

TEST_CASE("a product that is padded in its own equation still runs on the tile") {
  const Program program =
      load_yaml(design_of({"a: input f32[M, 20]", "b: input f32[20, 30]", "y: output f32[M + 3, 32]"},
                          {"y[i, j] = sum[k](a[i - 1, k] * b[k, j]) if 1 <= i <= M and j < 30 else 7 for i < "
                           "M + 3, j < 32"}),
                {})
          .program;
  CHECK(schedules_of(program)[loops::Schedule::Products] == 1);
  for (const int64_t rows : {0, 13}) CHECK(check_equals_reference(program, {{"M", rows}}));
}

}  // namespace hdfg
