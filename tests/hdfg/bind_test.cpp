#include "hdfg/instantiate/bind.h"

#include "frontends/load.h"
#include "hdfg/fix_symbols.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/syntax/tensor_text.h"
#include "hdfg/verify.h"
#include "tests/support/refusal.h"
#include "tests/support/tensors.h"

namespace hdfg {
namespace {

constexpr const char* kDesign = R"(
components:
  layer:
    args:
      - x: input T[K]
      - y: output T[K - 2]
    locals:
      - gain: param T = 2
      - skip: param i64 = 2
    require:
      - K % 2 == 0
    body:
      - y[i] = gain * x[i + skip]
  main:
    args:
      - x: input T[N]
      - bias: param T[2 * H + 1]
      - fixed: input T[F] = 0
      - mode: param str = "same"
      - copies: param i64 = 1
      - switch: param f32 = 1
      - y: output T[N - 2]
    body:
      - layers0: y = layer(x)
      - if: switch > 0 and mode == "same"
        then:
          - y[i] += sum[h](bias[h]) + copies * fixed[0]
dims: {F: 1}
)";

Program bound(const Bindings& bindings, bool flat = false) {
  const Program program = load_yaml(kDesign).program;
  std::vector<Diagnostic> warnings;
  Program result = hdfg::bind(flat ? flatten(program) : program, bindings, warnings);
  CHECK(warnings.empty());
  verify(result);
  return result;
}

void refused(const Bindings& bindings, std::initializer_list<std::string> words) {
  for (const bool flat : {false, true}) check_refusal([&] { return bound(bindings, flat); }, words);
}

TEST_CASE("given shapes fix symbols at every depth") {
  for (const bool flat : {false, true}) {
    const Program program =
        bound({.params = {{"bias", "[1, 2, 3]"}, {"layers.0.gain", "10"}, {"fixed", "100"}},
               .inputs = {{"x", {DType::F32, {5, 4}, true}}}},
              flat);
    CHECK(program.symbols.empty());
    CHECK(Interpreter(program, {}).run({{"x", floats("[1, 2, 3, 4]")}}).at("y") == floats("[136, 146]"));
  }
  CHECK(bound({.dims = {{"N", 4}}}).symbols == std::vector<std::string>{"H"});
  CHECK(bound({.dims = {{"H", 1}}, .params = {{"bias", "7"}}}).values.at("bias") == floats("[7, 7, 7]"));
}

TEST_CASE("sizes that do not fit are refused") {
  refused({.dims = {{"N", 5}}}, {"K % 2 == 0", "layers0", "N = 5"});
  refused({.dims = {{"N", 0}}}, {"N = 0"});
  refused({.params = {{"bias", "[1, 2]"}}}, {"param 'bias'", "2 * H + 1"});
  refused({.params = {{"bias", "1"}}}, {"--dim"});
  refused({.dims = {{"N", 4}}, .inputs = {{"x", {DType::F32, {6}}}}}, {"input 'x'", "[6]", "N is 4"});
  refused({.inputs = {{"x", {DType::F32, {5, 4}}}}}, {"input 'x'", "[5, 4]", "[N]"});
}

TEST_CASE("what was fixed may be repeated but not changed") {
  const Program program = bound({.top = "main",
                                 .dims = {{"F", 1}},
                                 .types = {{"T", DType::F32}},
                                 .params = {{"mode", "same"}, {"copies", "1"}, {"switch", "1.0"}}});
  CHECK(program.symbols.size() == 2);
  refused({.top = "layer"}, {"fixed as 'main'"});
  refused({.dims = {{"F", 2}}}, {"'F' was fixed as 1"});
  refused({.types = {{"T", DType::F64}}}, {"'T' was fixed as f32"});
  refused({.params = {{"mode", "valid"}}}, {"'mode' was fixed as same"});
  refused({.params = {{"copies", "2"}}}, {"'copies' was fixed as 1"});
  refused({.params = {{"switch", "-1"}}}, {"'switch' was fixed as 1.0"});
  check_refusal(
      [] {
        return bound({.params = {{"layers.0.skip", "1"}}}, true);
      },
      {"'layers0/skip' was fixed as 2"});
}

TEST_CASE("an unknown name is an error but only a warning in a file of many") {
  refused({.dims = {{"Q", 1}}}, {"no dimension 'Q'"});
  refused({.params = {{"layers.0.gian", "1"}}}, {"did you mean 'layers0/gain'"});
  std::vector<Diagnostic> warnings;
  const Program program =
      hdfg::bind(load_yaml(kDesign).program,
                 {.param_files = {{"spare", floats("1")}, {"bias", floats("[1]")}}}, warnings);
  CHECK(warnings.size() == 1);
  CHECK(program.values.contains("bias"));
}

TEST_CASE("symbols are solved whatever the order of the tensors") {
  const Dim n = Dim::symbol("N");
  const Dim m = Dim::symbol("M");
  CHECK((solve_symbols({{"a", {n * m + 1, floor_div(n, 2)}, {13, 1}}, {"b", {n}, {3}}}, {}) ==
         SymbolValues{{"M", 4}, {"N", 3}}));
  check_refusal(
      [&] {
        return solve_symbols({{"a", {n}, {2}}, {"b", {n}, {3}}}, {});
      },
      {"b is of shape [3]", "from a, of shape [2]"});
  check_refusal([&] { return solve_symbols({{"a", {n * m}, {6}}}, {}); }, {"--dim"});
  check_refusal([&] { return solve_symbols({{"a", {n + 3}, {2}}}, {}); }, {"no size N"});
}

TEST_CASE("a given value converts only where nothing but precision is lost") {
  const auto converted = [](std::string_view text, DType type) {
    return to_string(convert_given(parse_tensor_text(text), type, "x").at(0));
  };
  CHECK(converted("0.1", DType::F32) == "0.1");
  CHECK(converted("-128.0", DType::I8) == "-128");
  CHECK(converted("1", DType::Bool) == "true");
  CHECK(converted("18446744073709551615", DType::U64) == "18446744073709551615");
  CHECK(converted("-9223372036854775808.0", DType::I64) == "-9223372036854775808");
  for (const char* text : {"0.5", "nan", "inf", "1j", "9223372036854775808", "9223372036854775808.0"}) {
    CHECK_THROWS_AS(converted(text, DType::I64), Error);
  }
  CHECK_THROWS_AS(converted("-1", DType::U64), Error);
  CHECK_THROWS_AS(converted("256", DType::U8), Error);
  CHECK_THROWS_AS(converted("2", DType::Bool), Error);
  CHECK_THROWS_AS(converted("1j", DType::F64), Error);
}

}  // namespace
}  // namespace hdfg
