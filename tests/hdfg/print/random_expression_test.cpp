// Any typed expression, written as a design and read back, computes the same bits.
#include <doctest/doctest.h>

#include <array>
#include <limits>
#include <random>

#include "hdfg/print/design.h"
#include "tests/support/behaviour.h"

namespace hdfg::testing {
namespace {

constexpr int64_t kLength = 24;

/// Reads slot `n` as a vector of the type in row `n` of all_types().
class RandomExpressions {
 public:
  explicit RandomExpressions(unsigned seed) : random_(seed) {}

  DType any_type() { return all_types()[below(all_types().size())].type; }

  Expr make(DType type, int depth) {
    if (depth == 0) return leaf(type);
    const bool computes = info(type).computed_in == type;
    switch (below(12)) {
      case 0: return leaf(type);
      case 1:
      case 2: return cast(type, make(any_type(), depth - 1));
      case 3: return pick(position(3, depth), {make(type, depth - 1), make(type, depth - 1), leaf(type)});
      case 4: return read(static_cast<int>(type), type, {position(kLength, depth)});
      case 5: return computes ? choice(type, depth) : leaf(type);
      case 6: return computes ? reduction(type, depth) : leaf(type);
      default: return computes ? operation(type, depth) : cast(type, operation(DType::F32, depth));
    }
  }

 private:
  size_t below(size_t end) { return random_() % end; }

  Expr leaf(DType type) {
    const Dim index = Dim::index(indices_[below(indices_.size())]);
    switch (below(4)) {
      case 0: return constant(number(type));
      case 1: return cast(type, poly(index * 37 - 100));
      default: return read(static_cast<int>(type), type, {poly(index)});
    }
  }

  Scalar number(DType type) {
    constexpr double kInfinity = std::numeric_limits<double>::infinity();
    constexpr std::array kNumbers = {
        0.0,  -0.0,  1.0,  -1.0, 2.0,       -3.0,       0.1,
        -2.5, 300.0, 1e-9, 1e19, kInfinity, -kInfinity, std::numeric_limits<double>::quiet_NaN()};
    const double real = kNumbers[below(kNumbers.size())];
    return complex_scalar(real, is_complex(type) ? kNumbers[below(kNumbers.size())] : 0, type);
  }

  Expr position(int64_t size, int depth) { return apply(Op::Mod, {make(DType::I64, depth - 1), poly(size)}); }

  Expr choice(DType type, int depth) {
    const std::vector<Expr> parts = {make(DType::Bool, depth - 1), make(type, depth - 1),
                                     make(type, depth - 1)};
    return select(parts[0], parts[1], parts[2]);
  }

  Expr reduction(DType type, int depth) {
    const ReductionInfo& chosen = all_reductions()[below(all_reductions().size())];
    const DType term = gives_index(chosen.reduction) ? DType::F32 : type;
    if (!info(chosen.step).takes(family_of(term)) ||
        (chosen.reduction == Reduction::Mean && is_discrete(term)))
      return leaf(type);
    const Range range{below(2) == 0 ? "i" : "k", Expr(), poly(mod(Dim::index("i"), 4))};
    indices_.push_back(range.index);
    const Expr filter = below(2) == 0 ? boolean(true) : make(DType::Bool, depth - 1);
    const Expr body = make(term, depth - 1);
    indices_.pop_back();
    return cast(type, reduce(chosen.reduction, {range}, filter, body));
  }

  Expr operation(DType type, int depth) {
    while (true) {
      const OpInfo& op = all_ops()[below(all_ops().size())];
      const DType operand = any_type();
      if (op.arity == 0 || !op.takes(family_of(operand)) || info(operand).computed_in != operand ||
          result_type(op.op, operand) != type)
        continue;
      std::vector<Expr> operands = {make(operand, depth - 1)};
      if (op.arity == 2) operands.push_back(make(operand, depth - 1));
      return apply(op.op, std::move(operands));
    }
  }

  std::mt19937 random_;
  std::vector<std::string> indices_ = {"i"};
};

Program program_around(const Expr& value) {
  Graph graph;
  graph.instances.push_back({std::make_shared<const Signature>(Signature{"main"})});
  Node node{.op = Equation{{{"i", Expr(), poly(kLength)}}, {index_expr("i")}, value}};
  for (const DTypeInfo& type : all_types()) {
    const std::string name = "x_" + std::string(type.name);
    node.inputs.push_back(graph.add({name, type.type, {kLength}}));
    graph.arguments.push_back({.name = name, .kind = Kind::Input, .incoming = node.inputs.back()});
  }
  node.outputs = {graph.add({"y", value->type, {kLength}})};
  graph.arguments.push_back({.name = "y", .kind = Kind::Output, .outgoing = node.outputs[0]});
  graph.nodes.push_back(std::move(node));
  return {std::make_shared<const Graph>(std::move(graph))};
}

TEST_CASE("random typed expressions survive being written as a design" * doctest::test_suite("sweep")) {
  int refused = 0;
  for (unsigned seed = 0; seed < 3000; ++seed) {
    RandomExpressions expressions(seed);
    const Program program =
        program_around(expressions.make(expressions.any_type(), static_cast<int>(1 + seed % 4)));
    std::string yaml;
    try {
      yaml = write_design(program, "").yaml;
    } catch (const Error& error) {
      CHECK(error.diagnostic().main.message.starts_with("a design cannot say this subscript"));
      ++refused;
      continue;
    }
    INFO("seed ", seed, ": ", yaml.substr(yaml.find("- y:")));
    CHECK_NOTHROW(check_behaves_as(through_yaml(program), behaviour_of(program)));
  }
  CHECK(refused < 30);  // Only subscripts that compare or divide in u64, which no design gives.
}

}  // namespace
}  // namespace hdfg::testing
