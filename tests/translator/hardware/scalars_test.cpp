#include <cmath>

#include "hdfg/arithmetic.h"
#include "hdfg/fix_symbols.h"
#include "hdfg/interpret/interpreter.h"
#include "tests/support/refusal.h"
#include "tests/translator/cpp/random_design.h"
#include "tests/translator/cpp/support.h"
#include "translator/run/compare.h"
#include "translator/scalars/list_schedule.h"
#include "translator/scalars/lower.h"

namespace hdfg {
namespace {

using scalars::Cell;
using scalars::ScalarGraph;

/// Evaluates each cell as the language would.
class CellRunner : public Runner {
 public:
  explicit CellRunner(ScalarGraph graph) : graph_(std::move(graph)), values_(graph_.cells.size()) {
    for (const scalars::ScalarPort& port : graph_.ports) {
      if (port.kind == Kind::State) state_.emplace(port.name, port.initial);
    }
  }

  NamedTensors run(const NamedTensors& inputs) override {
    for (const scalars::ScalarPort& port : graph_.ports) {
      for (int64_t n = 0; n < std::ssize(port.incoming); ++n)
        at(port.incoming[static_cast<size_t>(n)]) =
            scalars::part_at((port.kind == Kind::State ? state_ : inputs).at(port.name), n);
    }
    for (size_t id = 0; id < values_.size(); ++id) {
      if (graph_.cells[id].kind != Cell::Kind::Leaf) values_[id] = value_of(graph_.cells[id]);
    }
    for (const auto& [condition, failure] : graph_.failures) {
      if (at(condition).integer != 0) throw Error(failure);
    }
    NamedTensors outputs;
    for (const scalars::ScalarPort& port : graph_.ports) {
      if (port.kind == Kind::Input) continue;
      Tensor& tensor = (port.kind == Kind::State ? state_ : outputs)
                           .try_emplace(port.name, port.type, port.shape)
                           .first->second;
      for (int64_t n = 0; n < std::ssize(port.outgoing); ++n)
        scalars::set_part(tensor, n, at(port.outgoing[static_cast<size_t>(n)]));
    }
    return outputs;
  }
  [[nodiscard]] NamedTensors state() const override { return state_; }
  [[nodiscard]] std::function<void()> bind(const NamedTensors& /*inputs*/) override { return {}; }

 private:
  Scalar& at(scalars::CellId id) { return values_[static_cast<size_t>(id)]; }

  Scalar value_of(const Cell& cell) {
    std::vector<Scalar> operands;
    for (const scalars::CellId id : cell.operands) operands.push_back(at(id));
    if (cell.kind == Cell::Kind::Constant) return cell.value;
    if (cell.kind == Cell::Kind::Sigmoid)
      return real_scalar(1 / (1 + std::exp(-operands[0].real)), cell.type);
    if (cell.kind == Cell::Kind::Mux)
      return operands[1 + static_cast<uint64_t>(operands[0].integer) % (operands.size() - 1)];
    if (cell.is(Op::Select)) return operands[operands[0].integer != 0 ? 1 : 2];
    return cell.is(Op::Cast) ? convert(operands[0], cell.type) : evaluate(cell.op, operands);
  }

  ScalarGraph graph_;
  std::vector<Scalar> values_;
  NamedTensors state_;
};

ScalarGraph unrolled(const std::vector<std::string>& args, const std::vector<std::string>& body,
                     int64_t most_nodes = 100000) {
  return scalars::lower(load_yaml(design_of(args, body), {}).program, most_nodes);
}

std::map<std::string_view, int> operations_in(const ScalarGraph& graph) {
  std::map<std::string_view, int> counts;
  for (const Cell& cell : graph.cells) {
    if (!cell.operands.empty()) ++counts[operation_of(cell)];
  }
  return counts;
}

TEST_CASE("constants fold, equal terms are shared, and a sum is a balanced tree") {
  const ScalarGraph graph =
      unrolled({"x: input f32[16]", "y: output f32", "z: output f32"},
               {"w[k] = k % 4 for k < 16", "y = sum[k](w[k] * x[k])", "z += x[k] * w[k] for k < 16"});
  CHECK(operations_in(graph) == std::map<std::string_view, int>{{"add", 11}, {"mul", 8}});
  scalars::Dataflow dataflow = dataflow_of(graph);
  CHECK(list_schedule(dataflow, {}) == 1 + 1 + 4);
  CHECK(list_schedule(dataflow, 1) == 1 + 19);
}

TEST_CASE(
    "a read at data is a mux over what the subscript can be, with a check only where it could be outside") {
  const ScalarGraph masked =
      unrolled({"x: input i32[100]", "at: input u8", "y: output i32"}, {"y = x[(at & 7) + 20]"});
  CHECK(masked.failures.empty());
  CHECK(masked.cells.back().operands.size() == 1 + 8);
  const ScalarGraph open = unrolled({"x: input i32[100]", "at: input u8", "y: output i32"}, {"y = x[at]"});
  CHECK(open.failures.at(0).second.main.message == "a subscript of 'x' is outside its axis");
}

TEST_CASE("a design past the limit is refused with its count, before it is unrolled") {
  check_refusal(
      [] {
        return unrolled({"a: input f32[4096, 4096]", "y: output f32[4096, 4096]"},
                        {"y[i, j] = sum[k](a[i, k] * a[k, j])"});
      },
      {"design.yaml:7:", "137438953472 of them here", "limit is 100000", "--max-nodes"});
  check_refusal(
      [] {
        return unrolled({"n: input i32", "y: output i32"}, {"{for: t < n, do: [y += 1]}"});
      },
      {"scalar nodes"});
  check_refusal(
      [] {
        return unrolled({"x: input f32[N]", "y: output f32[N]"}, {"y = x"});
      },
      {"--dim N=SIZE"});
}

TEST_CASE("loops and branches on data are unrolled under conditions") {
  const Program program =
      load_yaml(
          design_of({"n: input i8[3]", "x: input c64[5]", "y: output c64", "k: output i32", "at: output i64"},
                    {"{for: 'max(n[0], -3) <= t < min(n[1], 6)', step: 2, do: [k = 3 * k + t]}",
                     "{for: 'min(n[2], 5) > t >= 0', step: 2, do: ['y = y * 2 + x[t] * x[t]']}",
                     "{while: k < 7, limit: 4, do: [k += 2]}",
                     "{if: 'n[1] > n[2]', then: [k = -k], else: [y = conj(y)]}",
                     "at = argmin[i if real(x[i]) > n[0]](imag(x[i]))"}),
          {})
          .program;
  CellRunner cells(scalars::lower(program, 10000));
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const NamedTensors inputs = small_inputs(program, {}, seed);
    for (const auto& [name, wanted] : make_runner(program, {.target = "ref"})->run(inputs))
      CHECK(difference(name, cells.run(inputs).at(name), wanted, 0).value_or("") == "");
  }
}

TEST_CASE("random designs give the same results as scalar graphs" * doctest::test_suite("sweep")) {
  int compared = 0;
  check_random_designs(60, [&](const Program& program, const SymbolValues& symbols, uint64_t) {
    try {
      const Program fixed = fix_symbols(program, symbols);
      CellRunner cells(scalars::lower(fixed, 30000));
      ++compared;
      return check_equals_reference(cells, fixed, {});
    } catch (const Error& error) {
      if (std::string_view(error.what()).find("--max-nodes") != std::string_view::npos) return true;
      CHECK_THROWS_AS(Interpreter(program, symbols).run(small_inputs(program, symbols)), Error);
      return false;
    }
  });
  CHECK(compared >= 8);
}

}  // namespace
}  // namespace hdfg
