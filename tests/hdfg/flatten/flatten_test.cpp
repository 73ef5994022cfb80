#include "hdfg/flatten/flatten.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "frontends/load.h"
#include "hdfg/io/files.h"
#include "hdfg/print/design.h"
#include "hdfg/verify.h"
#include "tests/support/behaviour.h"

namespace hdfg::testing {
namespace {

constexpr const char* kHardCalls = PROJECT_ROOT "/tests/hdfg/flatten/hard_calls.yaml";

Program hard_call(const std::string& top) { return load(kHardCalls, {.top = top}).program; }

std::vector<NamedProgram> hard_calls() {
  const std::string text = read_file(kHardCalls);
  std::vector<NamedProgram> programs;
  for (size_t at = text.find("\n  top_"); at != std::string::npos; at = text.find("\n  top_", at + 1)) {
    const std::string top = text.substr(at + 3, text.find(':', at) - at - 3);
    programs.push_back({top, hard_call(top)});
  }
  return programs;
}

/// Each way to flatten the program: to each depth, keeping each component, and fully.
std::vector<std::pair<std::string, FlattenOptions>> all_options(const Program& program) {
  const Program flat = flatten(program);
  std::set<std::string> components;
  int levels = 0;
  for (InstanceId id = 1; id < std::ssize(flat.top->instances); ++id) {
    components.insert(flat.top->instance(id).signature->component);
    levels = std::max(levels, static_cast<int>(std::ranges::count(scope_path(*flat.top, id), '/')) + 1);
  }
  std::vector<std::pair<std::string, FlattenOptions>> options = {{"flat", {}}};
  for (int depth = 0; depth < levels; ++depth)
    options.push_back({fmt::format("depth {}", depth), {.depth = depth}});
  for (const std::string& component : components)
    options.emplace_back("keep " + component, keeping(component));
  return options;
}

std::vector<std::string> interface_of(const Program& program) {
  std::vector<std::string> lines = program.symbols;
  for (const Port& port : program.top->arguments) {
    lines.push_back(
        fmt::format("{}: {} {}", port.name, name_of(port.kind), describe(program.top->value(port.value()))));
  }
  return lines;
}

void check_every_form(const NamedProgram& sample) {
  CAPTURE(sample.name);
  verify(sample.program);
  const Behaviour expected = behaviour_of(sample.program);
  for (const auto& way : all_options(sample.program)) {
    CAPTURE(way.first);
    const Program flat = flatten(sample.program, way.second);
    check_behaves_as(flat, expected);
    check_behaves_as(flatten(flat), expected);
    INFO(write_design(flat, "values.safetensors").yaml);
    const Program read = through_yaml(flat);
    check_behaves_as(read, expected);
    CHECK(interface_of(read) == interface_of(sample.program));
  }
  CHECK(count_nodes<Call>(flatten(sample.program)) == 0);
}

const Value& value_named(const Graph& graph, std::string_view name) {
  const Value* found = nullptr;
  for_each_node(graph.nodes, [&](const Node& node) {
    for (const ValueId id : node.outputs) {
      if (found == nullptr && graph.value(id).name == name) found = &graph.value(id);
    }
  });
  REQUIRE(found != nullptr);
  return *found;
}

TEST_CASE("flattening and writing as YAML keep what each example and corner case does" *
          doctest::test_suite("sweep")) {
  const std::vector<NamedProgram> samples = sample_programs();
  CHECK(samples.size() >= 48);
  for (const NamedProgram& sample : samples) {
    SUBCASE(sample.name.c_str()) { check_every_form(sample); }
  }
}

TEST_CASE("flattening and writing as YAML keep what hard calls do") {
  const std::vector<NamedProgram> samples = hard_calls();
  CHECK(samples.size() >= 16);
  for (const NamedProgram& sample : samples) {
    SUBCASE(sample.name.c_str()) { check_every_form(sample); }
  }
}

TEST_CASE("a result keeps the caller's name and records the innermost component that computes it") {
  const Program flat = flatten(load_sample("tests/cases/corners/dims_swapped.yaml"));
  const Value& widened = value_named(*flat.top, "w");
  CHECK(widened.alias == "b");
  CHECK(scope_path(*flat.top, widened.instance) == "middle0/widen0");
  const Value& inner = value_named(*flat.top, "middle0/t");
  CHECK(inner.alias == "b");
  CHECK(flat.top->instance(inner.instance).signature->component == "leaf");
}

TEST_CASE("a mapped call needs a loop only where its instances go different ways") {
  CHECK(count_nodes<Loop>(flatten(hard_call("top_state"))) == 0);
  CHECK(count_nodes<Loop>(flatten(hard_call("top_own_check"))) == 0);
  CHECK(count_nodes<Loop>(flatten(hard_call("top_common_branch"))) == 0);
  CHECK(count_nodes<Loop>(flatten(hard_call("top_common_bound"))) == 1);
  CHECK(count_nodes<Loop>(flatten(hard_call("top_own_bound"))) == 2);
  CHECK(count_nodes<Loop>(flatten(hard_call("top_own_branch"))) == 1);
}

TEST_CASE("what does not depend on a mapped input is computed once") {
  const Program flat = flatten(hard_call("top_common_loop"));
  CHECK(value_named(*flat.top, "recurrence0/count").shape.empty());
}

TEST_CASE("a kept call gains the axis of the call around it") {
  const Program flat = flatten(hard_call("top_nested"), keeping("cell"));
  REQUIRE(count_nodes<Call>(flat) == 1);
  const auto call =
      std::ranges::find_if(flat.top->nodes, [](const Node& node) { return node.as<Call>() != nullptr; });
  CHECK(call->as<Call>()->axes.size() == 2);
  CHECK(call->as<Call>()->mapped == std::vector<uint32_t>{1, 2});
}

TEST_CASE("a mapped call stays closed where kept state would have to be split") {
  const Program flat = flatten(hard_call("top_own_branch"), keeping("running_sum"));
  CHECK(flat.top->instances.size() == 1);
}

TEST_CASE("a check on symbols is made once, but again after a block that may not run") {
  const Program program = program_of(R"(components:
  even:
    args:
      - x: input f32[N]
      - y: output f32[N]
    require: ["N % 2 == 0"]
    body: [y = x + 1]
  main:
    args:
      - x: input f32[N]
      - go: input bool
      - y: output f32[N]
    body:
      - y = x
      - {if: go, then: [y = even(even(y))]}
      - y = even(even(even(y)))
)");
  CHECK(count_nodes<Check>(flatten(program)) == 2);
}

TEST_CASE("a design that doubles at each of 21 levels is refused, and opens to a smaller depth") {
  std::string yaml =
      "x-ports: &ports\n  args: [x: input f32, y: output f32]\ncomponents:\n  c0: {<<: *ports, body: [y = x "
      "+ 1]}\n";
  for (int level = 1; level <= 21; ++level) {
    yaml += fmt::format("  c{0}: {{<<: *ports, body: [y = c{1}(c{1}(x))]}}\n", level, level - 1);
  }
  const Program program = program_of(yaml);
  CHECK_THROWS_WITH_AS(static_cast<void>(flatten(program)), doctest::Contains("--depth"), Error);
  CHECK(count_nodes<Call>(flatten(program, {.depth = 3})) == 16);
}

}  // namespace
}  // namespace hdfg::testing
