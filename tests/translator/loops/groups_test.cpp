// That equations share a kernel where they should and nowhere else, and compute what the interpreter does.
#include "tests/translator/cpp/support.h"

namespace hdfg {
namespace {

using loops::Schedule;

Program grouped_program(const std::vector<std::string>& args, const std::vector<std::string>& body) {
  return load_yaml("import: [nn]\n" + design_of(args, body)).program;
}

int groups_in(const Program& program, Schedule kind) { return schedules_of(program)[kind]; }

}  // namespace

TEST_CASE("rows of any length and rank are grouped, with a sum before them") {
  const Program program = grouped_program(
      {"x: input f32[9, 300]", "r: input f32[9, 300]", "rough: output f32[9, 300]", "few: input f32[600, 3]",
       "short: output f32[600, 3]", "image: input f32[3, 5, 4, 9]", "planes: output f32[3, 5, 4, 9]"},
      {"h = x + r", "centre[i] = mean[j](h[i, j])", "power[i] = mean[j](h[i, j] ** 2)",
       "rough[i, j] = (h[i, j] - centre[i]) * rsqrt(power[i])", "top[i] = max[j](few[i, j])",
       "short[i, j] = few[i, j] - top[i]", "least[c] = min[n, p, q](image[n, c, p, q])",
       "planes[n, c, p, q] = image[n, c, p, q] - least[c]"});
  CHECK(check_equals_reference(program));
  CHECK(groups_in(program, Schedule::Rows) == 3);
  // The sum lies where the result will be.
  CHECK(count_of(source_of(program), "h_per_worker") == 0);
}

TEST_CASE("column sums, and products with a vector, are not taken row by row") {
  const Program program = grouped_program(
      {"x: input f32[64, 64]", "v: input f32[64]", "y: output f32[64, 64]", "z: output f32[64, 64]"},
      {"total[j] = sum[i](x[i, j])", "y[i, j] = x[i, j] - total[j]", "dot[i] = sum[k](x[i, k] * v[k])",
       "z[i, j] = dot[i] * v[j]"});
  CHECK(groups_in(program, Schedule::Rows) == 0);
}

TEST_CASE("attention keeps its scores in a tile, at any length") {
  const Program program =
      grouped_program({"q: input f32[3, L, 8]", "k: input f32[3, S, 8]", "v: input f32[3, S, 12]",
                       "keep: input bool[3, L, S]", "rough: output f32[3, L, 12]"},
                      {"rough = nn.scaled_dot_product_attention(q, k, v, keep, is_causal=true)"});
  CHECK(check_equals_reference(program, {{"L", 131}, {"S", 37}}));
  CHECK(check_equals_reference(program, {{"L", 2}, {"S", 0}}));
  CHECK(groups_in(program, Schedule::Attention) == 1);
  CHECK(count_of(source_of(program), "HDFG_KERNEL void") == 1);
}

TEST_CASE("a product joins its rows only where its other factor stays in the cache") {
  const auto count_for = [](const std::string& depth) {
    return groups_in(grouped_program({"x: input f32[512, " + depth + "]", "w: input f32[" + depth + ", 64]",
                                      "y: output f32[512, 64]"},
                                     {"s[i, j] = sum[k](x[i, k] * w[k, j])", "y = nn.softmax(s)"}),
                     Schedule::Attention);
  };
  CHECK(count_for("32") == 1);
  CHECK(count_for("4096") == 0);
}

TEST_CASE("an optimiser's updates are one loop, in place") {
  const Program program = grouped_program(
      {"g: input f32[70, 131]", "m: state f32[70, 131]", "v: state f32[70, 131]", "w: state f32[70, 131]"},
      {"clipped = max(g, -2)", "m = 2 * m + clipped", "v = v + clipped * clipped", "w -= m * v"});
  check_on_every_cpu(program);
  const std::string source = source_of(program);
  CHECK(groups_in(program, Schedule::Siblings) == 1);
  CHECK(count_of(source, "lanes.store(") == 3);
  CHECK(count_of(source, "arena") == 0);
}

TEST_CASE("equations that read each other elsewhere, or may fail, are no siblings") {
  const Program program = grouped_program({"x: input f32[40]", "at: input i64[40]", "a: output f32[40]",
                                           "b: output f32[40]", "c: output f32[40]"},
                                          {"a = x + 1", "b[i] = a[39 - i] * x[i]", "c[i] = b[i] + x[at[i]]"});
  CHECK(groups_in(program, Schedule::Siblings) == 0);
}

TEST_CASE("chained stencils are tiled, whatever their borders") {
  const Program program =
      grouped_program({"u: input f32[H, W]", "y: output f32[H, W]"},
                      {"a[i, j] = u[max(i - 1, 0), j] + (u[i, j + 1] if j + 1 < W else 0) for i < H, j < W",
                       "b[i, j] = (a[i - 2, j] if i >= 2 else 1) - a[min(i + 1, H - 1), j] for i < H, j < W",
                       "y[i, j] = a[i, j] + (b[i, j - 1] if j > 0 else 0) * b[i, j] for i < H, j < W"});
  CHECK(groups_in(program, Schedule::Stencils) == 1);
  for (const auto& [height, width] : {std::pair(70, 1100), std::pair(1, 1), std::pair(3, 0)})
    CHECK(check_equals_reference(program, {{"H", height}, {"W", width}}));
}

TEST_CASE("stencils stay apart where they may fail or are needed whole") {
  const auto count_for = [](const std::vector<std::string>& args, const std::string& last) {
    return groups_in(grouped_program(args, {"a[i] = u[i] + u[i + 1] for i < N - 1", last}),
                     Schedule::Stencils);
  };
  const std::string near = "y[i] = a[i] * a[i + 1]";
  CHECK(count_for({"u: input f32[N]", "y: output f32[N - 2]"}, near) == 1);
  CHECK(count_for({"u: input f32[N]", "y: output f32[900]"}, near) == 0);
  CHECK(count_for({"u: input f32[N]", "a: output f32[N - 1]", "y: output f32[N - 2]"}, near) == 0);
  CHECK(count_for({"u: input f32[N]", "y: output f32[N - 2]"}, "y[i] = a[i] * a[N - 2 - i]") == 0);
}

TEST_CASE("stencils that update a state in place stay apart") {
  const auto count_for = [](const std::string& result) {
    return groups_in(grouped_program({"u: state f32[900000]", "y: output f32[900000]"},
                                     {"y = 0", "a[i] = u[i] + u[i + 1] for i < 899999",
                                      result + "[i] = a[i] * a[i + 1] if i < 899998 else 0 for i < 900000"}),
                     Schedule::Stencils);
  };
  CHECK(count_for("y") == 1);
  CHECK(count_for("u") == 0);
}

}  // namespace hdfg
