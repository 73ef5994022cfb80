#include "hdfg/io/files.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/cpp_kernel.h"

namespace hdfg {
namespace {

constexpr const char* kParts = R"yaml(
  leaky:
    args: [x: "input T[N]", gain: input T = 2, y: "output T[N]"]
    locals: [total: "state T[N] = 1", weight: param T = 3]
    body: [total += gain * x, y = weight * total]
  twice:
    args: [x: "input T[N]", y: "output T[N]"]
    body: [first: t = leaky(x), second: "y = leaky(t, 1)"]
  split:
    args: [x: "input T[...]", mode: param str = "both", low: "output T[...]", high: "output T[...]"]
    body: [low = x - 1, high = x + 1]
)yaml";

constexpr const char* kFunctions = R"(
#include <string.h>
void leaky(const float* x, const float* gain, const float* weight, int64_t n, float* y, float* total) {
  for (int64_t i = 0; i < n; ++i) y[i] = *weight * (total[i] += *gain * x[i]);
}
void leaky_rows(const int64_t* shape, const float* x, float gain, float weight, float* total, float* y) {
  for (int64_t i = 0; i < shape[0] * shape[1]; ++i) y[i] = weight * (total[i] += gain * x[i]);
}
void split(const float* x, int64_t count, const char* mode, const char* name, float* high, void* none, float* low) {
  const float step = !strcmp(mode, "both") && !strcmp(name, "model/split0") && !none;
  for (int64_t i = 0; i < count; ++i) low[i] = x[i] - step, high[i] = x[i] + step;
}
)";

constexpr const char* kLeakyRule = "leaky: {call: leaky, args: [x, gain, weight, N]}";

Program with_parts(const std::vector<std::string>& args, const std::vector<std::string>& body) {
  return load_yaml(design_of(args, body) + kParts).program;
}

/// A config with these `ops`, which includes the functions above.
class OwnConfig {
 public:
  explicit OwnConfig(const std::string& ops, const std::string& more = {}) {
    write_file(folder_ / "mine.c", kFunctions);
    write_file(folder_ / "own.yaml",
               "extends: cpp\nimports: ['#include \"mine.c\"']\nops:\n  " + ops + "\n" + more);
  }
  [[nodiscard]] TranslateOptions options() const { return {.target = folder_ / "own.yaml"}; }

 private:
  TemporaryFolder folder_;
};

}  // namespace

TEST_CASE("a user's C function does a component's work, wherever it is called") {
  const OwnConfig config(kLeakyRule);
  const Program program =
      with_parts({"x: input f32[3, 2, 5]", "gains: input f32[2]", "plain: output f32[5]",
                  "mapped: output f32[3, 2, 5]", "looped: output f32[5]"},
                 {"plain = twice(x[0, 0])", "mapped[a, b] = leaky(x[a, b], gains[b])",
                  "{for: t < 3, do: [{if: 'x[t, 0, 0] > 0', then: ['looped += leaky(x[t, 1])']}]}"});
  CHECK(count_of(source_of(program, config.options()), " leaky(") == 4);
  CHECK(check_equals_reference(program, {}, config.options()));
}

TEST_CASE("a batched form takes all instances, and a known scalar is a number") {
  const OwnConfig config(R"(leaky:
    call: leaky
    args: [x, gain, weight, N]
    batched: {call: leaky_rows, args: [x.shape, x, gain.value, weight.value, total]})");
  const Program program =
      with_parts({"x: input f32[3, 5]", "gains: input f32[3]", "y: output f32[3, 5]", "z: output f32[3, 5]"},
                 {"y[a] = leaky(x[a])", "z[a] = leaky(x[a], gains[a])"});
  const std::string source = source_of(program, config.options());
  CHECK(count_of(source, "leaky_rows(rt::array_of<int64_t>({3, 5}), x, 2.0f, 3.0f,") == 1);
  CHECK(count_of(source, " leaky(") == 1);
  CHECK(check_equals_reference(program, {}, config.options()));
}

TEST_CASE("a component whose rule does not hold is opened, down to those whose rules do") {
  const OwnConfig config(std::string(kLeakyRule) + "\n  twice: {when: N > 5, call: absent}");
  const Program program = with_parts({"x: input f32[2, 5]", "y: output f32[2, 5]"}, {"y[a] = twice(x[a])"});
  CHECK(count_of(source_of(program, config.options()), " leaky(") == 2);
  CHECK(check_equals_reference(program, {}, config.options()));
}

TEST_CASE("strings, run-time sizes, definitions and the order of outputs reach a C function") {
  const OwnConfig config(
      R"(split:
    call: split
    args: [x, count_of(x.shape)]
    kwargs: {mode: mode, name: graph + '/' + scope}
    outputs: [high, _, low])",
      "definitions:\n  count_of: 'int64_t count_of(const int64_t* s) { return s[0] * s[1]; }'\n"
      "  unused: not C\n");
  const Program program =
      with_parts({"x: input f32[B, 3]", "a: output f32[B, 3]", "b: output f32[B, 3]"}, {"a, b = split(x)"});
  CHECK(check_equals_reference(program, {{"B", 4}}, config.options()));
}

TEST_CASE("what a C function cannot be given is refused at the rule") {
  const Program program = with_parts({"x: input f32[5]", "y: output f32[5]"}, {"y = leaky(x)"});
  const auto check_rule = [&](const std::string& rule, std::initializer_list<std::string> words) {
    const OwnConfig config(rule);
    check_refusal([&] { return CppKernel(program, {}, config.options()); }, words);
  };
  check_rule("leaky: {call: leaky, args: [2 * x]}", {"own.yaml:4", "takes no operator"});
  check_rule("leaky: {call: leaky, args: [x.T]}", {"own.yaml:4", "no members"});
  check_rule("leaky: x", {"own.yaml:4", "must be a call"});
  check_rule(
      "leaky: {call: absent, args: [x]}\ndefinitions: {absent: 'void absent(const float*, float*, float*);'}",
      {"undefined symbol", "the function's source"});
}

}  // namespace hdfg
