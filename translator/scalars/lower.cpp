#include "translator/scalars/lower.h"

#include <algorithm>
#include <array>
#include <utility>

#include "hdfg/arithmetic.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/instance_notes.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/passes/analysis.h"
#include "hdfg/passes/given_values.h"
#include "hdfg/passes/passes.h"
#include "translator/scalars/cells.h"

namespace hdfg::scalars {
namespace {

using Elements = std::vector<Number>;

/// Runs a flat graph on cells in the place of numbers. What data decides is computed both ways, and chosen.
class Unroller {
 public:
  explicit Unroller(Program program)
      : result_{std::move(program), {}, {}, {}},
        graph_(*result_.program.top),
        tensors_(graph_.values.size()),
        guard_(cells_.number(1, DType::Bool)) {}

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
  Elements& tensor(ValueId value) { return tensors_[static_cast<size_t>(value)]; }
  [[nodiscard]] Sizes sizes_of(ValueId value) const { return *constant_sizes(graph_.value(value).shape); }
  [[nodiscard]] size_t count_of(ValueId value) const {
    return static_cast<size_t>(std::max<int64_t>(product(graph_.value(value).shape).offset(), 0));
  }
  Number zero_of(DType type) { return constant_number(cells_, convert(integer_scalar(0), type)); }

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

  [[nodiscard]] int64_t value_of(const Dim& dim) const {
    int64_t sum = dim.offset();
    for (const Monomial& term : dim.terms()) {
      int64_t product = term.coefficient;
      for (const Atom& atom : term.factors) {
        const auto is_it = [&](const auto& index) { return *index.first == atom.name; };
        const int64_t factor =
            atom.is_name()
                ? std::find_if(indices_.rbegin(), indices_.rend(), is_it)->second
                : evaluate_integer(op_of(atom.kind), DType::I64, value_of(atom.left), value_of(atom.right));
        product = evaluate_integer(Op::Mul, DType::I64, product, factor);
      }
      sum = evaluate_integer(Op::Add, DType::I64, sum, product);
    }
    return sum;
  }

  /// Calls `fill`, unless the condition never holds. What fails in it does so only where it does.
  template <class Fill>
  void when(CellId condition, const Fill& fill) {
    if (cells_.equals(condition, 0)) return;
    const CellId outer = std::exchange(guard_, cells_.apply(Op::And, guard_, condition));
    fill();
    guard_ = outer;
  }

  void fail_unless(CellId holds, const std::string& message) {
    const CellId fails = cells_.apply(Op::And, guard_, cells_.apply(Op::Not, holds));
    if (cells_.equals(fails, 0)) return;
    if (cells_.equals(fails, 1)) throw Error({}, "{}", message);
    const auto [known, is_new] = failures_.try_emplace({cells_.origin, message}, result_.failures.size());
    if (is_new)
      result_.failures.emplace_back(
          fails, error_at(result_, {.kind = {}, .type = {}, .origin = cells_.origin}, message).diagnostic());
    CellId& any = result_.failures[known->second].first;
    any = cells_.apply(Op::Or, any, fails);
  }

  /// Calls `pass` for each value that the index may have, with the condition that it does.
  template <class Pass>
  void for_each_value(const Range& range, int64_t step, bool is_downward, const Pass& pass) {
    const CellId begin = evaluate_part(range.begin).real;
    const CellId end = evaluate_part(range.end).real;
    const Interval values{cells_[begin].range.low, cells_[end].range.high - 1};
    const CellId start = is_downward ? cells_.apply(Op::Sub, end, cells_.index(1)) : begin;
    const int64_t stride = cells_.is_constant(start) ? step : 1;
    for (Wide turn = 0; turn <= values.high - values.low; turn += stride) {
      const CellId index =
          cells_.index(static_cast<int64_t>(is_downward ? values.high - turn : values.low + turn));
      CellId holds = cells_.apply(Op::LessEqual, begin, index);
      holds = cells_.apply(Op::And, holds, cells_.apply(Op::Less, index, end));
      if (stride != step) {
        const CellId rest = cells_.apply(Op::Mod, cells_.apply(Op::Sub, index, start), cells_.index(step));
        holds = cells_.apply(Op::And, holds, cells_.apply(Op::Not, cells_.cast(DType::Bool, rest)));
      }
      indices_.emplace_back(&range.index, cells_[index].value.integer);
      auto outer = std::exchange(evaluated_, {});
      pass(holds);
      evaluated_ = std::move(outer);
      indices_.pop_back();
    }
  }

  void for_each_point(std::span<const Range> ranges, CellId holds,
                      const std::function<void(CellId)>& visitor) {
    if (ranges.empty()) return visitor(holds);
    for_each_value(ranges.front(), 1, false, [&](CellId here) {
      when(here, [&] { for_each_point(ranges.subspan(1), cells_.apply(Op::And, holds, here), visitor); });
    });
  }

  /// The positions along an axis that a subscript may have.
  Interval checked(CellId subscript, int64_t size, const std::string& message) {
    const Interval range = cells_[subscript].range;
    if (!Interval{0, size - 1}.holds(range)) {
      const CellId is_above = cells_.apply(Op::GreaterEqual, subscript, cells_.index(0));
      fail_unless(cells_.apply(Op::And, is_above, cells_.apply(Op::Less, subscript, cells_.index(size))),
                  message);
    }
    return {std::max<Wide>(range.low, 0), std::min<Wide>(range.high, size - 1)};
  }

  struct Subscript {
    CellId cell;
    Interval positions;
    int64_t size;
  };

  std::vector<Subscript> subscripts_of(ValueId value, std::span<const Expr> subscripts) {
    std::vector<Subscript> all;
    for (const Dim& size : graph_.value(value).shape) {
      const CellId cell = evaluate_part(subscripts[all.size()]).real;
      const bool is_inside = Interval{0, size.offset() - 1}.holds(cells_[cell].range);
      all.push_back({cell,
                     checked(cell, size.offset(),
                             is_inside ? ""
                                       : fmt::format("a subscript of '{}' is outside its axis",
                                                     graph_.value(value).name)),
                     size.offset()});
    }
    return all;
  }

  Number choose(CellId subscript, const Interval& positions, DType type,
                const std::function<Number(int64_t)>& item) {
    if (positions.low > positions.high) return zero_of(type);
    if (positions.low == positions.high) return item(static_cast<int64_t>(positions.low));
    std::vector<CellId> real;
    std::vector<CellId> imag;
    for (Wide n = positions.low; n <= positions.high; ++n) {
      const Number each = item(static_cast<int64_t>(n));
      real.push_back(each.real);
      imag.push_back(each.imag);
    }
    const CellId position =
        cells_.apply(Op::Sub, subscript, cells_.index(static_cast<int64_t>(positions.low)));
    return {cells_.mux(position, real), cells_.mux(position, imag)};
  }

  Number read_at(ValueId value, std::span<const Subscript> subscripts, int64_t offset) {
    if (subscripts.empty()) return tensor(value)[static_cast<size_t>(offset)];
    const Subscript& first = subscripts.front();
    return choose(first.cell, first.positions, graph_.value(value).type,
                  [&](int64_t n) { return read_at(value, subscripts.subspan(1), offset * first.size + n); });
  }

  Number evaluate_under(CellId condition, const Expr& expr) {
    Number value{kNone};
    when(condition, [&] { value = evaluate_part(expr); });
    return value.real == kNone ? zero_of(expr->type) : value;
  }

  /// A tournament, in which the earlier of equals wins.
  CellId search(bool is_max, std::vector<std::array<CellId, 3>> entries) {
    if (entries.empty()) return cells_.index(-1);
    for (; entries.size() > 1; entries.resize((entries.size() + 1) / 2)) {
      for (size_t n = 0; n < entries.size(); n += 2) {
        const auto first = entries[n];
        const auto second = entries[std::min(n + 1, entries.size() - 1)];
        CellId wins = first == second ? cells_.number(0, DType::Bool)
                                      : cells_.apply(is_max ? Op::Greater : Op::Less, second[1], first[1]);
        wins = cells_.apply(Op::And, second[0], cells_.apply(Op::Or, cells_.apply(Op::Not, first[0]), wins));
        entries[n / 2] = {cells_.apply(Op::Or, first[0], second[0]), cells_.select(wins, second[1], first[1]),
                          cells_.select(wins, second[2], first[2])};
      }
    }
    return cells_.select(entries[0][0], entries[0][2], cells_.index(-1));
  }

  Number evaluate_reduction(const Expr& expr) {
    const Reduction kind = expr->reduction;
    const DType type = body_of(expr)->type;
    const Number neutral =
        gives_index(kind)
            ? Number{kNone}
            : constant_number(cells_, identity(kind == Reduction::Mean ? Reduction::Sum : kind, type));
    std::vector<Number> terms;
    std::vector<CellId> counted = {cells_.index(0)};
    std::vector<std::array<CellId, 3>> entries;
    for_each_point(ranges_of(expr), cells_.number(1, DType::Bool), [&](CellId holds) {
      const CellId passes = evaluate_part(filter_of(expr)).real;
      when(passes, [&] {
        const Number term = evaluate_part(body_of(expr));
        holds = cells_.apply(Op::And, holds, passes);
        if (kind == Reduction::Mean) counted.push_back(cells_.cast(DType::I64, holds));
        gives_index(kind) ? entries.push_back({holds, term.real, cells_.index(indices_.back().second)})
                          : terms.push_back(select_number(cells_, holds, term, neutral));
      });
    });
    if (gives_index(kind)) return {search(kind == Reduction::ArgMax, std::move(entries))};
    const Number total =
        terms.empty() ? neutral : tree_of_numbers(cells_, info(kind).step, type, std::move(terms));
    if (kind != Reduction::Mean) return total;
    return apply_to_numbers(cells_, Op::Div, type, total,
                            cast_number(cells_, type, {cells_.tree(Op::Add, counted)}));
  }

  Number evaluate_anew(const Expr& expr) {
    const std::vector<Expr>& args = expr->args;
    if (expr->op == Op::Const) return constant_number(cells_, expr->value);
    if (expr->op == Op::Poly) return {cells_.index(value_of(expr->poly))};
    if (expr->op == Op::Reduce) return evaluate_reduction(expr);
    if (expr->op == Op::Read)
      return read_at(value_read_by(*cells_.origin, expr),
                     subscripts_of(value_read_by(*cells_.origin, expr), args), 0);
    const Number first = evaluate_part(args[0]);
    switch (expr->op) {
      case Op::Cast: return cast_number(cells_, expr->type, first);
      case Op::And: return {cells_.apply(Op::And, first.real, evaluate_under(first.real, args[1]).real)};
      case Op::Or:
        return {cells_.apply(Op::Or, first.real,
                             evaluate_under(cells_.apply(Op::Not, first.real), args[1]).real)};
      case Op::Select: {
        const Number then = evaluate_under(first.real, args[1]);
        return select_number(cells_, first.real, then,
                             evaluate_under(cells_.apply(Op::Not, first.real), args[2]));
      }
      case Op::Pick:
        return choose(first.real, checked(first.real, std::ssize(args) - 1, "a position is outside its list"),
                      expr->type, [&](int64_t n) {
                        return evaluate_under(cells_.apply(Op::Equal, first.real, cells_.index(n)),
                                              args[static_cast<size_t>(n) + 1]);
                      });
      default:
        return apply_to_numbers(cells_, expr->op, args[0]->type, first,
                                args.size() > 1 ? evaluate_part(args[1]) : first);
    }
  }

  /// Remembers deep parts, since one that is shared could otherwise take exponential time.
  Number evaluate_part(const Expr& expr) {
    constexpr int kShallow = 4;
    if (expr->depth <= kShallow) return evaluate_anew(expr);
    const auto known = evaluated_.find({expr.id(), guard_});
    return known != evaluated_.end() ? known->second : evaluated_[{expr.id(), guard_}] = evaluate_anew(expr);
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
      evaluated_.clear();
      try {
        add_node(node);
      } catch (const Error& error) {
        if (!blocks_of(node).empty()) throw;
        throw error_at(result_, {.kind = {}, .type = {}, .origin = &node}, error.diagnostic().main.message);
      }
    }
  }

  ScalarGraph result_;
  const Graph& graph_;
  Cells cells_;
  std::vector<Elements> tensors_;  ///< By ValueId.
  CellId guard_;                   ///< Holds where the design would compute what is being unrolled.
  std::vector<std::pair<const std::string*, int64_t>> indices_;
  std::map<std::pair<const Expr::Node*, CellId>, Number> evaluated_;
  std::map<std::pair<const Node*, std::string>, size_t> failures_;
};

/// The params that have values become constants.
Program with_known_params_folded(const Program& flat) {
  auto graph = std::make_shared<Graph>(*flat.top);
  std::vector<Node> constants;
  for (std::vector<Port>* ports : {&graph->arguments, &graph->variables}) {
    std::erase_if(*ports, [&](const Port& port) {
      if (!is_param(port.kind)) return false;
      const Value& value = graph->value(port.incoming);
      const auto given = flat.values.find(port.name);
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
  Program flat =
      remove_dead_code(fold_constants(remove_dead_code(with_known_params_folded(flatten(program)))));
  if (const NodeCount count = count_nodes(*flat.top); count.total > static_cast<double>(most_nodes)) {
    Error error(count.largest != nullptr ? count.largest->at : Location(),
                "unrolled, the design has up to {:.0f} scalar nodes, {:.0f} of them here, and the limit is "
                "{}; make it smaller, or raise --max-nodes",
                count.total, count.of_largest, most_nodes);
    if (count.largest != nullptr) note_instances(error, *flat.top, count.largest->instance);
    throw Error(error.diagnostic());
  }
  return Unroller(std::move(flat)).run();
}

}  // namespace hdfg::scalars
