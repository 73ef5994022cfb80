#include "hdfg/verify.h"

#include <doctest/doctest.h>

#include <algorithm>

#include "tests/support/behaviour.h"

namespace hdfg::testing {
namespace {

constexpr const char* kDesign = R"(components:
  twice:
    args:
      - x: input f32[N]
      - y: output f32[N]
    body:
      - y = 2 * x
  main:
    args:
      - x: input f32[N]
      - y: output f32[N]
    body:
      - y = x + 1
      - for: t < N
        do:
          - y[t] += x[t]
      - y = twice(y)
)";

template <class T>
Node& first(Graph& graph) {
  return *std::ranges::find_if(graph.nodes, [](const Node& node) { return node.as<T>() != nullptr; });
}

void check_refuses(const char* rule, const std::function<void(Graph&)>& damage) {
  Program program = program_of(kDesign);
  CHECK_NOTHROW(verify(program));
  Graph graph = *program.top;
  damage(graph);
  program.top = std::make_shared<const Graph>(std::move(graph));
  CHECK_THROWS_WITH_AS(verify(program), doctest::Contains(rule), InternalError);
}

void check_refuses_value(const char* rule, const Expr& value) {
  check_refuses(rule, [&](Graph& graph) { first<Equation>(graph).as<Equation>()->value = value; });
}

TEST_CASE("verify refuses values that are out of range, out of order or out of scope") {
  check_refuses("used after it is defined", [](Graph& graph) { graph.nodes[0].inputs[0] = 1000; });
  check_refuses("id is in range", [](Graph& graph) { graph.nodes[0].outputs[0] = -7; });
  check_refuses("used after it is defined",
                [](Graph& graph) { std::swap(graph.nodes.front(), graph.nodes.back()); });
  check_refuses("defined once", [](Graph& graph) { graph.nodes.push_back(graph.nodes[0]); });
  check_refuses("inside its block", [](Graph& graph) {
    graph.arguments[1].outgoing = first<Loop>(graph).as<Loop>()->carried[0];
  });
}

TEST_CASE("verify refuses broken expressions") {
  check_refuses_value("names an input", read(5, DType::F32, {Expr()}));
  check_refuses_value("type and rank", read(0, DType::F32, {}));
  check_refuses_value("each index is bound", read(0, DType::F32, {index_expr("stray")}));
  check_refuses_value("one of the program's", read(0, DType::F32, {poly(Dim::symbol("M"))}));
  check_refuses_value("output's type", zero(DType::F64));
  check_refuses_value("number and type", Expr({.op = Op::Add, .type = DType::F32}));
  check_refuses_value("number and type", Expr({.op = Op::Reduce, .type = DType::F32, .indices = {"k"}}));
  check_refuses_value("number and type", Expr({.op = Op::Exp, .type = DType::F32, .args = {Expr()}}));
}

TEST_CASE("verify refuses broken calls, loops, ports and instances") {
  check_refuses("has a callee", [](Graph& graph) { first<Call>(graph).as<Call>()->callee = nullptr; });
  check_refuses("callee's inputs", [](Graph& graph) { first<Call>(graph).as<Call>()->guarded = true; });
  check_refuses("port's type and shape",
                [](Graph& graph) { graph.value(first<Call>(graph).outputs[0]).shape = {3}; });
  check_refuses("step is positive", [](Graph& graph) { first<Loop>(graph).as<Loop>()->step = 0; });
  check_refuses("result for each output",
                [](Graph& graph) { first<Loop>(graph).as<Loop>()->body.results.clear(); });
  check_refuses("values that its kind has", [](Graph& graph) { graph.arguments[0].kind = Kind::State; });
  check_refuses("default broadcasts",
                [](Graph& graph) { graph.arguments[0].initial = Tensor(DType::F32, {2}); });
  check_refuses("first instance", [](Graph& graph) { graph.instances.clear(); });
  check_refuses("parents come before", [](Graph& graph) {
    graph.instances.push_back({graph.instances[0].signature, 1});
  });
}

TEST_CASE("verify refuses endless nesting, clashing flat names, and values that do not fit") {
  check_refuses("4000 deep", [](Graph& graph) {
    for (InstanceId parent = 0; parent < 5000; ++parent)
      graph.instances.push_back({graph.instances[0].signature, parent});
  });

  Program lenet = load_sample("examples/lenet.yaml");
  lenet.values["fc2/bias"] = Tensor(DType::F32, {10});
  CHECK_NOTHROW(verify(lenet));
  lenet.values["fc1/bias"] = Tensor(DType::F32, {10});
  CHECK_THROWS_WITH_AS(verify(lenet), doctest::Contains("the value of 'fc1/bias'"), InternalError);

  Graph graph = *lenet.top;
  graph.nodes.back().name = "conv1";
  CHECK_THROWS_WITH_AS(verify({std::make_shared<const Graph>(graph), lenet.symbols}),
                       doctest::Contains("named 'conv1/weight'"), InternalError);
}

}  // namespace
}  // namespace hdfg::testing
