#include "edit/surgery.h"

#include <random>

#include "edit/matching.h"
#include "edit/prune.h"
#include "tests/edit/support.h"

namespace hdfg::testing {
namespace {

constexpr std::string_view kParts = R"(import: [nn]
components:
  scale:
    args: [x: 'input T[N]', y: 'output T[N]']
    locals: [gain: param T = 3]
    body: [y = gain * x]
  shift:
    args: [v: 'input T[N]', by: param T = 1, w: 'output T[N]']
    locals: [gain: param T]
    body: [w = gain * v + by]
  delay:
    args: [x: 'input T[N]', y: 'output T[N]']
    locals: [last: 'state T[N]']
    body: [y = last, last = x]
  block:
    args: [x: 'input T[N]', y: 'output T[N]']
    body: [t = delay(x), y = scale(t) + x]
  boost:
    args: [x: 'input T[N]', y: 'output T[N]']
    locals: [gain: param T = 7]
    body: [y = gain * x + 1]
  pair:
    args: [u: 'input T[N]', v: 'input T[N]', y: 'output T[N]']
    body: [y = u - 2 * v]
  same:
    args: [x: 'input T[...]', y: 'output T[...]']
    body: [y = x]
  main:
    args: [a: 'input f32[C, N]', b: 'input f32[N]', z: 'output f32[C, N]']
    body:
)";

std::string design_with(const Texts& body) {
  std::string text(kParts);
  for (const std::string& statement : body) text += "      - " + statement + "\n";
  return text;
}

Program program_with(const Texts& body) { return program_of(design_with(body)); }

edit::Component part(const std::string& text) {
  return {text,
          {read_design(std::make_shared<const Source>(Source{"parts.yaml", design_with({"z = a"})}), {})}};
}

Program banked() {
  return program_with({"bank: h[c] = block(a[c])", "k = scale(b)", "h = h * k", "z = nn.relu(h)"});
}

void check_computes(const Program& edited, const Texts& body) {
  const Program pruned = edit::prune(edited, edit::Roots::Interface, {"a", "b"});
  CHECK(outputs_of(through_store(pruned)) == outputs_of(program_with(body)));
  CHECK(outputs_of(through_yaml(pruned)) == outputs_of(pruned));
}

TEST_CASE("any cut, put back together, equals the original") {
  std::mt19937 random(3);
  int cuts = 0;
  for (const NamedProgram& sample : runnable_samples()) {
    const Behaviour expected = outputs_of(sample.program);
    for (const Program& program : {sample.program, sample.program, flatten(sample.program, {.depth = 1})}) {
      const std::vector<edit::Edge> edges = edit::find_edges(program, "*");
      edit::Cut first;
      edit::Cut second;
      for (const char* port : {"cut0=", "cut1="})
        first.outputs.push_back(port + edges[random() % edges.size()].name);
      first.outputs.resize(1 + random() % 2);
      second.inputs = first.outputs;
      INFO(sample.name, " at ", first.outputs.front(), " and ", first.outputs.back());
      Program head;
      Program tail;
      try {
        head = through_store(edit::cut(program, first));
        tail = through_store(edit::cut(program, second));
      } catch (const Error& error) {
        const std::string_view message = error.what();
        CHECK((message.find("only inside a loop") != std::string::npos ||
               message.find("cannot be told") != std::string::npos ||
               message.find("no output depends") != std::string::npos));
        continue;
      }
      ++cuts;
      Interpreter before(head, {});
      Interpreter after(tail, {});
      for (size_t step = 0; step < expected.size(); ++step) {
        NamedTensors inputs = made_up_inputs(program, std::array{"first", "second", "third"}[step]);
        inputs.merge(before.run(inputs));
        CHECK(after.run(inputs) == expected[step]);
      }
    }
  }
  CHECK(cuts > std::ssize(runnable_samples()));
}

TEST_CASE("a cut keeps only what its outputs need") {
  const Program inner = edit::cut(banked(), {.outputs = {"bank/delay0/y"}});
  CHECK(arguments_of(inner) == Texts{"a", "bank/delay0/y"});
  CHECK(instances_of(inner) == Texts{"bank: block_edited", "bank/delay0: delay"});
  CHECK(arguments_of(edit::cut(banked(), {.outputs = {"+k"}})) == Texts{"a", "b", "z", "k"});
  const Program swapped = edit::cut(banked(), {.outputs = {"z=h@1"}});
  CHECK(arguments_of(swapped) == Texts{"a", "z"});
  const Program tail = edit::cut(banked(), {.inputs = {"k"}, .outputs = {"k2=k"}});
  CHECK(tail.symbols == Texts{"N"});
  CHECK(variables_of(*tail.top).empty());

  check_refusal([] { return edit::cut(banked(), {.outputs = {"bank/delay1/y"}}); },
                {"did you mean 'bank/delay0/y'"});
  check_refusal([] { return edit::cut(banked(), {.outputs = {"+a"}}); }, {"two tensors would be called 'a'"});
  check_refusal([] { return edit::cut(banked(), {.inputs = {"z"}, .outputs = {"k"}}); },
                {"no output depends on the input 'z'"});
  const Program looped = program_with({"z = a", "{for: t < 2, do: ['z[0] = scale(z[0])']}"});
  check_refusal([&] { return edit::cut(looped, {.outputs = {"scale0/y"}}); }, {"only inside a loop"});
}

TEST_CASE("an instance alone keeps its weights") {
  const Program lenet = runnable(load_sample("examples/lenet.yaml"));
  const Program layer = edit::extract(lenet, "fc1");
  CHECK(arguments_of(layer) == Texts{"x", "y"});
  CHECK(layer.values.at("weight") == lenet.values.at("fc1/weight"));
  const Program fed = edit::extract(program_with({"z[c] = shift(a[c], 5)"}), "shift0");
  CHECK(fed.values.at("by").at(0).real == 5);
}

TEST_CASE("a replacement takes arguments by name or position, and keeps the weights whose names stay") {
  const Program shifted = edit::replace(banked(), "*scale0", part("shift(by=2)"));
  check_computes(shifted, {"d[c] = delay(a[c])", "h = 3 * d + 2 + a", "z = nn.relu(h * (3 * b + 2))"});
  CHECK(instances_of(shifted) == Texts{"bank: block_edited", "bank/delay0: delay", "bank/scale0: shift",
                                       "scale0: shift", "relu0: nn.relu"});
  check_computes(edit::replace(program_with({"z = a * scale(b)"}), "scale0", part("boost")),
                 {"z = a * (3 * b + 1)"});
  check_computes(edit::replace(banked(), "bank", part("delay")),
                 {"h[c] = delay(a[c])", "z = nn.relu(h * (3 * b))"});
  check_computes(edit::replace(flatten(banked()), "relu0", part("nn.sigmoid")),
                 {"h[c] = block(a[c])", "z = nn.sigmoid(h * (3 * b))"});

  const Program lenet = runnable(load_sample("examples/lenet.yaml"));
  const edit::Component conv("conv", {read_design(read_source(PROJECT_ROOT "/examples/lenet.yaml"), {})});
  CHECK(outputs_of(edit::replace(lenet, "conv?", conv)) == outputs_of(lenet));
  check_refusal([&] { return edit::replace(lenet, "pool0", part("same")); },
                {"gives f32[8, 3, 11, 13]", "'pool0/y' need f32[8, 3, 5, 6]"});
  check_refusal([&] { return edit::replace(lenet, "pool0", part("scale")); }, {"put at 'pool0'"});
  check_refusal([] { return part("scael"); }, {"did you mean 'scale'"});
  check_refusal([] { return edit::replace(banked(), "relu0", part("shift(2)")); }, {"by keyword"});
}

TEST_CASE("an insertion serves all readers of a tensor, or one argument") {
  const Program twice = program_with({"k = scale(b)", "m = delay(k)", "z = a * k + m"});
  check_computes(edit::insert(twice, "k", part("nn.relu")),
                 {"k = max(3 * b, 0)", "m = delay(k)", "z = a * k + m"});
  for (const Program& form : {twice, flatten(twice)})
    check_computes(edit::insert(form, "delay0/x", part("nn.relu")),
                   {"k = 3 * b", "m = delay(max(k, 0))", "z = a * k + m"});
  check_computes(edit::insert(banked(), "bank/t", part("delay")),
                 {"d[c] = delay(delay(a[c]))", "z = nn.relu((3 * d + a) * (3 * b))"});
  const Program looped = program_with({"k = b", "{for: t < 3, do: [k = k * k]}", "z = a * k"});
  check_computes(edit::insert(looped, "k@2", part("scale")),
                 {"k = b", "{for: t < 3, do: [k = (3 * k) * (3 * k)]}", "z = a * k"});
  const Program doubled = program_with({"z = a * pair(b, b)"});
  check_computes(edit::insert(doubled, "pair0/u", part("scale")), {"z = a * (3 * b - 2 * b)"});
  check_refusal([&] { return edit::insert(flatten(doubled), "pair0/u", part("scale")); },
                {"'pair0/u' cannot be told"});
  check_refusal([] { return edit::insert(banked(), "h", part("nn.flatten(axis=0)")); }, {"'h'"});
}

TEST_CASE("inserting an identity anywhere changes nothing") {
  const edit::Component same = part("same");
  for (const NamedProgram& sample : runnable_samples()) {
    CAPTURE(sample.name);
    if (edit::find_edges(sample.program, "*").size() > 200) continue;
    CHECK(behaviour_of(through_store(edit::insert(sample.program, "*", same))) ==
          behaviour_of(sample.program));
  }
}

TEST_CASE("a rerouted tensor may come from later, or from another instance") {
  const Program bypassed = edit::prune(edit::reroute(banked(), "bank/delay0/y", "a"));
  check_computes(bypassed, {"z = nn.relu((3 * a + a) * (3 * b))"});
  CHECK(variables_of(*bypassed.top).size() == 2);
  check_computes(
      edit::reroute(program_with({"k = -b", "m = exp(k)", "n = block(b)", "z = a * m + n"}), "k", "block0/t"),
      {"t = delay(b)", "z = a * exp(t) + (3 * t + b)"});

  check_refusal([] { return edit::reroute(banked(), "h@1", "z"); }, {"cycle"});
  check_refusal([] { return edit::reroute(banked(), "h", "b"); }, {"'b' is f32[N]", "need f32[C, N]"});
  const Program looped = program_with({"k = b", "{for: t < 3, do: [m = -k, k = m * m]}", "z = a * k"});
  check_refusal([&] { return edit::reroute(looped, "k", "m"); }, {"'m' exists only inside a loop"});
}

}  // namespace
}  // namespace hdfg::testing
