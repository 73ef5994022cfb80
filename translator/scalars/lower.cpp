#include "translator/scalars/lower.h"

#include <algorithm>
#include <utility>

#include "hdfg/activity.h"
#include "hdfg/arithmetic.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/instance_notes.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/given_values.h"
#include "hdfg/passes/passes.h"
#include "translator/scalars/evaluator.h"

namespace hdfg::scalars {
namespace {

/// Runs a flat graph on cells in the place of numbers.
class Unroller : Evaluator {
 public:
  explicit Unroller(Program program) : Evaluator(std::move(program)) {}

  ScalarGraph run() {
    std::vector<const Port*> ports;
    for (const std::vector<Port>* list : {&graph_.arguments, &graph_.variables}) {
      for (const Port& port : *list) {
        result_.ports.push_back(open_port(port));
        ports.push_back(&port);
      }
    }
    add_nodes(graph_.nodes);
    for (size_t n = 0; n < ports.size(); ++n) {
      if (ports[n]->outgoing != kNone) result_.ports[n].outgoing = parts_of(tensor(ports[n]->outgoing));
    }
    drop_unused_cells();
    return std::move(result_);
  }

 private:
  static std::vector<CellId> parts_of(const Elements& elements) {
    std::vector<CellId> parts;
    for (const Number& element : elements) {
      parts.push_back(element.real);
      if (element.imag != kNone) parts.push_back(element.imag);
    }
    return parts;
  }

  void name_element(ValueId value, size_t offset) {
    int64_t position = static_cast<int64_t>(offset) * parts_in(graph_.value(value).type);
    for (const CellId part : parts_of({tensor(value)[offset]})) {
      Cell& cell = cells_.all[static_cast<size_t>(part)];
      if (cell.tensor == kNone && cell.kind != Cell::Kind::Constant)
        std::tie(cell.tensor, cell.position) = std::pair(value, position);
      ++position;
    }
  }

  ScalarPort open_port(const Port& port) {
    const Value& value = graph_.value(port.value());
    ScalarPort made{.name = port.name,
                    .kind = port.kind,
                    .type = value.type,
                    .shape = sizes_of(port.value()),
                    .at = port.at};
    if (port.incoming == kNone) return made;
    if (port.kind == Kind::State)
      made.initial = initial_state(result_.program, {port.name, &port, value.type, value.shape});
    for (size_t n = 0; n < count_of(port.incoming); ++n) {
      tensor(port.incoming)
          .push_back({cells_.leaf(real_type(value.type)),
                      is_complex(value.type) ? cells_.leaf(real_type(value.type)) : kNone});
      name_element(port.incoming, n);
    }
    made.incoming = parts_of(tensor(port.incoming));
    return made;
  }

  void drop_unused_cells() {
    std::vector<CellId*> roots;
    for (ScalarPort& port : result_.ports) {
      for (std::vector<CellId>* parts : {&port.incoming, &port.outgoing}) {
        for (CellId& part : *parts) roots.push_back(&part);
      }
    }
    for (auto& [condition, diagnostic] : result_.failures) roots.push_back(&condition);
    std::vector<CellId> places(cells_.all.size(), kNone);
    const auto place = [&](CellId id) -> CellId& { return places[static_cast<size_t>(id)]; };
    for (const CellId* root : roots) place(*root) = 0;
    for (auto id = static_cast<CellId>(places.size()); id-- > 0;) {
      for (const CellId operand : cells_[id].operands) place(operand) = std::max(place(operand), place(id));
    }
    for (CellId id = 0; id < std::ssize(places); ++id) {
      if (place(id) == kNone) continue;
      place(id) = static_cast<CellId>(result_.cells.size());
      for (CellId& operand :
           result_.cells.emplace_back(std::move(cells_.all[static_cast<size_t>(id)])).operands)
        operand = place(operand);
    }
    for (CellId* root : roots) *root = place(*root);
  }

  void for_each_place(std::span<const Subscript> subscripts, int64_t offset, CellId holds,
                      const std::function<void(size_t, CellId)>& visitor) {
    if (subscripts.empty()) return visitor(static_cast<size_t>(offset), holds);
    const Subscript& first = subscripts.front();
    for (auto n = static_cast<int64_t>(first.positions.low); n <= first.positions.high; ++n)
      for_each_place(subscripts.subspan(1), offset * first.size + n,
                     cells_.apply(Op::And, holds, cells_.apply(Op::Equal, first.cell, cells_.index(n))),
                     visitor);
  }

  void add_equation(const Node& node, const Equation& equation) {
    const ValueId output = node.outputs[0];
    const DType type = graph_.value(output).type;
    const DType wide = equation.value->type;
    Elements elements =
        equation.has_base ? tensor(node.inputs[0]) : Elements(count_of(output), zero_of(type));
    // Updates that need no rounding between them wait, to be joined as a tree.
    const bool joins = equation.update && wide == type;
    const Op step = equation.update == Op::Sub ? Op::Add : equation.update.value_or(Op::Add);
    const Reduction kind = step == Op::Mul   ? Reduction::Prod
                           : step == Op::Max ? Reduction::Max
                           : step == Op::Min ? Reduction::Min
                                             : Reduction::Sum;
    std::map<size_t, std::vector<Number>> written;
    for_each_point(equation.ranges, cells_.number(1, DType::Bool), [&](CellId always) {
      const Number value = evaluate_part(equation.value);
      for_each_place(subscripts_of(output, equation.target), 0, always, [&](size_t offset, CellId holds) {
        std::vector<Number>& terms = written[offset];
        if (joins)
          return terms.push_back(
              select_number(cells_, holds, value, constant_number(cells_, identity(kind, type))));
        const Number next =
            !equation.update
                ? value
                : cast_number(cells_, type,
                              apply_to_numbers(cells_, *equation.update, wide,
                                               cast_number(cells_, wide, elements[offset]), value));
        elements[offset] = select_number(cells_, holds, next, elements[offset]);
      });
    });
    tensor(output) = std::move(elements);
    for (auto& [offset, terms] : written) {
      Number& element = tensor(output)[offset];
      if (joins)
        element = apply_to_numbers(cells_, *equation.update, type, element,
                                   tree_of_numbers(cells_, step, type, std::move(terms)));
      name_element(output, offset);
    }
  }

  /// Gives `kept` the results of the block, where the condition holds.
  void run_block(const Block& block, CellId condition, const std::vector<ValueId>& kept) {
    const Node* const owner = cells_.origin;
    when(condition, [&] {
      add_nodes(block.nodes);
      cells_.origin = owner;
      std::vector<Elements> results;
      results.reserve(kept.size());
      for (const ValueId result : block.results) results.push_back(tensor(result));
      for (size_t n = 0; n < kept.size(); ++n) {
        for (size_t k = 0; k < results[n].size() && !tensor(kept[n]).empty() && !cells_.equals(condition, 1);
             ++k)
          results[n][k] = select_number(cells_, condition, results[n][k], tensor(kept[n])[k]);
        tensor(kept[n]) = std::move(results[n]);
      }
    });
  }

  void add_loop(const Node& node, const Loop& loop) {
    for (size_t n = 0; n < loop.carried.size(); ++n) tensor(loop.carried[n]) = tensor(node.inputs[n]);
    CellId goes_on = cells_.number(1, DType::Bool);
    for_each_value(loop.range, loop.step, loop.downward, [&](CellId holds) {
      if (loop.test) {
        when(cells_.apply(Op::And, goes_on, holds), [&] {
          add_nodes(loop.test->nodes);
          cells_.origin = &node;
          goes_on = cells_.apply(Op::And, goes_on, tensor(loop.test->results[0])[0].real);
        });
      }
      run_block(loop.body, cells_.apply(Op::And, goes_on, holds), loop.carried);
    });
    for (size_t n = 0; n < loop.carried.size(); ++n) tensor(node.outputs[n]) = tensor(loop.carried[n]);
  }

  void add_node(const Node& node) {
    if (const Equation* equation = node.as<Equation>()) add_equation(node, *equation);
    if (const Check* check = node.as<Check>())
      fail_unless(evaluate_part(check->condition).real, check->message);
    if (const Loop* loop = node.as<Loop>()) add_loop(node, *loop);
    if (const Constant* constant = node.as<Constant>()) {
      for (auto n = std::ssize(tensor(node.outputs[0])); n < constant->data.size(); ++n)
        tensor(node.outputs[0]).push_back(constant_number(cells_, constant->data.at(n)));
    }
    if (const Branch* branch = node.as<Branch>()) {
      const CellId condition = tensor(node.inputs[0])[0].real;
      for (const ValueId output : node.outputs) tensor(output).clear();
      run_block(branch->otherwise, cells_.apply(Op::Not, condition), node.outputs);
      run_block(branch->then, condition, node.outputs);
    }
  }

  void add_nodes(const std::vector<Node>& nodes) {
    for (const Node& node : nodes) {
      cells_.origin = &node;
      forget_parts();
      try {
        add_node(node);
      } catch (const Error& error) {
        if (!blocks_of(node).empty()) throw;
        throw error_at(result_, {.kind = {}, .type = {}, .origin = &node}, error.diagnostic().main.message);
      }
    }
  }
};

/// The params that have values become constants.
Program with_known_params_folded(const Program& flat, int64_t most_nodes) {
  auto graph = std::make_shared<Graph>(*flat.top);
  std::vector<Node> constants;
  for (std::vector<Port>* ports : {&graph->arguments, &graph->variables}) {
    std::erase_if(*ports, [&](const Port& port) {
      if (!is_param(port.kind)) return false;
      const Value& value = graph->value(port.incoming);
      const auto given = flat.values.find(port.name);
      if (const int64_t count = product(value.shape).offset();
          given == flat.values.end() && count > most_nodes)
        throw Error(
            port.at,
            "'{}' alone has {} scalar nodes, and the limit is {}; make it smaller, or raise --max-nodes",
            port.name, count, most_nodes);
      const std::optional<Tensor> known = given != flat.values.end()
                                              ? given->second
                                              : default_value(port, value.type, *constant_sizes(value.shape));
      if (known) constants.push_back({.op = Constant{*known}, .outputs = {port.incoming}, .at = port.at});
      return known.has_value();
    });
  }
  graph->nodes.insert(graph->nodes.begin(), constants.begin(), constants.end());
  return {std::move(graph), {}, flat.values};
}

}  // namespace

ScalarGraph lower(const Program& program, int64_t most_nodes) {
  if (!program.symbols.empty())
    throw Error(program.top->signature().at,
                "hardware needs fixed sizes, and '{0}' is open; give it with --dim {0}=SIZE",
                program.symbols.front());
  Program flat = remove_dead_code(
      fold_constants(remove_dead_code(with_known_params_folded(flatten(program), most_nodes))));
  if (const NodeCount count = count_nodes(*flat.top); count.total > static_cast<double>(most_nodes)) {
    Error error(count.largest != nullptr ? count.largest->at : Location(),
                "unrolled, the design has up to {:.0f} scalar nodes, {:.0f} of them here, and the limit is "
                "{}; make it smaller, or raise --max-nodes",
                count.total, count.of_largest, most_nodes);
    if (count.largest != nullptr) note_instances(error, *flat.top, count.largest->instance);
    if (count.unbounded != nullptr)
      error.note(count.unbounded->at,
                 "a range here depends on data; bound it where it is written, as in 'k < min(n, 8)'");
    throw Error(error.diagnostic());
  }
  const Activity activity("unrolling");
  return Unroller(std::move(flat)).run();
}

}  // namespace hdfg::scalars
