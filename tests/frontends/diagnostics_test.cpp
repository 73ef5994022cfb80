// What users are told when a design is wrong, or probably so.
#include <doctest/doctest.h>

#include <random>

#include "hdfg/io/files.h"
#include "hdfg/verify.h"
#include "tests/frontends/sketch.h"

namespace hdfg {
namespace {

constexpr const char* kArgs = "x: input f32[4]; n: input i32; s: state f32[4]; y: output f32[4]";

std::string callees() {
  return component("half", "x: input f32[N]; rate: param f32 = 0.5; y: output f32[N]", "y = rate * x") +
         component("pair", "x: input f32; a: output f32; b: output f32", "a = x; b = x") +
         component("bump", "s: state f32; y: output f32", "s += 1; y = s");
}

void check_says(const std::string& message, const std::string& words) {
  CHECK_MESSAGE(message.find(words) != std::string::npos, "wanted '", words, "' in: ", message);
}

void check_body(const std::string& body, const std::string& words) {
  CAPTURE(body);
  check_says(error_of(design(kArgs, body, callees())), words);
}

TEST_CASE("an error shows its line with a caret and then the instances") {
  const std::string yaml =
      design("größe: input f32[4]; y: output f32[4]", "outer: y = f(größe)",
             component("f", "größe: input f32[4]; y: output f32[4]", "y = größe + grösse"));
  CHECK(error_of(yaml) ==
        "design.yaml:13:21: error: unknown name 'grösse'; did you mean 'größe'?\n"
        "   13 |       - y = größe + grösse\n"
        "      |                     ^\n"
        "design.yaml:7:20: note: in instance 'outer' of 'f'\n"
        "    7 |       - outer: y = f(größe)\n"
        "      |                    ^\n");
}

TEST_CASE("slips of syntax") {
  check_body("y = x && x", "write 'and'");
  check_body("y =\u00a0x", "no-break space");
  check_says(error_of(design("'y: output f32[2]'", "y = 1")), "its name outside the quotes");
  check_says(error_of(design("y:\u00a0output f32", "y = 1")), "no-break space");
  check_body("y = 2x", "is not a number");
  check_body("y == x", "expected '='");
  check_body("y = x if n > 0", "'else'");
  check_body("y[i] = x[i] for i > 0", "a range is written");
  check_body("y = summ[k](x[k])", "did you mean 'sum'");
  check_body("y = 18446744073709551616", "64 bits");
  check_body("y = x\n- y = x", "indented more");
  check_body("for: t < 2\ndo: [y = max(x, 0)]", "quote it");
  check_body("y = x; else: y = x", "belongs to a block");
  check_body("a: y = x; a: y = x", "label 'a' is used twice");
  check_body("y = " + std::string(300, '(') + "x" + std::string(300, ')'), "nested more than");
}

TEST_CASE("mistakes of type and shape") {
  check_body("y = x if n else 0", "must be bool");
  check_body("y = x & x", "'&' does not take f32");
  check_body("y = x + [1, 2]", "[4] and [2] do not broadcast");
  check_body("y = x[0:2]", "does not fit 'y'");
  check_body("y = x[n / 2]", "divide with '//'");
  check_body("y = x[0:n]", "depends on 'n'");
  check_body("y[i] = x[(i * 3) % 5]", "subscript 4 at i = 3");
  check_body("y[0] = x[i] for i < 4", "not in this target");
  check_body("t[i + 1] = x[i]; y = t", "declare 't'");
  check_body("y[i] = x[i] for i < n", "range of an equation");
  check_body("y = sum[k](x[k + 1])", "no axis gives the index 'k'");
  check_body("y[i] = x[1 << i]", "subscript 8 at i = 3");
  check_body("y = sum([[1], [1, 2]])", "differ in shape");
  check_says(error_of(design("x: input f32[N]; y: output f32[N]", "y[i] = x[-1]")), "do not wrap");
  check_says(error_of(design("x: input f32[N]; y: output f32[M]", "if: N == M\nthen: [y = x]")),
             "--dim M=SIZE");
  check_body("y = x; x = y", "'x' is an input");
}

TEST_CASE("mistakes in calls") {
  check_body("y = half(x, rate=x[0])", "depends on 'x'");
  check_body("y = half(x, 1, 2)", "one more");
  check_body("y = half(x, x=x)", "given twice");
  check_body("y = half(x, y=x)", "is an output");
  check_body("y = half(x[0])", "0 axes, not 1");
  check_body("y = half(x, N=5)", "N is 5, from its keyword");
  check_body("y = pair(x[0])", "'_' drops an output");
  check_body("y = 1 + pair(x[0])", "inside an expression");
  check_body("y = bump(x[0])", "can be written");
  check_body("y[i] = bump(s[0])", "must stand alone");
  check_body("y = x; s[0] = bump(s[1])", "also be the statement's target");
  check_body("y = sum[k](bump(s[k]))", "inside a reduction");
  check_body("y = nn.softmax(x)", "'nn' is not imported");
  check_body("y = max(x)", "max[k](x[k])");
}

TEST_CASE("mistakes in blocks") {
  check_body("h = x; for: t < 2\ndo:\n  - h = h[0]; y = h", "must keep its type and shape");
  check_body("if: n > 0\nthen: [h = x]; y = h", "only one branch");
  check_body("if: x > 0\nthen: [y = x]", "one bool");
  check_body("for: t < n\nunroll: true\ndo: [y = x]", "depends on 'n'");
  check_body("for: t < 4\nstep: 0\ndo: [y = x]", "must be positive");
  check_body("for: t < 10 ** 9\nunroll: true\ndo: [y = x]", "can be unrolled");
  check_body("for: t <= 4\ndo:\n  - y[t] = 1", "subscript 4 at t = 4");
  CHECK(error_of(design(kArgs, "for: t < 5\nstep: 3\ndo:\n  - y[t] = 1; if: false\nthen: [y = nothing]"))
            .empty());
}

TEST_CASE("a symbolic size that doubles in length at each call is refused") {
  const std::string shrink =
      component("shrink", "x: input f32[K]; y: output f32[max(K - 1, 1) + min(K, 2) // 2]", "y = 1");
  check_says(error_of(design("x: input f32[N]; y: output f32",
                             "h = x; for: s < 40\nunroll: true\ndo: [h = shrink(h)]; y = h[0]", shrink)),
             "--dim");
}

TEST_CASE("mistakes in declarations and options") {
  check_says(error_of(design("x: f32; y: output f32", "y = x")), "needs a kind");
  check_says(error_of(design("x: inptu f32; y: output f32", "y = x")), "did you mean 'input'");
  check_says(error_of(design("y: output f32 = 1", "y = 1")), "cannot have a default");
  check_says(error_of(design("n: input i32; y: output f32[n]", "y = 1")), "only dimensions and params");
  check_says(error_of(design("y: output f32[N - 5]", "y = 1"), {.dims = {{"N", 3}}}), "cannot be negative");
  check_says(error_of(design("y: output f32[Size]", "y = 1"), {.dims = {{"Sise", 3}}}),
             "did you mean 'Size'");
  check_says(error_of(design("n: param i32; y: output f32[n]", "y = 1")), "--param n=");
  check_says(error_of(design("rate: param f32; y: output f32", "y = rate"), {.params = {{"rtae", "1"}}}),
             "did you mean 'rate'");
  check_says(error_of("import: [mn]\n" + design("y: output f32", "y = 1")), "no library 'mn'");
  check_says(error_of("components:\n" + callees()), "--top");
}

TEST_CASE("warnings mark what is legal and probably wrong") {
  const auto warnings = [](const std::string& body) {
    return warnings_of(design("x: input i8[4]; size: input i64; y: output i32[4]", body));
  };
  check_says(warnings("spare = x; y = x"), "'spare' is never read");
  check_says(warnings("y[i] = y[i - 1] + x[i] for 1 <= i < 4"), "reads zeros");
  check_says(warnings("y[k] = x[k]; k = x; y += k"), "an index here, and a local");
  check_says(warnings("y[sise] = 1"), "did you mean 'size'");
  check_says(warnings("y = sum[k](x[k])"), "may wrap");
  check_says(warnings("y = size + sum[k](x[k])"), "may wrap");
  CHECK(warnings("_spare = x; y[n] = sum[k](i32(x[k])); y[i] += y[i - 1] for 1 <= i < 4").empty());
}

TEST_CASE("a damaged design gives a sound graph or a located error") {
  const std::vector<std::string> names = {"attention", "backprop", "cholesky", "crc32", "kmeans",
                                          "lenet",     "lstm",     "mpc",      "svm",   "systolic_matmul"};
  const std::vector<std::string> pieces = {"0",  "1", "-",    "x",   "i",   "N", "[",   "]", "...",
                                           ", ", ":", " if ", "0.5", "[0]", "T", " + ", "_", "true"};
  std::mt19937 random(3);
  int refused = 0;
  for (size_t trial = 0; trial < 2000; ++trial) {
    std::string yaml = read_file(PROJECT_ROOT "/examples/" + names[trial % names.size()] + ".yaml");
    const size_t at = random() % yaml.size();
    const size_t length = random() % 3;
    yaml.replace(at, length, pieces[random() % pieces.size()]);
    CAPTURE(yaml);
    try {
      verify(load_yaml(yaml).program);
    } catch (const Error& error) {
      ++refused;
      REQUIRE(error.diagnostic().main.at.source != nullptr);
    }
  }
  CHECK(refused > 1000);
}

}  // namespace
}  // namespace hdfg
