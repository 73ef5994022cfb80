#include "frontends/load.h"
#include "hdfg/io/files.h"
#include "tests/support/refusal.h"
#include "translator/config/apply.h"
#include "translator/config/idle_rules.h"
#include "translator/run/process.h"

namespace hdfg {
namespace {

using ValueForm = RuleValue::Form;

std::string shown(const RuleValue& value);

std::string shown(std::span<const RuleValue> values, const char* separator = ", ") {
  std::string text;
  for (const RuleValue& value : values) text += (&value == values.data() ? "" : separator) + shown(value);
  return text;
}

/// Each form has a look of its own: a tensor is `%INPUT`, a type `<f32>`, and an operator `add(…)`.
std::string shown(const RuleValue& value) {
  const auto rest = [&] { return shown(std::span(value.args).subspan(1)); };
  switch (value.form) {
    case ValueForm::Tensor: return fmt::format("%{}", value.input);
    case ValueForm::Number: return to_string(value.number);
    case ValueForm::Size: return to_string(value.size);
    case ValueForm::Text: return "'" + value.text + "'";
    case ValueForm::Literal: return value.text;
    case ValueForm::Type: return fmt::format("<{}>", name_of(value.type));
    case ValueForm::List: return "[" + shown(value.args) + "]";
    case ValueForm::Operator:
      return fmt::format("{}{}({})", info(value.op).name, value.text, shown(value.args));
    case ValueForm::Call: return shown(value.args[0]) + "(" + rest() + ")";
    case ValueForm::Keyword: return value.text + "=" + shown(value.args[0]);
    case ValueForm::Attribute: return shown(value.args[0]) + "." + value.text;
    case ValueForm::Subscript: return shown(value.args[0]) + "[" + rest() + "]";
    default: return shown(value.args, ":");
  }
}

TargetConfig config_of(const std::string& text) {
  const TemporaryFolder folder;
  write_file(folder / "own.yaml", "writer: python\n" + text + "\n");
  return load_config(folder / "own.yaml");
}

/// The rule for `pow`, where `x` is `f32[N, 3]` and `y` is known to be 2.
std::string applied(const std::string& rule, const std::string& more = {}) {
  const Shape shape = {Dim::symbol("N"), 3};
  const RuleArguments arguments = {
      {"x", {.form = ValueForm::Tensor, .text = "x", .input = 0, .type = DType::F32, .shape = shape}},
      {"y", {.form = ValueForm::Tensor, .input = 1, .type = DType::F32, .known = real_scalar(2, DType::F32)}},
      {"result", {.form = ValueForm::Tensor, .type = DType::F32, .shape = shape}}};
  const auto found =
      apply_rule(config_of("ops:\n  pow: " + rule + "\n" + more), "pow", DType::F32, arguments);
  return found ? shown(found->value) : "no rule";
}

constexpr const char* kLayers = R"yaml(
import: [nn]
components:
  scale:
    args: [x: "input T[...S]", y: "output T[...S]"]
    locals: [weight: param T]
    body: [y = weight * x]
  layer:
    args:
      - x: input T[F]
      - gain: input T = 2
      - mode: param str = "same"
      - exact: param bool = true
      - y: output T[F]
      - z: output T
    locals: [seen: state i64]
    body: [inner: y = scale(x), z = gain, seen += 1]
  join:
    args: [...parts: "input T[...S]", y: output T]
    body: ["y = sum(parts[0])"]
  main:
    args: [x: "input f32[4]", m: "input f32[2, 3]", y: "output f32[4]", z: output f32, w: output f32]
    body: ["y, z = layer(x)", "w = join(m, m[:1])"]
)yaml";

std::optional<ComponentRule> component_rule(const std::string& ops, const std::string& component = "layer",
                                            const std::vector<MapAxis>& axes = {}) {
  const Program program = load_yaml(kLayers).program;
  for (const Node& node : program.top->nodes) {
    const Call* call = node.as<Call>();
    if (call == nullptr || call->callee->signature().component != component) continue;
    return apply_component_rule(config_of("ops:\n  " + ops), {*call->callee,
                                                              axes,
                                                              {true, false},
                                                              {std::nullopt, real_scalar(2, DType::F32)},
                                                              "block/layer0",
                                                              "net"});
  }
  throw InternalError("the design calls the component");
}

std::string component_call(const std::string& ops, const std::string& component = "layer",
                           const std::vector<MapAxis>& axes = {}) {
  const std::optional<ComponentRule> rule = component_rule(ops, component, axes);
  return rule ? (rule->is_batched ? "batched " : "") + shown(rule->call.value) : "opened";
}

}  // namespace

TEST_CASE("each way to write a rule gives its tree") {
  CHECK(applied("{call: np.power}") == "np.power(%0, %1)");
  CHECK(applied("{call: x.pow}") == "%0.pow(%1)");
  CHECK(applied("{call: f, kwargs: {exponent: y}}") == "f(%0, exponent=%1)");
  CHECK(applied("{operator: '**'}") == "pow**(%0, %1)");
  CHECK(applied("{call: f, args: [[x, 1.5], {call: g, args: [...x.shape]}], kwargs: {dtype: x.type}}") ==
        "f([%0, 1.5], g(N, 3), dtype=<f32>)");
  CHECK(applied("x.at[:, None, ...].set(-y * 2).mT") == "%0.at[::, None, ...].set(mul(neg(%1), 2)).mT");
  CHECK(applied("result.type(y.value)") == "<f32>(2.0)");
}

TEST_CASE("a literal that is a word is a string, unless the config gives it a meaning") {
  CHECK(applied("{call: f, args: [{literal: causal}, {literal: a.b}, {literal: float}, {literal: mine}, "
                "{literal: helper}]}",
                "imports: [import mine]\ndefinitions: {helper: pass}") ==
        "f('causal', a.b, float, mine, helper)");
}

TEST_CASE("what is known is folded, and the rest is left to run") {
  CHECK(applied("f(len(x.shape), prod(x.shape), x.shape[-1] // 2, x.shape[::-1], x.shape + 1, x.rank)") ==
        "f(2, 3 * N, 1, [3, N], [N + 1, 4], 2)");
  CHECK(applied("f([2 * k for 1 <= k <= 4 if k != 3], [...range(2), 7], reversed(range(3)), max(2, 5))") ==
        "f([2, 4, 8], [0, 1, 7], [2, 1, 0], 5)");
  CHECK(applied("f(x.name + '!', x.type.bits, x.type.family, 1 / 4, 1 if y == 2 else 0)") ==
        "f('x!', 32, 'float', 0.25, 1)");
  CHECK(applied("x if x.shape[0] > 1 else sum(x)") == "select(greater(N, 1), %0, sum(%0))");
}

TEST_CASE("the first rule that is shown to hold is chosen") {
  const auto holds = [](const std::string& when) {
    return applied("{value: x, when: '" + when + "'}") == "%0";
  };
  for (const char* when :
       {"y == 2", "y.value < 3", "x.type == f32", "x.type == \"f32\"", "x.shape == result.shape",
        "x.shape >= 0", "x.value == 1 or y == 2", "x.shape != [3]", "any(x.shape == 3)", "1 < y <= 2"}) {
    CHECK_MESSAGE(holds(when), when);
  }
  for (const char* when : {"y != 2", "x.value == 1", "not x.value == 1", "x.shape[0] <= 64",
                           "x.shape[0] > 64", "x.shape == 3", "x.rank > 2 and x.shape[2] == 1", "x > 0"}) {
    CHECK_MESSAGE(!holds(when), when);
  }
  CHECK(applied("[{types: [integer, f64], value: a()}, b(x.value), {types: float, value: c()}, d()]") ==
        "c()");
}

TEST_CASE("a keyword that equals its default is dropped") {
  CHECK(applied("{value: 'f(x, a=[1, 1], b=y, c=[], d=1, e=None)', defaults: {a: 1, b: 2, c: None, d: 0, e: "
                "None}}") == "f(%0, c=[], d=1)");
}

TEST_CASE("a config's own rules come first, and a later base's before an earlier one's") {
  const TemporaryFolder folder;
  write_file(folder / "root.yaml", "writer: python\nimports: [import a]\npython: {style: classes}\n");
  write_file(folder / "one.yaml", "extends: root.yaml\nops: {exp: one(), log: one(), sin: one()}\n");
  write_file(folder / "two.yaml", "extends: root.yaml\nops: {exp: two(), log: two()}\n");
  write_file(folder / "own.yaml", "extends: [one.yaml, two.yaml]\nops: {exp: own()}\npython: {}\n");
  const TargetConfig config = load_config(folder / "own.yaml");
  const auto value_of = [&](const char* name) {
    return shown(apply_rule(config, name, DType::F32, {})->value);
  };
  CHECK(value_of("exp") + value_of("log") + value_of("sin") == "own()two()one()");
  CHECK(config.imports.size() == 1);
  CHECK(config.writer_sections.size() == 2);
}

TEST_CASE("a component's rule sees its arguments, settings, variables and place") {
  CHECK(component_call("layer: F.f(x, F, T, mode, exact, gain.value, y.shape, seen, inner.weight.type)") ==
        "F.f(%0, 4, <f32>, 'same', true, 2.0, [4], %2, <f32>)");
  CHECK(component_call("layer: f(scope, relative_scope, graph)") == "f('block/layer0', 'layer0', 'net')");
  CHECK(component_call("layer: {call: f}") == "f(%0, %1, %2, %3)");
  CHECK(component_call("join: f(parts, S, S[1, 0])", "join") == "f([%0, %1], [[2, 3], [1, 3]], 1)");
  CHECK(component_call("layer: {when: gain == 3, call: f}") == "opened");
  CHECK(component_call("layer: [{when: F < 8, value: equations}, f()]") == "opened");
  CHECK(component_rule("layer: {call: f}")->results == std::vector{0, 1, 2});
  CHECK(component_rule("layer: {call: f, outputs: [seen, _, y, z]}")->results == std::vector{2, -1, 0, 1});
}

TEST_CASE("under indices the first batched form that holds is used, else a loop") {
  const auto mapped = [](const std::string& batched) {
    return component_call("layer: {value: f(x.shape), batched: " + batched + "}", "layer", {{"b", 7}});
  };
  CHECK(mapped("'g(batch, x.shape, gain.shape, z.shape, seen.shape, inner.weight.shape)'") ==
        "batched g([7], [7, 4], [], [7], [7], [])");
  CHECK(mapped("same") == "batched f([7, 4])");
  CHECK(mapped("{when: gain.rank == 1}") == "f([4])");
  CHECK(mapped("[{when: gain.rank == 1}, equations]") == "opened");
}

TEST_CASE("a bad rule for an operation or a primitive is refused when the config is loaded") {
  const auto check_config = [](const std::string& text, std::initializer_list<std::string> words) {
    check_refusal([&] { return config_of(text); }, words);
  };
  check_config("ops:\n  primitive.slise: x", {"own.yaml:3:3", "did you mean 'slice'"});
  check_config("ops:\n  primitive.exp: x", {"goes by its name"});
  check_config("ops:\n  primitive.sum: np.sum(x, axis=axies)", {"own.yaml:3:33", "did you mean 'axes'"});
  check_config("ops:\n  exp: f(xs.shape)", {"own.yaml:3:10", "no argument 'xs'; it has x, result"});
  check_config("ops:\n  exp: {call: f, wen: true}", {"own.yaml:3:18", "did you mean 'when'"});
  check_config("ops:\n  exp: {call: f, when: x.rank + 1}", {"own.yaml:3:24", "must be a condition"});
  check_config("ops:\n  exp: {call: f, value: x}", {"only one of"});
  check_config("ops:\n  exp: {when: true}", {"needs 'value', 'call' or 'operator'"});
  check_config("ops:\n  exp: {value: x, args: [x]}", {"goes with 'call'"});
  check_config("ops:\n  exp: {call: f, outputs: [y]}", {"'outputs' is not supported"});
  check_config("ops:\n  exp: f(x", {"own.yaml:3:9", "never closed"});
  check_config("variables: {parm: x}", {"own.yaml:2:13", "did you mean 'param'"});
  check_config("onnx: {}", {"not supported", "python writer"});
  check_refusal([] { return applied("f(result)"); }, {"own.yaml:3", "cannot be passed"});
  check_refusal([] { return applied("{value: x, when: x.rank}"); }, {"own.yaml:3", "must be a condition"});
  check_refusal([] { return applied("{value: x, when: x.shap == 3}"); }, {"knows no 'shap'"});
  check_refusal([] { return applied("{value: x, when: lenn(x.shape) == 2}"); }, {"knows no 'lenn'"});
  check_config("ops:\n  pow: {value: f(x, y)}", {"unknown key 'y)'", "splits at every comma"});
  check_refusal([] { return applied("x.shape[2]"); }, {"own.yaml:3", "outside this list"});
}

TEST_CASE("a bad rule for a component is refused even where it does not hold") {
  const auto check_rule = [](const std::string& keys, std::initializer_list<std::string> words) {
    check_refusal([&] { return component_rule("layer: {when: false, call: f, " + keys + "}"); }, words);
  };
  check_rule("args: [gane]", {"own.yaml:3:40", "'layer' has no argument 'gane'", "is defined here"});
  check_rule("batched: g(gains)", {"did you mean 'gain'"});
  check_rule("outputs: [y, seen]", {"leaves out 'z', an output"});
  check_rule("outputs: [y, z]", {"leaves out 'seen', a state"});
  check_rule("outputs: [y, z, seem]", {"did you mean 'seen'"});
  check_rule("outputs: [y, y]", {"listed twice"});
}

TEST_CASE("a rule that names nothing in the design is not passed in silence") {
  const Program program = load_yaml(kLayers).program;
  const auto warning = [&](const std::string& key) {
    const TargetConfig config = config_of("ops: {" + key + ": f()}");
    refuse_misspelt_operations(config, program);
    const std::vector<Diagnostic> warnings = idle_rule_warnings(config, program);
    return warnings.empty() ? "" : warnings[0].main.message;
  };
  CHECK(warning("layr") == "this design has no component 'layr'; did you mean 'layer'?");
  CHECK(warning("scale") + warning("nn.conv") + warning("component.layr") == "");
  check_refusal([&] { return warning("matmul"); }, {"did you mean 'primitive.matmul'"});
  check_refusal([&] { return warning("sqrtt"); }, {"did you mean 'sqrt'"});
}

}  // namespace hdfg
