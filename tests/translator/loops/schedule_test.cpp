// That each schedule is chosen where it should be and nowhere else, and computes what the interpreter does.
#include "hdfg/flatten/flatten.h"
#include "hdfg/passes/passes.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/support.h"
#include "translator/loops/lower.h"
#include "translator/loops/memory_plan.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

using Words = std::vector<std::string>;

Program program_of(const Words& args, const Words& body, const Words& locals = {},
                   const Bindings& bindings = {}) {
  return load_yaml(design_of(args, body, locals), bindings).program;
}

/// Gives the source, once it is known to be right.
std::string checked_source(const Program& program, const SymbolValues& symbols = {}) {
  CHECK(check_equals_reference(program, symbols));
  return source_of(program);
}

loops::MemoryPlan memory_of(const Program& program) {
  return loops::plan_memory(loops::lower(run_passes(flatten(program), false), {}));
}

}  // namespace

TEST_CASE("contractions run on the tile, whatever their form") {
  const Program program = program_of(
      {"a: input f32[M, 37]", "b: param f32[37, 70]", "q: input f64[3, 19, 20]",
       "image: input f32[2, 3, 9, 11]", "filters: input f32[8, 3, 3, 3]", "bytes: input u8[20, 30]",
       "dense: output f32[M, 70]", "gram: output f64[3, 19, 19]", "maps: output f32[2, 8, 9, 11]",
       "wide: output i32[30, 30]", "updated: output f32[37, 37]"},
      {"dense[i, j] = max(sum[k](a[i, k] * b[k, j]) + b[0, j], 0)",
       "gram[h, i, j] = sum[k](q[h, i, k] * q[h, j, k])",
       ("maps[n, f, i, j] = sum[c, r, s]((image[n, c, i + r - 1, j + s - 1] if 1 <= i + r < 10 and "
        "1 <= j + s < 12 else 0) * filters[f, c, r, s])"),
       "wide[i, j] = sum[k](i32(bytes[k, i]) * i32(bytes[k, j]))",
       "updated[i, j] -= a[k, i] * a[k, j] for k < M"},
      {}, {.params = {{"b", small_numbers(DType::F32, {37, 70}, 1)}}});
  const std::string source = checked_source(program, {{"M", 101}});
  CHECK(count_of(source, "rt::multiply") == 5);
  CHECK(count_of(source, "rt::pack(") == 1);
  CHECK(count_of(source_of(program, {.optimize = false}), "lanes") == 0);
}

TEST_CASE("a matrix times a vector is streamed, and a filter runs on plain vectors with several sums") {
  const std::string source =
      checked_source(program_of({"m: input f32[40, 70]", "x: input f32[N]", "v: input f32[70]",
                                 "rows: output f32[40]", "fir: output f32[N - 69]"},
                                {"rows[i] = sum[k](m[i, k] * v[k])", "fir[n] = sum[k](v[k] * x[n + k])"}),
                     {{"N", 9000}});
  CHECK(count_of(source, "rt::multiply(") == 0);
  CHECK(count_of(source, "rt::multiply_along_depth<1>") == 1);
  CHECK(count_of(source, "rt::for_lanes<float, 8>") == 1);
}

TEST_CASE("a softmax is one kernel, whose temporaries hold a few rows") {
  const Words softmax = {"top[i] = max[j](x[i, j])", "e[i, j] = exp(x[i, j] - top[i])",
                         "total[i] = sum[j](e[i, j])", "rough[i, j] = e[i, j] / total[i]"};
  const std::string source = checked_source(
      program_of({"x: input f32[M, N]", "rough: output f32[M, N]"}, softmax), {{"M", 403}, {"N", 77}});
  CHECK(count_of(source, "HDFG_KERNEL") == 1);
  CHECK(count_of(source, "total_per_worker + ") == 1);
  CHECK(count_of(source, " e_per_worker") == 0);  // It lies in the output's row.
}

TEST_CASE("a row is divided by a sum whose inverse overflows") {
  const Program program = program_of(
      {"x: input f32[4, 16]", "y: output f32[4, 16]"},
      {"e = (abs(x) + 1) * 2.0 ** -145", "total[i] = sum[j](e[i, j])", "y[i, j] = e[i, j] / total[i]"});
  CHECK(count_of(checked_source(program), "rt::isinf(") == 1);
}

TEST_CASE("equations that read other rows do not share a loop") {
  const std::string source =
      checked_source(program_of({"x: input f32[16, 16]", "y: output f32[16, 16]"},
                                {"total[i] = sum[j](x[i, j])", "y[i, j] = x[i, j] - total[15 - i]"}));
  CHECK(count_of(source, "HDFG_KERNEL") == 2);
}

TEST_CASE("borders are split off, and the interior has no guard") {
  const Program program =
      program_of({"x: input f32[N]", "w: input f32[5]", "step: output f32[N]", "padded: output f32[N]"},
                 {"step[i] = x[i] - (x[i - 1] if i > 0 else 0)",
                  "padded[i] = sum[k if 2 <= i + k < N + 2](w[k] * x[i + k - 2])"});
  const std::string source = source_of(program);
  CHECK(count_of(source, "lanes.load(&x[i - 1])") == 1);
  CHECK(count_of(source, "lanes.load(&x[i + k - 2])") == 1);
  CHECK(count_of(source, "rt::select") == 0);
  for (const int64_t size : {0, 3, 100}) CHECK(check_equals_reference(program, {{"N", size}}));
}

TEST_CASE("updates in a rolled loop copy nothing") {
  const std::string source =
      checked_source(program_of({"x: input f32[T, 20]", "y: output f32[T, 20]"},
                                {"y = 2 * x",
                                 "{for: 1 <= t < T, do: ['y[t] -= y[t - 1]', {if: 'x[t, 0] > 0', then: "
                                 "['y[t, 0] += 1']}, 'y[t, j] = y[t, 19 - j]']}"}),
                     {{"T", 30}});
  CHECK(count_of(source, "rt::copy(") == 0);
  // Only the reversal reads what it writes.
  CHECK(count_of(source, "All is read before") == 1);
}

TEST_CASE("carried values that change places are not lost") {
  CHECK(check_equals_reference(
      program_of({"x: input i32[3]", "a: state i32[3] = 1", "b: state i32[3] = 2", "y: output i32[3]"},
                 {"y = x", "{for: t < 5, do: [old = a, a = b, b = y, y = old, 'y[t % 3] += t']}", "old = a",
                  "a = b", "b = old"})));
}

TEST_CASE("a loop's counter does not overflow past its last value") {
  CHECK(check_equals_reference(
      program_of({"n: input i64", "up: output i64", "down: output i64"},
                 {"{for: 9223372036854775800 <= t < 9223372036854775807, step: 5, do: [up += t % 10 + 1]}",
                  "{for: n + 9 > t >= n, step: 4, do: [down = 10 * down + t]}"})));
}

TEST_CASE("only work that pays is shared among threads") {
  const auto shares = [](const std::string& size) {
    return count_of(
        source_of(program_of({"x: input f32[" + size + "]", "y: output f32[" + size + "]"}, {"y = tanh(x)"})),
        "rt::parallel(");
  };
  CHECK(shares("100") == 0);
  CHECK(shares("1000000") == 1);
  CHECK(shares("N") == 1);
}

TEST_CASE("a proved subscript has no check, and a linear one is checked outside its loop") {
  CHECK(
      count_of(source_of(program_of({"x: input f32[N + 1]", "y: output f32[N]"}, {"y[i] = x[i + 1] - x[i]"})),
               "return 3;") == 0);
  const Program program = program_of({"x: input f32[N]", "y: output f32[M]"}, {"y[i] = x[i + 2] for i < M"});
  const std::string source = source_of(program);
  CHECK(source.find("return 3;") < source.find("rt::for_lanes"));
  CHECK(check_equals_reference(program, {{"N", 22}, {"M", 20}}));
  CHECK(check_equals_reference(program, {{"N", 0}, {"M", 0}}));
  CHECK(!check_equals_reference(program, {{"N", 21}, {"M", 20}}));
}

TEST_CASE("a bad subscript in a threaded loop is reported at its equation") {
  const Program program =
      program_of({"table: input f32[4, 64]", "ids: input i32[9000]", "y: output f32[9000, 64]"},
                 {"y[n, j] = table[ids[n], j]"});
  CHECK(count_of(source_of(program), "rt::parallel(") == 1);
  CppKernel kernel(program, {});
  NamedTensors inputs = {{"table", Tensor(DType::F32, {4, 64})}, {"ids", Tensor(DType::I32, {9000})}};
  inputs["ids"].set(8999, integer_scalar(4));
  check_refusal([&] { kernel.run(inputs); }, {"design.yaml:8:", "subscript of 'table'", "table[ids[n], j]"});
  inputs["ids"].set(8999, integer_scalar(3));
  CHECK(kernel.run(inputs).at("y").size() == 9000 * 64);
}

TEST_CASE("a negative size is an error only in a block that runs") {
  const auto with_condition = [](const std::string& condition) {
    return program_of(
        {"x: input f32[N]", "y: output f32"},
        {"{if: '" + condition +
         "', then: ['d[i] = x[i + 3] - x[i] for i < N - 3', 'y = sum[i](d[i]) * max[i](d[i])']}"});
  };
  CHECK(check_equals_reference(with_condition("x[0] > 100"), {{"N", 2}}));
  CHECK(check_equals_reference(with_condition("x[0] < 100"), {{"N", 9}}));
  CHECK(!check_equals_reference(program_of({"x: input f32[N]", "y: output f32[N - 3]"}, {"y[i] = x[i + 3]"}),
                                {{"N", 2}}));
}

TEST_CASE("a table that no run changes is computed once") {
  const std::string source = checked_source(program_of(
      {"x: input f32[40]", "rough: output f32[40]"},
      {"basis[i, k] = cos(pi * i * k / 40) for i < 40, k < 40", "rough[i] = sum[k](basis[i, k] * x[k])"}));
  CHECK(source.rfind("compute_basis(") < source.find("int model_run("));
}

TEST_CASE("temporaries that are not live together share memory") {
  const Words chain = {"a = x + 1", "b = a * a", "c = b + 1", "d = c * c", "y = d + 1"};
  CHECK(memory_of(program_of({"x: input f32[160]", "y: output f32[160]"}, chain)).fixed.bytes == 2 * 640);
  CHECK(memory_of(program_of({"x: input f32[N]", "y: output f32[N]"}, chain)).slots.size() == 2);
  // `a` is needed again by the next pass, after `b` is written.
  const Words loop = {"a = x + 1", "{for: t < 3, do: ['y[t] = a[t]', b = x * t, 'y[t] += b[t]']}"};
  CHECK(memory_of(program_of({"x: input f32[160]", "y: output f32[160]"}, loop)).fixed.bytes == 2 * 640);
}

TEST_CASE("complex numbers, lists, large integers and the functions that have no vector form") {
  CHECK(check_equals_reference(program_of(
      {"x: input f32[20]", "n: input i64[20]", "rough: output c64[20]", "rough_real: output f64[20]",
       "hash: output i64[20]", "listed: output f32[3]", "narrow: output bf16[2]"},
      {"z = complex(x, 1)",
       ("rough[i] = exp(z[i]) / z[i] + sqrt(z[i]) ** 3 + conj(z[i]) * mean[k if k > i - 2](z[k]) + "
        "c64(bool(z[i]))"),
       "rough_real = atan2(f64(x), 3) + f64(abs(z)) + f64(x) % 1.5 + log1p(abs(f64(x))) + f64(isnan(z))",
       "hash[i] = (i * 6364136223846793005 + 1442695040888963407) * n[i] + i * i * i * 200000000",
       "listed = [x[0], -x[1], mean[k if x[k] > 0](x[k])]", "narrow[i] = halves[i] * bf16(x[i]) for i < 2"},
      {"halves: const bf16[2] = [0.5, -1.25]"})));
}

TEST_CASE("a state whose shape is not known is refused") {
  check_refusal(
      [] {
        return source_of(program_of({"x: input f32[N]", "s: state f32[N]"}, {"s += x"}));
      },
      {"'s'", "--dim N"});
}

TEST_CASE("padding of small fixed sizes survives the compiler's own vectoriser") {
  checked_source(program_of({"x: input f32[2, 4, 3, 4]", "y: output f32[2, 4, 7, 5]"},
                            {"y[n, c, i, j] = x[n, c, i - 2, j] if 2 <= i < 5 and j < 4 else 0 for j < 5"}));
}

TEST_CASE("the channels of a group need no bounds check") {
  const std::string source = checked_source(
      program_of({"x: input f32[4]", "y: output f32[36]"}, {"y[f] = sum[c < 2](x[2 * (f // 18) + c])"}));
  CHECK(count_of(source, "outside its axis") == 0);
}

}  // namespace hdfg
