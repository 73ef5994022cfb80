// Components that leave types and shapes open, as imported models do, and the keys that go with them.
#include <doctest/doctest.h>

#include <filesystem>

#include "hdfg/flatten/flatten.h"
#include "hdfg/instantiate/instantiate.h"
#include "hdfg/io/files.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/print/design.h"
#include "hdfg/store/store.h"
#include "hdfg/syntax/tensor_text.h"
#include "tests/frontends/sketch.h"
#include "tests/support/refusal.h"

namespace hdfg {
namespace {

const Texts kMatrix = {{"x", "[[1, 2, 3], [4, 5, 6]]"}};

std::string with_arrays(const std::string& yaml) { return "import: [array]\n" + yaml; }

std::string output_types(const std::string& yaml, const Bindings& bindings = {}) {
  const GraphPtr top = load_yaml(yaml, bindings).program.top;
  std::string text;
  for (const Port& port : top->arguments) {
    if (port.kind == Kind::Output) text += (text.empty() ? "" : " ") + describe(top->value(port.outgoing));
  }
  return text;
}

void check_error(const std::string& yaml, const std::string& words, const Bindings& bindings = {}) {
  check_refusal([&] { static_cast<void>(load_yaml(yaml, bindings)); }, {words});
}

TEST_CASE("an open input that is left out has the type and shape of its default") {
  const std::string same = component("same", "x: input = [true, false]; y: output", "y = x");
  CHECK(output_types(design("x: input u8[N]; a: output; b: output", "a = same(); b = same(x)", same)) ==
        "bool[2] u8[N]");
}

TEST_CASE("open arguments take the types and shapes that they are given") {
  const std::string same = component("same", "x: input; y: output", "y = x");
  CHECK(output_types(design("x: input u8[N, 3]; a: output; b: output; c: output; d: output; e: output",
                            "a = same(x); b = same(3); c = same([0.5]); d = 2.5; e = same([])", same)) ==
        "u8[N, 3] i64 f32[1] f32 i64[0]");
  CHECK(results(design("x: input i32[2, 3]; y: output", "y = x; y = [sum(y[0]), sum(y[1])]; y[0] += 1"),
                kMatrix) == "y=[7, 15]");
  CHECK(results(
            design("x: input i32[2, 3]; y: output", "if: x[0, 0] > 1\nthen: [y = 0]\nelse:\n  - y = x[1, 1]"),
            kMatrix) == "y=5");
  const std::string last = component("last", "...parts: input; y: output", "y = parts[len(parts) - 1]");
  CHECK(output_types(design("x: input u8[N]; y: output", "y = last(1.5, [true], x)", last)) == "u8[N]");
}

TEST_CASE("an open input that is left out is its default") {
  const std::string either = component("either", "x: input = [true, false]; y: output", "y = x");
  CHECK(output_types(design("a: output; b: output", "a = either(); b = either(0.5)", either)) ==
        "bool[2] f32");
  CHECK(output_types("components:\n" + either) == "bool[2]");
}

TEST_CASE("an open output needs a value on every path") {
  check_error(design("x: input bool; y: output", "if: x\nthen: [y = 1]"), "only one branch");
  check_error(design("x: input bool; y: output", "if: 1 > 2\nthen: [y = x]"), "only a dropped branch");
  check_error(design("x: input bool; y: output", "_z = x"), "never written");
  check_error(design("x: param; y: output", "y = x"), "expected a type");
}

TEST_CASE("an open input of the top follows a sample or a given value") {
  const std::string yaml = design("x: input; y: output", "y = x + x");
  CHECK(output_types(yaml, {.inputs = {{"x", {DType::F16, {2, 5}}}}}) == "f16[2, 5]");
  CHECK(output_types(yaml, {.params = {{"x", "[0.5, 1]"}}}) == "f32[2]");
  CHECK(results(yaml, {}, {.params = {{"x", "4"}}}) == "y=8");
  check_error(yaml, "nothing gives the open input 'x'");
}

TEST_CASE("sizes pass into and out of open arguments, and leave no nodes") {
  const std::string yaml = with_arrays(design(
      "x: input i32[N, M]; y: output", "n, z = measure(x); s = array.concat([n[1]], [n[0]]); y = fit(z, s)",
      component("measure", "x: input; n: output; y: output", "n = shape(x); y = 2 * x") +
          component("fit", "x: input; sizes: input; y: output", "y = array.reshape(x, sizes)")));
  CHECK(output_types(yaml) == "i32[M, N]");
  CHECK(results(yaml, kMatrix, {}, {{"N", 2}, {"M", 3}}) == "y=[[2, 4], [6, 8], [10, 12]]");
  const GraphPtr top = load_yaml(yaml).program.top;
  REQUIRE(top->nodes.size() == 2);
  for (const Node& call : top->nodes) CHECK(call.inputs.size() + call.outputs.size() == 2);
  CHECK(results(write_design(load_yaml(yaml).program, "").yaml, kMatrix, {}, {{"N", 2}, {"M", 3}}) ==
        "y=[[2, 4], [6, 8], [10, 12]]");
}

TEST_CASE("instances share a graph only where what is known of their open inputs agrees") {
  const std::string fill = component("fill", "n: input; y: output", "y[i] = i for i < n");
  CHECK(results(design("a: output; b: output", "a = fill(2); b = fill(3)", fill)) == "a=[0, 1] b=[0, 1, 2]");
  check_error(design("n: input i64; a: output; b: output", "a = fill(2); b = fill(n)", fill), "not known");
  const std::string next = component("next", "n: input; y: output", "y = n + 1");
  CHECK(results(design("n: input i64; y: output", "y = [next(2), next(n), next(4)]", next), {{"n", "9"}}) ==
        "y=[3, 10, 5]");
}

TEST_CASE("weights pass through open arguments untouched") {
  const std::string yaml = design("w: param f32[2] = 3; y: output", "y = halve(w)",
                                  component("halve", "x: input; y: output", "y = x / 2"));
  CHECK(!load_yaml(yaml).program.top->arguments[0].is_fixed);
  CHECK(results(yaml) == "y=[1.5, 1.5]");
}

TEST_CASE("a call that is computed at translation keeps its checks") {
  const std::string yaml = design(
      "x: input i32[N]; y: output", "y = half(shape(x))",
      component("half", "n: input i64[1]; y: output i64", "require:\n  - n[0] % 2 == 0; y = n[0] // 2"));
  CHECK(results(yaml, {{"x", "[1, 2]"}}, {}, {{"N", 2}}) == "y=1");
  check_refusal([&] { static_cast<void>(results(yaml, {{"x", "[1]"}}, {}, {{"N", 1}})); }, {"requires"});
}

TEST_CASE("a call whose outputs are all known stays only if it can fail") {
  const std::string yaml =
      design("x: input i32[N]; y: output", "y = length(x)",
             component("length", "x: input; y: output", "require:\n  - x > 0; y = len(x)"));
  CHECK(results(yaml, {{"x", "[5]"}}, {}, {{"N", 1}}) == "y=1");
  check_refusal([&] { static_cast<void>(results(yaml, {{"x", "[0]"}}, {}, {{"N", 1}})); }, {"requires"});
  const std::string length = component("length", "x: input; y: output", "y = len(x)");
  CHECK(load_yaml(design("x: input i32[N]; y: output", "y = length(x)", length)).program.top->nodes.size() ==
        1);
}

TEST_CASE("queries of shapes, types and proofs are known") {
  const auto value = [](const std::string& expression) {
    return results("components:\n" + component("main", "x: input T[N, 3]; y: output", "y = v",
                                               {{"let", "v = " + expression}}),
                   kMatrix, {.types = {{"T", DType::U8}}}, {{"N", 2}})
        .substr(2);
  };
  CHECK(value("shape(x[:, 1:] + 1)") == "[2, 2]");
  CHECK(value("shape(x[0, 0])") == "[]");
  CHECK(value("cast_like(-1, x)") == "255");
  CHECK(value("[is_integer(T), is_float(x), is_signed(x), is_signed(f16), is_integer(bool)]") ==
        "[true, false, false, true, false]");
  CHECK(value("[bit_width(x), bit_width(f32(x)), bit_width(c128)]") == "[8, 32, 128]");
  CHECK(value("proven([N, N + 1, 0] > 0)") == "[false, true, false]");
  CHECK(value("proven(x[0, 0] == 1)") == "false");
}

TEST_CASE("sizes stay polynomials through casts, floats and conditions") {
  const auto size = [](const std::string& expression) {
    return output_types(
        design("x: input f32[N, M]; y: output", "n = " + expression + "; y[i] = 0 for i < n"));
  };
  CHECK(size("i64(i32(shape(x))[1])") == "i64[M]");
  CHECK(size("i64(f32(N) * 2.0)") == "i64[2 * N]");
  CHECK(size("i64(floor(f32(N) * 1.5))") == "i64[(3 * N) // 2]");
  CHECK(size("i64(ceil((f32(N) - 0.0) / 3.0))") == "i64[(N + 2) // 3]");
  CHECK(size("(1 if i32(shape(x)) == -1 else shape(x))[0]") == "i64[N]");
  CHECK(size("exact_div(N * M * 8, N * 2)") == "i64[4 * M]");
  CHECK(size("exact_div(N * M, N * 2)") == "i64[M // 2]");
  CHECK(size("exact_div((N + 1) * (M + 2) * N, (M + 2) * N)") == "i64[N + 1]");
  CHECK(size("min((M + 1) // 2, 2 ** 63 - 1) + max(M - 2 ** 61, 0)") == "i64[(M + 1) // 2]");
  // These round on the way, so they are no polynomials.
  for (const char* inexact : {"i64(f32(N) * 0.3)", "i64(f32(N) / 3.0 * 3.0)"})
    check_refusal([&] { static_cast<void>(size(inexact)); }, {"'y'"});
}

TEST_CASE("a component or a tensor may have the name of a query") {
  CHECK(results(design("y: output", "y = shape(4)", component("shape", "x: input; y: output", "y = -x"))) ==
        "y=-4");
  CHECK(results(design("y: output", "shape = [5, 6]; y = shape(shape) + shape")) == "y=[7, 8]");
}

TEST_CASE("each pass of a loop can give a new tensor one row") {
  const std::string pair = component("pair", "x: input; a: output; b: output", "a = 2 * x; b = sum(x)");
  const std::string yaml =
      design("x: input i32[N, 3]; a: output; b: output; c: output",
             "for: t < N\ndo:\n  - a[t], b[N - 1 - t] = pair(x[t])\n  - c[t, j] = t + j for j < 2", pair);
  CHECK(results(yaml, kMatrix, {}, {{"N", 2}}) == "a=[[2, 4, 6], [8, 10, 12]] b=[15, 6] c=[[0, 1], [1, 2]]");
  CHECK(results(design("y: output", "for: t < 0\ndo:\n  - y[t] = t")) == "y=[]");
  check_error(design("y: output", "for: 1 <= t < 3\ndo:\n  - y[t] = t"), "declare 'y'");
  check_error(design("y: output", "for: t < 3\ndo:\n  - if: t > 0\n    then:\n      - y[t] = t"),
              "declare 'y'");
}

TEST_CASE("empty lists and the extreme integers are arguments like any other") {
  const auto value = [](const std::string& expression) {
    return results(with_arrays(design("x: input i32[N]; y: output", "y = " + expression)),
                   {{"x", "[1, 2, 3]"}}, {}, {{"N", 3}});
  };
  CHECK(value("array.reshape(x[:1], [])") == "y=1");
  CHECK(value("array.reduce(x, i64([]))") == "y=[1, 2, 3]");
  CHECK(value("array.concat(i32([]), x)") == "y=[1, 2, 3]");
  CHECK(value("array.slice(x, [1], [9223372036854775807])") == "y=[2, 3]");
  CHECK(value("array.slice(x, [2 ** 63 - 1], [-9223372036854775808], step=[-1])") == "y=[3, 2, 1]");
}

std::string two_symbols() {
  return with_arrays(design(
      "a: input i32[N, 1]; b: input i32[M, 1]; y: output", "y = array.concat(a + b, b, axis=1) + add(a, b)",
      component("add", "a: input T[...S]; b: input T[...S]; y: output T[...S]", "y = a + b")));
}

TEST_CASE("match_symbols checks two symbols at run time, also once the graph is written as a design") {
  check_error(two_symbols(), "do not broadcast");
  const std::string yaml = "match_symbols: true\n" + two_symbols();
  const Program program = load_yaml(yaml).program;
  for (const std::string& text :
       {yaml, write_design(program, "").yaml, write_design(flatten(program), "").yaml}) {
    CAPTURE(text);
    CHECK(results(text, {{"a", "[[1]]"}, {"b", "[[2]]"}}, {}, {{"N", 1}, {"M", 1}}) == "y=[[6, 5]]");
    check_refusal(
        [&] {
          static_cast<void>(results(text, {{"a", "[[1]]"}, {"b", "[[2], [3]]"}}, {}, {{"N", 1}, {"M", 2}}));
        },
        {"error"});
  }
}

TEST_CASE("match_symbols lets shapes meet after branches and between passes") {
  const auto matching = [](const std::string& body) {
    return "match_symbols: true\n" + with_arrays(design("a: input i32[N]; b: input i32[M]; y: output", body));
  };
  const auto run = [](const std::string& yaml, const std::string& a, const std::string& b) {
    return results(yaml, {{"a", a}, {"b", b}}, {},
                   {{"N", parse_tensor_text(a).size()}, {"M", parse_tensor_text(b).size()}});
  };
  const auto check_failure = [&](const std::string& yaml, const std::string& words) {
    check_refusal([&] { static_cast<void>(run(yaml, "[0, 1]", "[2]")); }, {words});
  };
  const std::string by_size = matching("if: N > 2\nthen:\n  - y = a[:2]\nelse: [y = a]");
  CHECK(run(by_size, "[1, 2, 3]", "[0]") == "y=[1, 2]");
  CHECK(run(by_size, "[1]", "[0]") == "y=[1]");
  const std::string by_data = matching("if: sum(a) > 2\nthen: [y = a]\nelse: [y = b]");
  CHECK(run(by_data, "[1]", "[7]") == "y=[7]");
  CHECK(run(by_data, "[1, 2]", "[7]") == "y=[1, 2]");
  check_failure(by_data, "must have one shape");
  const std::string looped = matching("y = a; for: t < 2\ndo: [y = b + sum(y)]");
  CHECK(run(looped, "[1]", "[7]") == "y=[15]");
  check_failure(looped, "must have one shape");
  const std::string by_rank = matching("if: N == 1\nthen:\n  - y = a[0]\nelse: [y = a]");
  CHECK(warnings_of(by_rank).find("differ in rank") != std::string::npos);
  CHECK(run(by_rank, "[4]", "[0]") == "y=4");
  check_failure(by_rank, "N is 1");
}

TEST_CASE("a design's own values lie under the user's, and are stored with its templates") {
  const std::filesystem::path folder = std::filesystem::current_path() / "own_values";
  std::filesystem::create_directories(folder);
  const Tensor weight = parse_tensor_text("[0.5, 2]");
  write_file(folder / "w.npz", encode_tensors({{"layer.w", weight}, {"spare", weight}}, "w.npz"));
  const std::string own = component("own", "y: output", "y = w", {{"locals", "w: param f64[2]"}});
  write_file(folder / "d.yaml",
             "params: w.npz\nmatch_symbols: true\n" + design("y: output", "layer: y = own()", own));
  const std::string stored =
      encode_templates(*load_templates(folder / "d.yaml", {}), StoredFormat::Json, "d.json");
  std::filesystem::remove_all(folder);

  const auto module =
      std::get<std::shared_ptr<const Module>>(decode_stored(stored, StoredFormat::Json, "d.json"));
  CHECK(module->match_symbols);
  std::vector<Diagnostic> warnings;
  const Tensor taken = instantiate(*module, {}, warnings).values.at("layer/w");
  CHECK(taken == weight);
  CHECK(taken.bytes().data() == module->values.at("layer.w").bytes().data());
  const Tensor other = parse_tensor_text("[1.5, 3]");
  CHECK(instantiate(*module, {.param_files = {{"layer/w", other}}}, warnings).values.at("layer/w") == other);
  CHECK(instantiate(*module, {.top = "own"}, warnings).values.empty());
  CHECK(warnings.empty());
  check_error("params: none.npz\n" + design("y: output", "y = 1"), "cannot read none.npz");
}

}  // namespace
}  // namespace hdfg
