// What designs compute, rule by rule. Expected values are worked out from the manual.
#include <doctest/doctest.h>

#include "tests/frontends/sketch.h"
#include "tests/support/refusal.h"

namespace hdfg {
namespace {

/// The value of an expression, beside a few typed operands.
std::string value_of(const std::string& type, const std::string& expression) {
  const Texts inputs = {{"n", "-7"},
                        {"u", "200"},
                        {"big", "18446744073709551615"},
                        {"x", "2.5"},
                        {"d", "0.1"},
                        {"v", "[3, 1, 4, 1, 5]"},
                        {"m", "[[1, 2, 3], [4, 5, 6]]"}};
  const std::string args =
      "n: input i32; u: input u8; big: input u64; x: input f32; d: input f64; v: input i32[5]; m: input "
      "i32[2, 3]; y: output ";
  return results(design(args + type, "y = " + expression), inputs).substr(2);
}

const Texts kFour = {{"x", "[1, 2, 3, 4]"}};

std::string twice() { return component("twice", "x: input T; y: output T", "y = 2 * x"); }
std::string counter() {
  return component("counter", "x: input i32; y: output i32", "total += x; y = total",
                   {{"locals", "total: state i32"}});
}
std::string lookup() {
  return component("lookup", "at: input i64; y: output i32", "y = [10, 20, 30][at - 1]");
}

TEST_CASE("operators have Python's precedence") {
  CHECK(value_of("i64", "-2 ** 2") == "-4");
  CHECK(value_of("i64", "2 ** 3 ** 2") == "512");
  CHECK(value_of("i64", "1 + 2 * 3 << 1 | 1") == "15");
  CHECK(value_of("i64", "10 - 3 - 2") == "5");
  CHECK(value_of("bool", "6 & 3 == 2") == "true");
  CHECK(value_of("bool", "not 1 < 2 < 2 and 3 > 2 > 1") == "true");
  CHECK(value_of("i64", "1 if false else 2 if true else 3") == "2");
  CHECK(value_of("f64", "2 ** -2 + .5 + 1e1 + 0x10 + 1_000") == "1026.75");
}

TEST_CASE("untyped values take the type that they meet") {
  CHECK(value_of("i32", "u + 100") == "44");
  CHECK(value_of("i32", "u + (200 + 100)") == "244");
  CHECK(value_of("f64", "x * 0.1") == "0.25");
  CHECK(value_of("f64", "d + 0.2") == "0.30000000000000004");
  CHECK(value_of("f64", "n * 0.1") == "-0.699999988079071");
  CHECK(value_of("f32", "u / 400") == "0.5");
  CHECK(value_of("c128", "d * 1j") == "0.0+0.1j");
  CHECK(value_of("i64", "-9223372036854775808") == "-9223372036854775808");
  CHECK(value_of("i32", "(n < 0) + (u > 0) * 300") == "301");
}

TEST_CASE("comparisons with untyped integers are exact") {
  CHECK(value_of("bool", "u > -1 and u < 456") == "true");
  CHECK(value_of("bool", "big > -1 and big != -1 and big == 0xffffffffffffffff") == "true");
  CHECK(value_of("bool", "n < 0xffffffffffffffff and -1 < 0xffffffffffffffff") == "true");
  CHECK(value_of("bool", "big == 2 ** 64 - 1 and u64(u) < 1 << 63 and n > -(2 ** 63 - 1)") == "true");
  CHECK(value_of("bool", "f32(16777216) == 16777217") == "false");
}

TEST_CASE("functions") {
  CHECK(value_of("i32", "max(n, -9, v[0], 2)") == "3");
  CHECK(value_of("i32", "floor(n) + sign(n) + abs(n)") == "-1");
  CHECK(value_of("f32", "x // -2 + x % -2") == "-3.5");
  CHECK(value_of("f32", "abs(complex(3, 4.0)) + imag(conj(2j)) + imag(x) + real(x)") == "5.5");
  CHECK(value_of("c64", "(x * 1j) ** 2") == "-6.25+0.0j");
  CHECK(value_of("bool", "isnan(n) or isinf(x) or not isnan(x * nan)") == "false");
  CHECK(value_of("i32", "v[clz(u) + popcount(u)]") == "1");
  CHECK(value_of("i32", "sum(m) + prod(v) + len(m) + all(v > 0)") == "84");
  CHECK(value_of("f32", "mean(v)") == "2.8");
  CHECK(value_of("bool", "max[k](v[k] > 4)") == "true");
}

TEST_CASE("subscripts and slices") {
  CHECK(value_of("i32[3]", "v[::2]") == "[3, 4, 5]");
  CHECK(value_of("i32[2]", "m[..., 1] + m[:, 2]") == "[5, 11]");
  CHECK(value_of("i32[2]", "v[v[1]:v[1] + 2]") == "[1, 4]");
  CHECK(value_of("i32", "m[1][2] + (m + 1)[0, 1] + [n, 5][v[1]]") == "14");
  CHECK(value_of("i32", "[[1, 2], [3, 4]][v[1], 0]") == "3");
  CHECK(value_of("i32[2, 3]", "m * [[1], [10]]") == "[[1, 2, 3], [40, 50, 60]]");
  CHECK(value_of("i32[3]", "sum[k](m[k])") == "[5, 7, 9]");
  CHECK(value_of("i32", "sum[i < 3, i < j <= 3](v[j])") == "12");
  CHECK(value_of("i32", "v[9] if n > 0 else 7") == "7");
}

TEST_CASE("a cast in a subscript wraps as it does anywhere") {
  CHECK(value_of("i32", "sum[k < 3](v[i32(k * 2654435761) % 5] - v[i32(i64(k * 2654435761) + n - n) % 5])") ==
        "0");
  const std::string yaml =
      design("x: input i32[N]; y: output i32[2]", "y = [x[i32(N * 2654435761) % 3], x[i32(N) - 1]]");
  CHECK(results(yaml, kFour, {}, {{"N", 4}}) == results(yaml, kFour, {.dims = {{"N", 4}}}));
}

TEST_CASE("the order of a list's items does not decide their type") {
  CHECK(value_of("f32[3]", "[i8(n), u, x]") == "[-7.0, 200.0, 2.5]");
}

TEST_CASE("lists spread and repeat") {
  CHECK(value_of("i64[4]", "[0, ...[k * k for k < 5 if k % 2 == 0]]") == "[0, 0, 4, 16]");
  CHECK(value_of("i32", "m[...[1, 2]]") == "6");
  CHECK(value_of("i32", "sum[...k < [2, 2]](m[...(k + [0, 1])])") == "16");
  CHECK(value_of("i32", "sum[...k < [1, 1]](m[...k])") == "1");
}

TEST_CASE("a new local takes its shape from its indices and the axes that remain") {
  CHECK(results(design("x: input i32[4]; y: output i32[4, 2]", "t[..., k] = x * k for k < 2; y = t"),
                kFour) == "y=[[0, 1], [0, 2], [0, 3], [0, 4]]");
  CHECK(results(design("x: input i32[4]; y: output f32", "h = x; h = h[0] / 2; y = h"), kFour) == "y=0.5");
  CHECK(results(design("x: input i32[4]; y: output i32[4, 4]", "y[j, i] = x[i] for i < 4, j < i"), kFour) ==
        "y=[[0, 2, 3, 4], [0, 0, 3, 4], [0, 0, 0, 4], [0, 0, 0, 0]]");
}

TEST_CASE("the last combination in row-major order wins") {
  CHECK(results(design("y: output i64[3]", "y[i + j] = 10 * i + j for j < 2, i < 2")) == "y=[0, 10, 11]");
}

TEST_CASE("an equation's range may be any function of loop variables and earlier indices") {
  const std::string args = "x: input i32[4]; y: output i32[4]";
  CHECK(results(design(args, "for: t < 3\ndo:\n  - y[i] += x[i] for i < 2 ** t"), kFour) == "y=[3, 4, 3, 4]");
  CHECK(results(design(args, "y = x; for: t < 2\ndo:\n  - y[i + 1] = y[i] for i < 1 << t"), kFour) ==
        "y=[1, 1, 1, 4]");
  CHECK(results(design(args, "lens = [1, 3, 0, 2]; y[i] += twice(x[j]) for j < lens[i]", twice()), kFour) ==
        "y=[2, 12, 0, 6]");
}

TEST_CASE("a symbol gives what its fixed size does") {
  const auto check_both = [](const std::string& args, const std::string& body, const std::string& wanted) {
    const std::string yaml = design("x: input i32[N]; " + args, body);
    CHECK(results(yaml, kFour, {.dims = {{"N", 4}}}) == wanted);
    CHECK(results(yaml, kFour, {}, {{"N", 4}}) == wanted);
  };
  check_both("y: output i32", "t[i] = x[i] for i < N - 7; y = sum[i](t[i])", "y=0");
  check_both("y: output i32[N if N < 3 or N == 9 else abs(2 - N)]", "y = 1", "y=[1, 1]");
  check_both("y: output i32", "y += x[i] for i < i64(ceil(N / 3))", "y=3");
  check_both("y: output f32", "if: N > 9\nthen: [h = x / 2]\nelse:\n  - h[i] = i for i < N; y = h[3]",
             "y=3.0");
}

TEST_CASE("an instance takes no scope that a declared name holds") {
  const std::string args = R"("`counter0/total`": state i32; y: output i32)";
  CHECK(results(design(args, "y = counter(2)", counter())) == "y=2 counter0/total=0 counter1/total=2");
  CHECK(error_of(design(args, "counter0: y = counter(2)", counter())).find("two tensors") !=
        std::string::npos);
}

TEST_CASE("a local's default may use a param that is declared after it") {
  CHECK(results("components:\n" + component("main", "y: output f32", "y = s",
                                            {{"locals", "s: state f32 = 2 * g; g: param f32 = 4"}})) ==
        "y=8.0 s=8.0");
}

TEST_CASE("a param that nothing reads needs no value") {
  CHECK(results(design("w: param f32[3]; y: output i32", "y = 1")) == "y=1");
}

TEST_CASE("a call in the condition of an if may change state") {
  CHECK(results(design("y: output i32", "if: counter(2) > 1\nthen: [y = 1]", counter())) ==
        "y=1 counter0/total=2");
}

TEST_CASE("known locals serve as sizes") {
  const std::string halve = component("halve", "n: input i64; y: output i64", "y = n // 2");
  const std::string yaml =
      design("x: input i32[N]; y: output i32[N // 2]",
             "sizes = [N, 1]; half = halve(sum[k](sizes[k]) - 1); y = x[half:2 * half]", halve);
  CHECK(results(yaml, kFour, {.dims = {{"N", 4}}}) == "y=[3, 4]");
  CHECK(results(yaml, kFour, {}, {{"N", 4}}) == "y=[3, 4]");
}

TEST_CASE("a callee is specialised again only for the param values that shaped it") {
  const std::string step = component("step", "x: input f32; rate: param f32; y: output f32",
                                     "if: rate > 0\nthen: [h = x * rate]\nelse: [h = 7]; y = h");
  const std::string scale =
      component("scale", "x: input f32; rate: param f32; y: output f32", "y = x * rate");
  const std::string yaml =
      design("x: input f32; y: output f32[6]",
             "y = [step(x, 2), step(x, -1), step(x, 3), step(x, 2), scale(x, 4), scale(x, 5)]", step + scale);
  CHECK(results(yaml, {{"x", "1"}}) == "y=[2.0, 7.0, 3.0, 2.0, 4.0, 5.0]");
  std::set<const Graph*> callees;
  const Program program = load_yaml(yaml).program;
  for (const Node& node : program.top->nodes) {
    if (const Call* call = node.as<Call>()) callees.insert(call->callee.get());
  }
  CHECK(callees.size() == 4);
}

TEST_CASE("a private setting is given to one instance alone") {
  const std::string head = component("head", "x: input i32[4]; y: output i32", "y = sum[k < taps](x[k])",
                                     {{"locals", "taps: param i64 = 2"}});
  const std::string yaml =
      design("x: input i32[4]; y: output i32[3]", "y = [head(x), head(x), head(x)]", head);
  CHECK(results(yaml, kFour, {.params = {{"head.1.taps", "4"}}}) == "y=[3, 10, 3]");
}

TEST_CASE("calls are mapped over ranges of any form") {
  const std::string args = "x: input i32[4]; y: output i32[4]";
  CHECK(results(design(args, "y[i] = twice(x[i - 1]) for 1 <= i < 4", twice()), kFour) == "y=[0, 2, 4, 6]");
  CHECK(results(design(args, "y[i] = sum[i < j < 4](twice(x[j]))", twice()), kFour) == "y=[18, 14, 8, 0]");
  CHECK(results(design(args, "y[i] = sum[k < x[i]](twice(x[k]))", twice()), kFour) == "y=[2, 6, 12, 20]");
  CHECK(results(design(args, "y[i] = twice(sum[k](twice(x[k] * i)))", twice()), kFour) ==
        "y=[0, 40, 80, 120]");
  CHECK(results(design(args, "for: t < 4\ndo:\n  - y[t] = sum[k < t](twice(x[k]))", twice()), kFour) ==
        "y=[0, 2, 6, 12]");
}

TEST_CASE("a call in a branch that is not taken never fails") {
  const std::string args = "x: input i32[4]; y: output i32[4]";
  CHECK(results(design(args, "y[i] = twice(x[i - 1]) if i > 0 else -1", twice()), kFour) ==
        "y=[-1, 2, 4, 6]");
  CHECK(results(design(args, "y[i] = lookup(x[i]) if x[i] < 4 else -1", lookup()), kFour) ==
        "y=[10, 20, 30, -1]");
  CHECK(results(design(args, "y[i] = sum[k < i](lookup(k + 1))", lookup()), kFour) == "y=[0, 10, 30, 60]");
  CHECK(results(design(args, "y = lookup(x[3]) if x[0] > 1 else 5", lookup()), kFour) == "y=[5, 5, 5, 5]");
}

TEST_CASE("private state gains an axis for each index in order of first appearance") {
  CHECK(results(design("x: input i32[4]; y: output i32[1, 2]", "y[a, b] = counter(x[b + 2]) for b < 2, a < 1",
                       counter()),
                kFour) == "y=[[3, 4]] counter0/total=[[3, 4]]");
  CHECK(results(design("y: output i32[2]", "y[a] = counter(5)", counter())) ==
        "y=[5, 5] counter0/total=[5, 5]");
}

TEST_CASE("state arguments are written when the statement ends") {
  const std::string bump = component("bump", "s: state i32; y: output i32", "s += 10; y = s");
  CHECK(results(design("s: state i32[3] = [1, 2, 3]; y: output i32", "y = bump(s[1]) + s[1]", bump)) ==
        "y=14 s=[1, 12, 3]");
  CHECK(results(design("s: state i32[3] = [1, 2, 3]", "_ = bump(s[p]) for 1 <= p < 3", bump)) ==
        "s=[1, 12, 13]");
}

TEST_CASE("fixing a symbol keeps the names of instances") {
  const std::string yaml = design("x: input i32[N]; y: output i32",
                                  "if: N > 9\nthen: [y = twice(1) + first(1)]; y = first(x[0]) + first(x[1])",
                                  twice() + component("first", "x: input i32; y: output i32", "y = x",
                                                      {{"locals", "seen: state i32 = 1"}}));
  CHECK(results(yaml, kFour, {.dims = {{"N", 4}}}) == "y=3 first1/seen=1 first2/seen=1");
  CHECK(results(yaml, kFour, {}, {{"N", 4}}) == "y=3 first0/seen=1 first1/seen=1 first2/seen=1");
}

TEST_CASE("sizes that only the run can compare are checked there") {
  const std::string yaml = design("x: input i32[N]; y: output i32[N // 2]", "y = evens(x)",
                                  component("evens", "x: input i32[2 * H]; y: output i32[H]", "y = x[::2]"));
  CHECK(results(yaml, kFour, {}, {{"N", 4}}) == "y=[1, 3]");
  check_refusal([&] { return results(yaml, {{"x", "[1, 2, 3]"}}, {}, {{"N", 3}}); }, {"no size of H"});
}

TEST_CASE("a requirement in a body may read data") {
  const std::string yaml = design("x: input i32; y: output i32", "require: [x > 0]; y = x");
  CHECK(results(yaml, {{"x", "1"}}) == "y=1");
  check_refusal([&] { return results(yaml, {{"x", "0"}}); }, {"requires x > 0"});
}

TEST_CASE("type variables come from state, then from where the arguments meet, or by keyword") {
  const std::string add = component("add", "a: input T; b: input T; y: output T", "y = a + b");
  const std::string ramp = component("ramp", "y: output T[N]", "y[i] = 100 * i");
  CHECK(results(design("x: input u8; y: output f32[2]", "y = [f32(add(x, 100)), add(x, 0.5)]", add),
                {{"x", "200"}}) == "y=[44.0, 200.5]");
  CHECK(results(design("y: output i32[4]", "y = ramp(N=4, T=u8)", ramp)) == "y=[0, 100, 200, 44]");
  CHECK(results(design("x: input T; y: output f64", "y = x / 3"), {{"x", "1"}},
                {.types = {{"T", DType::F64}}}) == "y=0.3333333333333333");
}

TEST_CASE("any number of inputs can be passed on") {
  const std::string count =
      component("count", "...parts: input i32[N]; y: output i64[2]", "y = [len(parts), sum(N)]");
  const std::string outer =
      component("outer", "...parts: input i32[N]; y: output i64[2]", "y = count([1], ...parts)");
  CHECK(results(design("x: input i32[4]; y: output i64[2]", "y = outer(x, x[1:])", count + outer), kFour) ==
        "y=[3, 8]");
}

TEST_CASE("the top is the one component that no other calls") {
  const std::string yaml = "components:\n" + twice() + component("entry", "y: output i64", "y = twice(4)");
  CHECK(results(yaml) == "y=8");
  CHECK(results(yaml, {{"x", "1"}}, {.top = "twice"}) == "y=2.0");
}

TEST_CASE("the sizes of inputs override the file's and those of params fix the rest") {
  const std::string yaml =
      "dims: {N: 9}\n" + design("x: input i32[N]; w: param i32[K]; y: output i64", "y = 10 * N + K");
  CHECK(results(yaml, kFour, {.params = {{"w", "[1, 2]"}}, .inputs = {{"x", {DType::I32, {4}}}}}) == "y=42");
}

TEST_CASE("an input that is given as a param becomes a constant") {
  CHECK(results(design("n: input i32; y: output i32", "t[i] = i for i < n; y = sum[k](t[k])"), {},
                {.params = {{"n", "4"}}}) == "y=6");
}

}  // namespace
}  // namespace hdfg
