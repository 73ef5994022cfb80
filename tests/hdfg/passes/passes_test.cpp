#include "hdfg/passes/passes.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <array>
#include <set>

#include "frontends/load.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/interpret/interpreter.h"
#include "tests/hdfg/passes/small_designs.h"
#include "tests/support/refusal.h"

namespace hdfg::small_designs {
namespace {

/// How many equations are left once the producers that were fused have gone.
int count_after_fusion(const Words& args, const Words& body) {
  return count_nodes<Equation>(remove_dead_code(after(fuse_elementwise, flat_program(args, body))));
}

}  // namespace

TEST_CASE("params become constants, and a default stays as small as it was written") {
  Program program =
      flat_program({"x: input f32[N, 2]", "given: param f32[2] = 1", "row: param f32[N, 2] = [3, 4]",
                    "unused: param f32[9]", "y: output f32[N, 2]"},
                   {"y = x * given + row"});
  program.values.emplace("given", Tensor(real_scalar(10, DType::F32)).broadcast_to({2}));
  const Program changed = params_to_constants(program);
  CHECK(variables_of(*changed.top).empty());
  CHECK(count_nodes<Constant>(changed) == 2);
  const Tensor ones = Tensor(real_scalar(1, DType::F32)).broadcast_to({3, 2});
  CHECK(Interpreter(changed, {{"N", 3}}).run({{"x", ones}}).at("y").at(5).real == 14);
}

TEST_CASE("every missing param is named") {
  const Program program =
      flat_program({"w: param f32[2]", "y: output f32[2]"}, {"y = w + bias"}, {"bias: param f32[2]"});
  check_refusal([&] { return params_to_constants(program); },
                {"design.yaml:5", "--param w=", "'bias', f32[2]"});
}

TEST_CASE("a size that could be negative is still an error once its tensor has gone") {
  const Program program =
      flat_program({"x: input f32[N]", "y: output f32"}, {"d[i] = x[i + 3]", "y = 1"}, {"d: f32[N - 3]"});
  const Program changed = run_passes(program, true);
  CHECK(count_nodes<Equation>(changed) == 0);
  CHECK_THROWS_AS(Interpreter(changed, {{"N", 2}}).run({{"x", Tensor(DType::F32, {2})}}), Error);
  CHECK_NOTHROW(Interpreter(changed, {{"N", 3}}).run({{"x", Tensor(DType::F32, {3})}}));
  CHECK(count_nodes<Check>(check_sizes(
            flat_program({"x: input f32[2 * N + 1]", "y: output f32[N]"}, {"y[i] = x[i] for i < N"}))) == 0);
}

TEST_CASE("indices are simplified only as far as their ranges allow") {
  const auto simplified = [](const std::string& equation) {
    return last_equation(
        after(simplify_indices, flat_program({"x: input f32[4, 5]", "y: output f32[3, 5]"}, {equation})));
  };
  CHECK(simplified("y[i, j] = x[(5 * i + j) // 5, (5 * i + j) % 5] if i < 3 else 7").find("x[i, j]") !=
        std::string::npos);
  CHECK(simplified("y[i, j] = x[i, j] if i < 3 else 7 for i < 3").find('7') == std::string::npos);
  CHECK(simplified("y[i, j] = x[(5 * i + j + 1) // 5, j] if i < 2 else 7").find("// 5, j] if i < 2 else 7") !=
        std::string::npos);
}

TEST_CASE("constants are folded, but a broadcast is not stored") {
  const auto folded = [](const Words& body) {
    const Program program =
        flat_program({"x: input f32[500]", "w: param f32[3] = [1, 2, 4]", "y: output f32[500]"}, body);
    return remove_dead_code(after(fold_constants, params_to_constants(program)));
  };
  const Program scaled = folded({"scale = sum[k](w[k] * w[k])", "y = x * scale"});
  CHECK(count_nodes<Constant>(scaled) == 0);
  CHECK(last_equation(scaled).find("21") != std::string::npos);
  CHECK(count_nodes<Equation>(folded({"wide[i] = w[i % 3] for i < 500", "y = x * wide"})) == 2);
  CHECK(count_nodes<Equation>(folded({"{for: t < 3, do: ['now = w[t] * 2', 'y[t] = now']}"})) >= 2);
}

TEST_CASE("a concatenation of constants is folded, and a count is not stored") {
  const Program joined = remove_dead_code(
      after(fold_constants,
            with_weights(flat_program({"a: param f32[300]", "b: param f32[300]", "y: output f32[900]"},
                                      {"y = array.concat(a, b, a)"}))));
  CHECK(count_nodes<Equation>(joined) == 0);
  CHECK(count_nodes<Constant>(joined) == 1);

  const auto constants_left = [](const std::string& positions) {
    const Program program =
        flat_program({"x: input f32[9]", "at: param i64[1, 5] = [" + positions + "]", "y: output f32[5]"},
                     {"y[i] = x[at[0, i]]"});
    return count_nodes<Constant>(remove_dead_code(after(fold_constants, params_to_constants(program))));
  };
  CHECK(constants_left("[2, 3, 4, 5, 6]") == 0);
  CHECK(constants_left("[2, 2, 3, 3, 4]") == 0);
  CHECK(constants_left("[2, 3, 4, 5, 7]") == 1);
  CHECK(constants_left("[2, 2, 3, 4, 4]") == 1);
}

TEST_CASE("constants of each width are rearranged as the interpreter does it") {
  for (const std::string type : {"u8", "f16", "i32", "f64", "c128"}) {
    const Program program = with_weights(flat_program(
        {"w: param " + type + "[4, 6]", "y: output " + type + "[3, 2, 2]", "z: output " + type + "[8, 3]"},
        {"y[i, j, k] = w[3 - 2 * j - k, 2 * i + 1] for i < 3, j < 2, k < 2",
         "z = array.reshape(array.transpose(w), [8, 3])"}));
    CHECK(count_nodes<Equation>(after(fold_constants, program)) == 0);
  }
}

TEST_CASE("sizes are simplified by the checks, but not those of ports") {
  const auto text = [](const std::string& output, const std::string& check) {
    const Program program = flat_program({"x: input f32[N]", "y: output " + output},
                                         {check, "head[i] = x[i] for i < min(N, 99)", "y = -head"});
    const Program changed = after(simplify_sizes, check_sizes(program));
    return describe(changed.top->value(changed.top->nodes.back().inputs[0]));
  };
  CHECK(text("f32[N]", "{require: ['N == min(N, 99)']}") == "f32[N]");
  CHECK(text("f32[min(N, 99)]", "{require: ['N <= 99']}") == "f32[min(N, 99)]");
}

TEST_CASE("a loop of one pass is opened") {
  const auto loops_left = [](const std::string& range) {
    const Program program = flat_program({"x: input f32[4]", "s: state f32[4] = 1"},
                                         {"{for: " + range + ", do: ['s[t] += x[t]', 's = s * f32(t)']}"});
    return count_nodes<Loop>(after(open_single_loops, program));
  };
  CHECK(loops_left("2 <= t < 3") == 0);
  CHECK(loops_left("2 <= t < 4") == 1);
}

TEST_CASE("arithmetic is simplified only where no bit changes") {
  const auto has = [](const std::string& value, Op op) {
    const Program program = flat_program({"x: input f32[4]", "y: output f32[4]"}, {"y[i] = " + value});
    return count_equations_with(after(simplify_arithmetic, program), op) > 0;
  };
  CHECK(!has("x[i] / -8", Op::Div));
  CHECK(!has("1 * x[i] / 1", Op::Mul));
  CHECK(!has("max(-inf, x[i])", Op::Max));
  CHECK(!has("0 + sum[k](x[k] * x[i])", Op::Add));
  CHECK(has("x[i] / 3", Op::Div));
  CHECK(has("x[i] / 0", Op::Div));
  CHECK(has("8 / x[i]", Op::Div));
  CHECK(has("x[i] + 0 + 0", Op::Add));
  CHECK(has("0 - x[i]", Op::Sub));
}

TEST_CASE("an equation of constants that fails is not folded") {
  const Program program =
      flat_program({"x: input f32", "w: param f32[3] = 1", "at: param f32 = 7", "y: output f32"},
                   {"{if: x > 100, then: ['y = w[i32(at)]']}"});
  const Program changed = run_passes(program, true);
  CHECK(Interpreter(changed, {}).run({{"x", Tensor(real_scalar(0, DType::F32))}}).at("y").at(0).real == 0);
  CHECK_THROWS_AS(Interpreter(changed, {}).run({{"x", Tensor(real_scalar(101, DType::F32))}}), Error);
}

TEST_CASE("dead code goes, unless it can fail") {
  const auto left = [](const std::string& statement) {
    return count_nodes<Equation>(
        after(remove_dead_code,
              flat_program({"x: input f32[9]", "at: input i32", "y: output f32[9]"}, {statement, "y = -x"})));
  };
  CHECK(left("dead = x * 2") == 1);
  CHECK(left("{for: t < 9, do: ['dead = x[t]']}") == 1);
  CHECK(left("dead = x[at]") == 2);
}

TEST_CASE("updates become reductions and plain definitions") {
  const auto simplified = [](const std::string& update, const std::string& type = "i32") {
    const Program program =
        flat_program({"x: input " + type + "[4, 4]", "y: state " + type + "[4] = 5"}, {update});
    return *after(simplify_updates, program).top->nodes.back().as<Equation>();
  };
  const Equation gathered = simplified("y[i] -= x[i, k] for k < i + 1");
  CHECK((gathered.ranges.size() == 1 && !gathered.update && !gathered.has_base));
  CHECK(simplified("y[i] max= x[i, k] for i < 3, k < 4").has_base);
  // Each term is rounded into the element, and several `i` reach one.
  CHECK(simplified("y[i] += x[i, k] for k < 4", "f16").ranges.size() == 2);
  CHECK(simplified("y[i // 2] += x[i, 0] for i < 4").update == Op::Add);
}

TEST_CASE("producers are fused where nothing is computed twice") {
  const Words args = {"x: input f32[8, 8]", "y: output f32[8, 8]"};
  CHECK(count_after_fusion(args, {"a = exp(x)", "b = a * a + 1", "y[i, j] = b[j, i]"}) == 1);
  CHECK(count_after_fusion(args, {"a[i, j] = sum[k](x[i, k] * x[k, j])", "y = max(a, 0)"}) == 1);
  CHECK(count_after_fusion(args,
                           {"turned[i, j] = x[j, i]", "y[i, j] = sum[k](turned[i, k] * turned[k, j])"}) == 1);
  CHECK(count_after_fusion(args, {"wide[i, j] = x[i, j // 2] for j < 8", "y[i, j] = wide[i // 2, j]"}) == 1);
  CHECK(count_after_fusion(args, {"narrow = f16(x * 1.001)", "y = f32(narrow) - x"}) == 1);

  CHECK(count_after_fusion(args, {"a = exp(x)", "y[i, j] = sum[k](a[i, k] * x[k, j])"}) == 2);
  CHECK(count_after_fusion(args, {"a[i] = exp(x[i, 0])", "y[i, j] = a[i] * x[i, j]"}) == 2);
  CHECK(count_after_fusion(args, {"a = exp(x)", "y[i, j] = a[i, j] - a[j, i]"}) == 2);
}

TEST_CASE("fusion does not grow without bound, lose a bounds check, or delay a read past an update") {
  Words squares = {"h = x"};
  squares.insert(squares.end(), 40, "h = h * h - h");
  squares.emplace_back("y = h");
  const int kernels = count_after_fusion({"x: input i32[4]", "y: output i32[4]"}, squares);
  CHECK((kernels >= 8 && kernels <= 20));

  CHECK(count_after_fusion({"x: input f32[20]", "at: input i32", "y: output f32"},
                           {"first = x[0:10]", "y = first[at]"}) == 2);
  CHECK(count_after_fusion({"s: state f32[4] = 2", "y: output f32"},
                           {"old = s[0]", "s[0] += 1", "y = -old"}) == 3);
}

TEST_CASE("each pass keeps the results of the examples and the corner cases") {
  for (const testing::NamedProgram& sample : testing::sample_programs()) {
    INFO(sample.name);
    const Program flat = flatten(sample.program);
    const testing::Behaviour expected = testing::behaviour_of(flat);
    std::set<std::string_view> done;
    for (const Pass& pass : all_passes()) {
      // The first needs values for params, and the others change rounding.
      const std::array exempt = {params_to_constants, simplify_updates, hoist_scales, fold_scales};
      if (std::ranges::count(exempt, pass.run) > 0 || !done.insert(pass.name).second) continue;
      INFO(std::string(pass.name));
      testing::check_behaves_as(pass.run(flat), expected);
    }
  }
}

}  // namespace hdfg::small_designs
