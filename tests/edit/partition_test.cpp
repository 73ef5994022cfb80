#include "edit/partition.h"

#include <algorithm>
#include <random>

#include "edit/quantize.h"
#include "edit/surgery.h"
#include "hdfg/io/files.h"
#include "tests/edit/support.h"
#include "translator/run/process.h"

namespace hdfg::testing {
namespace {

edit::Partition split(const Program& program, const std::string& config) {
  const TemporaryFolder folder;
  write_file(folder / "device.yaml", config);
  return edit::partition(program, edit::Device(folder / "device.yaml", {}), usual_sizes(program));
}

Texts scopes_of(const edit::Partition& partition) {
  Texts scopes;
  for (const edit::Partition::Part& part : partition.parts) scopes.push_back(part.scope);
  return scopes;
}

Program scalar_design(const Texts& body) {
  std::string text =
      "import: [nn]\ncomponents:\n  main:\n    args: [x: input f32, y: output f32]\n    locals: [s: state "
      "f32]\n    body:\n";
  for (const std::string& statement : body) text += "      - " + statement + "\n";
  return program_of(text);
}

std::string random_device(const Program& program, std::mt19937& random) {
  std::set<std::string> keys = {"add",
                                "mul",
                                "sub",
                                "div",
                                "max",
                                "exp",
                                "less",
                                "primitive.einsum",
                                "primitive.sum",
                                "primitive.reshape",
                                "primitive.cast",
                                "primitive.where",
                                "primitive.gather"};
  for (const std::string& instance : instances_of(program)) {
    if (random() % 3 == 0) keys.insert("component." + instance.substr(instance.rfind(' ') + 1));
  }
  std::string config = "ops:\n  neg:\n";
  for (const std::string& key : keys) {
    if (random() % 3 != 0) config += "  " + key + (random() % 8 == 0 ? ": {types: integer}\n" : ":\n");
  }
  return config;
}

/// Without the scopes of the parts, which stand before the names of the state that they own.
Behaviour under_old_names(Behaviour behaviour, const edit::Partition& partition) {
  for (NamedTensors& step : behaviour) {
    for (auto part = partition.parts.rbegin(); part != partition.parts.rend(); ++part) {
      NamedTensors renamed;
      for (const auto& [name, tensor] : step)
        renamed.emplace(name.starts_with(part->scope + '/') ? name.substr(part->scope.size() + 1) : name,
                        tensor);
      step = renamed;
    }
  }
  return behaviour;
}

TEST_CASE("any partition equals the original, whole and part by part") {
  std::mt19937 random(11);
  size_t parts = 0;
  for (const NamedProgram& sample : runnable_samples()) {
    const Behaviour expected = behaviour_of(sample.program);
    for (int trial = 0; trial < 2; ++trial) {
      const std::string config = random_device(sample.program, random);
      INFO(sample.name, " on ", config);
      const edit::Partition partition = split(sample.program, config);
      const Program& whole = partition.program;
      parts += partition.parts.size();
      CHECK(under_old_names(behaviour_of(through_store(whole)), partition) == expected);
      if (trial == 0) CHECK(outputs_of(through_yaml(whole)) == outputs_of(whole));

      NamedTensors tensors = made_up_inputs(whole, "first");
      tensors.merge(NamedTensors(Interpreter(whole, {}).state()));
      for (const Node& node : whole.top->nodes) {
        if (node.as<Call>() != nullptr)
          tensors.merge(Interpreter(edit::extract(whole, node.name), {}).run(tensors));
      }
      for (const Port& port : whole.top->arguments) {
        if (port.kind == Kind::Output)
          CHECK(tensors.at(whole.top->value(port.outgoing).name) == expected[0].at(port.name));
      }
    }
  }
  CHECK(parts > 4 * runnable_samples().size());
}

TEST_CASE("the parts are as few as the longest chain allows") {
  const std::string device = "ops: {exp: {}, add: {}}";
  CHECK(scopes_of(split(scalar_design({"a = exp(x)", "b = sin(x)", "c = exp(b)", "y = a + c"}), device)) ==
        Texts{"host0", "device0"});
  // With one part, the host would need its result before it could run.
  CHECK(scopes_of(split(scalar_design({"a = exp(x)", "b = sin(a)", "y = a + b"}), device)) ==
        Texts{"device0", "host0", "device1"});
  CHECK(scopes_of(split(scalar_design({"a = exp(x)", "require: [a > 0]", "y = a + x"}), device)) ==
        Texts{"device0", "host0", "device1"});
  CHECK(scopes_of(split(scalar_design({"y = x", "{for: t < 3, do: [y = exp(y), y = y + t]}"}), device)) ==
        Texts{"host0", "host0/device0"});

  const edit::Partition owning = split(scalar_design({"y = s + x", "s = exp(x)"}), device);
  CHECK(variables_of(*owning.program.top).at(0).name == "device0/s");
  CHECK(variables_of(*split(scalar_design({"y = s + x", "s = sin(y)"}), device).program.top).at(0).name ==
        "s");
}

TEST_CASE("the report says what crosses, and why each node stays") {
  const edit::Partition partition =
      split(load_sample("examples/lenet.yaml"),
            "extends: cpp\nops:\n  conv: {when: K <= 3, call: npu_conv}\n  relu:\n  linear: {types: f64}\n");
  std::map<std::string, std::string> reasons;
  for (const edit::Partition::HostNode& node : partition.host_nodes) reasons.emplace(node.name, node.reason);
  CHECK(reasons == std::map<std::string, std::string>{{"conv1", "the rule for conv needs K <= 3"},
                                                      {"pool0", "no rule for pool"},
                                                      {"pool1", "no rule for pool"},
                                                      {"flatten0", "no rule for flatten"},
                                                      {"fc1", "the rule for linear does not take f32"},
                                                      {"fc2", "the rule for linear does not take f32"}});
  constexpr double kBatch = 8;
  const edit::Partition::Part& second = partition.parts.at(3);
  CHECK(second.operations == kBatch * 5 * 4 * 5 * (2 * 12 + 2));
  CHECK(second.bytes_in == 4 * kBatch * 3 * 5 * 6);
  CHECK(partition.crossing_bytes() == 4 * kBatch * (2 * 3 * 11 * 13 + 3 * 5 * 6 + 5 * 4 * 5 + 2 * 13));
  CHECK(partition.offloaded_share() == doctest::Approx((429 + 2600 + 13) / 26164.0));
}

TEST_CASE("a quantised instance goes by its component's rules, for the type that it has become") {
  const Program lenet = runnable(load_sample("examples/lenet.yaml"));
  const Program half = edit::quantize(lenet, {.type = DType::F16, .excluded = {"conv2"}}).program;
  const edit::Partition partition = split(half, "ops: {conv: {types: f16}}");
  CHECK(scopes_of(partition) == Texts{"device0", "host0"});
  CHECK(partition.host_nodes.at(2).reason == "the rule for conv does not take f32");
}

TEST_CASE("a library call is opened only to reach a component, and types limit all") {
  const Program program = load_sample("examples/classifier.yaml");
  CHECK(scopes_of(split(program, "ops: {exp: {}}")) == Texts{"host0"});
  CHECK(split(program, "ops: {nn.linear: {}, max: {}}").parts.at(0).scope == "device0");
  CHECK(split(program, "types: [i8]\nops: {nn.linear: {}}").offloaded_share() == 0);
  check_refusal([&] { return split(program, "ops: {nn.linear: {when: Inn < 3}}"); },
                {"device.yaml:1", "did you mean 'In'"});
  check_refusal([&] { return split(program, "ops: {nn.linear: {wen: In < 3}}"); }, {"did you mean 'when'"});
  check_refusal([&] { return split(program, "extends: cpp"); }, {"rules of its own"});
}

}  // namespace
}  // namespace hdfg::testing
