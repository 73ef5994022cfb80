#include "hdfg/interpret/interpreter.h"

#include <doctest/doctest.h>

#include <cmath>

#include "hdfg/flatten/flatten.h"
#include "tests/support/behaviour.h"

namespace hdfg::testing {
namespace {

using doctest::Contains;

Tensor tabulate(DType type, const Sizes& shape, const std::function<double(int64_t)>& element) {
  Tensor tensor(type, shape);
  for (int64_t offset = 0; offset < tensor.size(); ++offset) tensor.set(offset, real_scalar(element(offset)));
  return tensor;
}

Tensor ramp(DType type, const Sizes& shape) {
  return tabulate(type, shape, [](int64_t offset) { return static_cast<double>(offset % 97); });
}

/// The output `y` of a design with one input `x`, whose sizes are `N`.
Tensor run(const std::string& output, const std::string& body, const Tensor& x) {
  const Program program =
      program_of(fmt::format("components:\n  main:\n    args:\n      - x: input {}[N]\n      - y: output "
                             "{}\n    body:\n      - {}\n",
                             name_of(x.type()), output, body));
  return Interpreter(program, {{"N", x.size()}}).run({{"x", x}}).at("y");
}

TEST_CASE("a reduction gives the same for few points as for many") {
  for (const int64_t size : {0, 1, 5, 23, 24, 100, 1024, 2500}) {
    CAPTURE(size);
    const Tensor x = ramp(DType::I64, {size});
    int64_t total = 0;
    const Tensor expected = tabulate(
        DType::I64, {size}, [&](int64_t i) { return static_cast<double>(total += i % 97 % 2 * (i % 97)); });
    CHECK(run("i64[N]", "y[i] = sum[j <= i if x[j] % 2 == 1](x[j])", x) == expected);
    const Tensor winners = tabulate(
        DType::I64, {size}, [](int64_t i) { return static_cast<double>(std::min<int64_t>(i - 1, 96)); });
    CHECK(run("i64[N]", "y[i] = argmax[j < i](x[j])", x) == winners);
  }
}

TEST_CASE("a padded window reads nothing outside its axis") {
  const int64_t size = 3000;
  const Tensor expected = tabulate(DType::F32, {size}, [](int64_t i) {
    double total = 0;
    for (int64_t j = std::max<int64_t>(i - 1, 0); j < std::min(i + 2, int64_t{size}); ++j)
      total += static_cast<double>(j % 97) * 10;
    return total;
  });
  CHECK(run("f32[N]", "y[i] = sum[c < 5, r < 3](c * (x[i + r - 1] if 0 <= i + r - 1 < N else 0))",
            ramp(DType::F32, {size})) == expected);
}

TEST_CASE("a long sum of f32 does not lose its small terms") {
  const Tensor x = tabulate(DType::F32, {4097}, [](int64_t i) { return i == 0 ? 1 << 24 : 1; });
  CHECK(run("f32", "y = sum[i](x[i])", x).at(0).real == (1 << 24) + 4096);
}

TEST_CASE("an update reads its tensor as it was, whether it writes little of it or all") {
  const int64_t size = 40000;
  const Tensor x = ramp(DType::I32, {size});
  for (const int64_t end : {int64_t{2000}, size}) {
    const Tensor expected = tabulate(DType::I32, {size}, [&](int64_t i) {
      return static_cast<double>(i % 97 + (i > 0 && i < end ? (i - 1) % 97 : 0));
    });
    CHECK(run("i32[N]", fmt::format("y = x\n      - y[i] += y[i - 1] for 1 <= i < {}", end), x) == expected);
  }
  CHECK(x == ramp(DType::I32, {size}));
}

TEST_CASE("a loop that writes one element a pass works in place, also under a branch and in a call") {
  const Program program = program_of(R"(components:
  bump:
    args:
      - s: state f32[N]
      - at: input i64
    body:
      - s[at] += s[at - 1]
  main:
    args:
      - x: input f32[1000]
      - y: output f32[1000]
    body:
      - y = x
      - for: 1 <= t < 1000
        do:
          - if: x[t] > 0
            then:
              - bump(y, t)
)");
  std::set<const std::byte*> buffers;
  std::vector<Tensor>
      ballast;  // Takes each buffer that is freed, so that a copy could not get an old address.
  Interpreter(program, {}).run({{"x", ramp(DType::F32, {1000})}}, [&](ValueId, const Tensor& tensor) {
    if (tensor.size() != 1000) return;
    buffers.insert(tensor.bytes().data());
    ballast.emplace_back(DType::F32, Sizes{1000});
  });
  CHECK(buffers.size() == 2);
}

TEST_CASE("operands that are shared 60 levels deep are not computed again and again") {
  Graph graph;
  const ValueId x = graph.add({"x", DType::I64, {500}});
  const ValueId y = graph.add({"y", DType::I64, {500}});
  const Expr i = index_expr("i");
  const Expr element = read(0, DType::I64, {i});
  Expr value = element;
  for (int level = 0; level < 60; ++level) {
    const auto unless = [&](int64_t skipped) {
      return select(apply(Op::NotEqual, {element, poly(skipped)}), value, Expr());
    };
    value = apply(Op::Max, {unless(level), unless(level + 1)});
  }
  const Node node{.op = Equation{{{"i", Expr(), poly(500)}}, {i}, value}, .inputs = {x}, .outputs = {y}};
  const Tensor input = ramp(DType::I64, {500});
  CHECK(evaluate_node(graph, node, {{x, input}}).at(0) == input);
}

constexpr const char* kLookUp = R"(components:
  inner:
    args:
      - table: input f32[3]
      - at: input i32
      - y: output f32
    locals:
      - calls: state i32
    body:
      - calls += 1
      - y = table[at]
  outer:
    args:
      - at: input i32
      - y: output f32
    body:
      - y = inner([1, 2, 3], at)
  main:
    args:
      - at: input i32
      - y: output f32
    body:
      - block: y = outer(at)
)";

TEST_CASE("a bad subscript gives its place, tensor, size and instances, flat or not") {
  const Program program = program_of(kLookUp);
  for (const int depth : {0, 1, 2}) {
    Interpreter interpreter(flatten(program, {.depth = depth}), {});
    const auto look_up = [&](int64_t at) {
      return interpreter.run({{"at", Tensor(integer_scalar(at, DType::I32))}});
    };
    CHECK_THROWS_WITH_AS(
        look_up(3),
        Contains("design.yaml:11:9: error: subscript 3 is outside 'table', whose axis 0 has size 3"), Error);
    CHECK_THROWS_WITH(look_up(-1), Contains("note: in instance 'block/inner0' of 'inner'"));
    CHECK_THROWS_WITH(look_up(-1), Contains("note: in instance 'block' of 'outer'"));
    CHECK(look_up(2).at("y").at(0).real == 3);
    CHECK(interpreter.state().at("block/inner0/calls").at(0).integer == 1);
  }
}

TEST_CASE("all missing params are named in one error") {
  const auto start = [] { return Interpreter(load_sample("examples/lenet.yaml"), {{"Batch", 1}}); };
  CHECK_THROWS_WITH_AS(start(), Contains("'conv1/weight' (f32[3, 1, 5, 5]), 'conv1/bias'"), Error);
  CHECK_THROWS_WITH(start(), Contains("'fc2/bias' (f32[10]); give them with --param"));
}

TEST_CASE("an input that is missing or has another shape is an error") {
  Interpreter interpreter(program_of(kLookUp), {});
  CHECK_THROWS_WITH_AS(interpreter.run({}), Contains("--input at=FILE"), Error);
  CHECK_THROWS_WITH_AS(interpreter.run({{"at", Tensor(DType::I32, {2})}}),
                       Contains("is i32, but i32[2] was given"), Error);
}

}  // namespace
}  // namespace hdfg::testing
