#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/passes/editing.h"
#include "translator/mpi/distributor.h"

namespace hdfg::mpi {
namespace {

/// A constant this small is kept whole on each rank, unless it is pinned.
constexpr int64_t kLargestWholeConstant = 1024;

/// It only stands for the transfer, so that the graph stays one that can be verified.
GraphPtr callee_between(const Value& from, const Value& to) {
  auto callee = std::make_shared<Graph>();
  callee->instances.push_back({std::make_shared<const Signature>(Signature{"transfer"})});
  const ValueId x = callee->add({"x", from.type, from.shape});
  const ValueId y = callee->add({"y", to.type, to.shape});
  callee->arguments = {{"x", Kind::Input, x}, {"y", Kind::Output, kNone, y}};
  Equation fill = over_all_of(to.shape);
  fill.value = zero(to.type);
  callee->nodes.push_back({std::move(fill), {}, {y}});
  return callee;
}

Reduction joining_of(Op step) {
  if (step == Op::Mul) return Reduction::Prod;
  if (step == Op::Max || step == Op::Or) return Reduction::Max;
  return step == Op::Min || step == Op::And ? Reduction::Min : Reduction::Sum;
}

Dim passes_of(const Loop& loop) {
  const std::optional<Dim> extent = extent_of(loop.range);
  return loop.test || !extent || has_indices(*extent) ? 1
                                                      : max(floor_div(*extent + loop.step - 1, loop.step), 0);
}

/// Those that are computed for every combination of the equation's ranges.
std::vector<Expr> outer_reductions_in(const Expr& root) {
  std::vector<Expr> found;
  visit_in_context(root, {}, [&](const Expr& expr, const Context& there) {
    if (expr->op == Op::Reduce && !there.is_conditional && there.ranges.empty() &&
        std::ranges::count(found, expr) == 0)
      found.push_back(expr);
  });
  return found;
}

}  // namespace

Distributor::Distributor(const Program& program, const Grid& grid, const Pins& pins,
                         const AxisClasses& classes, const ClassPlacement& placement)
    : program_(program),
      pins_(pins),
      classes_(classes),
      placement_(placement),
      whole_(*program.top),
      local_(*program.top),
      result_{program, Blocks(grid, program.symbols)},
      uses_(count_uses(whole_.nodes, results_of(whole_))) {}

Distributed Distributor::run() {
  levels_.emplace_back();
  const auto layout_of_port = [&](const Port& port, const Layout& otherwise) {
    const auto pin = pins_.find(port.name);
    return result_.ports[port.name] =
               pin == pins_.end() ? otherwise : layout_of(whole_.value(port.value()).shape, pin->second);
  };
  for (std::vector<Port>* ports : {&local_.arguments, &local_.variables}) {
    for (Port& port : *ports) {
      port_names_.insert(port.name);
      if (port.incoming == kNone) continue;
      define(port.incoming, layout_of_port(port, layout_for(port.incoming)));
      if (axes_of(layout_held(port.incoming)) == 0) continue;
      port.initial = {};
      result_.local.values.erase(port.name);
    }
  }
  add_nodes(program_.top->nodes);
  for (std::vector<Port>* ports : {&local_.arguments, &local_.variables}) {
    for (Port& port : *ports) {
      if (port.outgoing == kNone) continue;
      port.outgoing =
          fetch(port.outgoing, port.incoming != kNone ? result_.ports.at(port.name)
                                                      : layout_of_port(port, layout_held(port.outgoing)));
    }
  }
  local_.nodes = std::move(levels_.back().nodes);
  result_.local.top = std::make_shared<const Graph>(std::move(local_));
  for (const Blocks::Symbol& symbol : result_.blocks.symbols()) result_.local.symbols.push_back(symbol.name);
  return std::move(result_);
}

/// A port's pin holds only at the port, so that its earlier versions are computed where that suits them.
const Placement* Distributor::pin_of(ValueId value) const {
  const Value& tensor = whole_.value(value);
  const auto pin = pins_.find(tensor.name);
  return pin == pins_.end() || port_names_.contains(tensor.name) || pin->second.size() != tensor.shape.size()
             ? nullptr
             : &pin->second;
}

Placement Distributor::placement_for(ValueId value) const {
  if (const Placement* pin = pin_of(value)) return *pin;
  Placement placement;
  Axes used = 0;
  for (const Dim& size : whole_.value(value).shape) {
    const auto found = placement_.find(classes_.of(value, placement.size()));
    const bool is_split = found != placement_.end() && (found->second & used) == 0 && size != 1;
    used |= placement.emplace_back(is_split ? found->second : 0);
  }
  return placement;
}

bool Distributor::is_covered(const Layout& held, const Layout& wanted) {
  Blocks& blocks = result_.blocks;
  return std::ranges::equal(held, wanted, [&](const Span& has, const Span& wants) {
    if (has.axes == 0) return true;
    if (has.axes != wants.axes) return false;
    const Dim before = blocks.origin(wants) - blocks.origin(has);
    return facts().proves_nonnegative(before) &&
           facts().proves_nonnegative(blocks.extent(has) - blocks.extent(wants) - before);
  });
}

ValueId Distributor::add_whole_value(ValueId like, std::string_view suffix, DType type, Shape shape) {
  const Value value{whole_.value(like).name + std::string(suffix), type, std::move(shape),
                    whole_.value(like).instance};
  local_.add(value);
  return whole_.add(value);
}

ValueId Distributor::add_buffer(ValueId like, const Layout& layout, std::string_view suffix) {
  return add_whole_value(like, suffix, whole_.value(like).type, result_.blocks.shape_of(layout));
}

void Distributor::define(ValueId value, const Layout& layout) {
  local_.value(value).shape = result_.blocks.shape_of(layout);
  held_.insert_or_assign(value, Held{{value, layout}, levels_.size() - 1});
}

ValueId Distributor::add_transfer(const Source& from, ValueId like, Transfer transfer, size_t level) {
  transfer.name = whole_.value(like).name;
  transfer.type = whole_.value(like).type;
  transfer.from = from.layout;
  transfer.times = levels_[level].times;
  constexpr std::array kSuffixes = {"_block", "_halo", "_gathered", "_moved", "_total"};
  const ValueId to = add_buffer(like, transfer.to, kSuffixes[static_cast<size_t>(transfer.kind())]);
  GraphPtr callee = callee_between(local_.value(from.value), local_.value(to));
  result_.transfer_of.emplace(callee.get(), result_.transfers.size());
  result_.transfers.push_back(std::move(transfer));
  levels_[level].nodes.push_back(
      {Call{std::move(callee)}, {from.value}, {to}, fmt::format("transfer{}", result_.transfers.size())});
  return to;
}

ValueId Distributor::fetch(ValueId value, const Layout& layout) {
  finish(value);
  const Held held = held_.at(value);
  if (held.source.layout == layout) return held.source.value;
  const auto [entry, is_new] = levels_[held.level].fetched.try_emplace({value, layout});
  if (is_new) entry->second = add_transfer(held.source, value, {.to = layout}, held.level);
  return entry->second;
}

Source Distributor::source_for(ValueId value, const Layout& wanted) {
  finish(value);
  const Source& held = held_.at(value).source;
  const auto is_fixed = [](const Span& span) {
    return span.length.is_constant() && span.scale.is_constant() && span.low.is_constant() &&
           span.high.is_constant();
  };
  const bool keeps_only_part = constants_.contains(value) && std::ranges::all_of(wanted, is_fixed);
  return !keeps_only_part && is_covered(held.layout, wanted) ? held : Source{fetch(value, wanted), wanted};
}

ValueId Distributor::agreed(ValueId condition) {
  const Layout layout = layout_of(whole_.value(condition).shape);
  return add_transfer(
      {condition, layout}, condition,
      {.to = layout, .reduction = Reduction::Max, .reduced = result_.blocks.grid().long_axes()},
      levels_.size() - 1);
}

size_t Distributor::count_messages() const {
  return static_cast<size_t>(std::ranges::count_if(
      result_.transfers, [&](const Transfer& each) { return each.kind() != Transfer::Kind::OwnPart; }));
}

void Distributor::add_nodes(const std::vector<Node>& nodes) {
  for (Node node : nodes) {
    const std::vector<ValueId> outputs = node.outputs;
    if (node.as<Equation>() != nullptr) {
      add_equation(std::move(node), placement_for(outputs[0]));
    } else if (node.as<Loop>() != nullptr) {
      add_loop(std::move(node));
    } else if (node.as<Branch>() != nullptr) {
      add_branch(std::move(node));
    } else {
      for (ValueId& input : node.inputs) input = fetch_whole(input);
      for (const ValueId output : outputs) define(output, layout_of(whole_.value(output).shape));
      if (node.as<Call>() != nullptr) note_replicated(node, node.name, "it is your own function");
      if (const Check* check = node.as<Check>()) levels_.back().facts.assume(check->condition);
      const Constant* constant = node.as<Constant>();
      if (constant != nullptr && constant->data.size() > kLargestWholeConstant &&
          pin_of(outputs[0]) == nullptr)
        constants_.insert(outputs[0]);
      levels_.back().nodes.push_back(std::move(node));
    }
    for (const ValueId output : outputs) {
      if (pin_of(output) == nullptr) continue;
      const Source pinned{fetch(output, layout_for(output)), layout_for(output)};
      held_.at(output).source = pinned;
    }
  }
}

Block Distributor::block_of(const Block& block, Level level,
                            const std::function<std::vector<ValueId>()>& fill) {
  levels_.push_back(std::move(level));
  add_nodes(block.nodes);
  std::vector<ValueId> results = fill();
  Block made{std::move(levels_.back().nodes), std::move(results)};
  levels_.pop_back();
  return made;
}

std::vector<ValueId> Distributor::fetch_like(const std::vector<ValueId>& values,
                                             const std::vector<ValueId>& patterns) {
  std::vector<ValueId> buffers;
  buffers.reserve(patterns.size());
  for (const ValueId pattern : patterns)
    buffers.push_back(fetch(values[buffers.size()], layout_for(pattern)));
  return buffers;
}

void Distributor::add_loop(Node node) {
  Loop& loop = *node.as<Loop>();
  std::vector<ValueId> inputs = fetch_like(node.inputs, loop.carried);
  while (inputs.size() < node.inputs.size()) inputs.push_back(fetch_whole(node.inputs[inputs.size()]));
  node.inputs = std::move(inputs);
  Level inner{facts(), levels_.back().times * passes_of(loop)};
  inner.facts.enter(loop.range);
  for (const ValueId carried : loop.carried) {
    define(carried, layout_for(carried));
    held_.at(carried).level = levels_.size();
  }
  const size_t messages = count_messages();
  loop.body = block_of(loop.body, inner, [&] { return fetch_like(loop.body.results, loop.carried); });
  if (loop.test) {
    loop.test = block_of(*loop.test, inner, [&] {
      const ValueId goes_on = fetch_whole(loop.test->results[0]);
      return std::vector{count_messages() > messages ? agreed(goes_on) : goes_on};
    });
  }
  for (size_t n = loop.carried.size(); n < node.inputs.size() && count_messages() > messages; ++n) {
    if (is_discrete(whole_.value(node.inputs[n]).type)) node.inputs[n] = agreed(node.inputs[n]);
  }
  for (size_t n = 0; n < loop.carried.size(); ++n) define(node.outputs[n], layout_for(loop.carried[n]));
  levels_.back().nodes.push_back(std::move(node));
}

void Distributor::add_branch(Node node) {
  const size_t messages = count_messages();
  for (Block* block : blocks_of(node))
    *block = block_of(*block, {facts(), levels_.back().times},
                      [&] { return fetch_like(block->results, node.outputs); });
  node.inputs[0] = fetch_whole(node.inputs[0]);
  if (count_messages() > messages) node.inputs[0] = agreed(node.inputs[0]);
  for (const ValueId output : node.outputs) define(output, layout_for(output));
  levels_.back().nodes.push_back(std::move(node));
}

void Distributor::add_equation(Node node, const Placement& wanted) {
  const ValueId output = node.outputs[0];
  const Shape shape = whole_.value(output).shape;
  const Splits splits = splits_of_result(*node.as<Equation>(), shape, wanted, facts());
  const size_t transfers = result_.transfers.size();
  split_reductions(node, splits);
  if (split_updates(node, splits) || add_stencil(node, splits)) return;
  const bool has_work = product(shape) != 1 || contains(node.as<Equation>()->value, Op::Reduce);
  const Axes lost = axes_of(layout_of(shape, wanted)) & ~axes_of(splits);
  if (has_work && (lost != 0 || (splits.empty() && transfers == result_.transfers.size())))
    note_replicated(
        node, whole_.value(output).name,
        lost == 0 ? "no axis of its result is split" : "its split axis is not written at a plain index");
  Node local = local_node(node, splits);
  const Layout layout = layout_under(splits, shape);
  define(output, layout);
  add_local(std::move(local), node, facts(), levels_.size() - 1);
  // Readers expect even blocks, which those of a reshape may not be.
  const Layout even = layout_of(shape, placement_of(layout));
  const Source held{is_covered(layout, even) && is_covered(even, layout) ? output : fetch(output, even),
                    even};
  held_.at(output).source = held;
}

void Distributor::note_replicated(const Node& node, const std::string& name, std::string_view reason) {
  if (result_.blocks.grid().count() > 1)
    result_.replicated.push_back({node.at, fmt::format("{}: {}", name, reason)});
}

Node Distributor::local_node(const Node& node, const Splits& splits) {
  const std::vector<Need> needs = needs_of(whole_, node, splits, facts());
  std::vector<Source> sources;
  sources.reserve(needs.size());
  for (const Need& need : needs)
    sources.push_back(source_for(need.value, need.layout(splits, whole_.value(need.value).shape)));
  const Layout result = layout_under(splits, whole_.value(node.outputs[0]).shape);
  Node local = localized(whole_, node, splits, needs, sources, result, facts(), result_.blocks);
  if (node.as<Equation>()->has_base) local.inputs[0] = fetch(node.inputs[0], result);
  return local;
}

void Distributor::add_local(Node local, const Node& node, const Facts& facts, size_t level) {
  if (!may_fail(whole_, node, facts)) result_.proven.insert(local.outputs[0]);
  tidy_inputs(local);
  levels_[level].nodes.push_back(std::move(local));
}

void Distributor::join_parts(ValueId value, Reduction reduction, Axes axes) {
  const Source parts = held_.at(value).source;
  const ValueId total = add_transfer(
      parts, value, {.to = parts.layout, .reduction = reduction, .reduced = axes}, levels_.size() - 1);
  held_.at(value).source.value = total;
}

void Distributor::split_reductions(Node& node, const Splits& splits) {
  Expr& value = node.as<Equation>()->value;
  for (const Expr& reduction : outer_reductions_in(value)) {
    const std::optional<Expr> total = split_reduction(node, reduction, splits);
    if (!total) continue;
    value = rewrite_in_context(value, {}, [&](const Expr& expr, const Context& there) {
      return there.ranges.empty() && expr == reduction ? *total : expr;
    });
  }
}

/// Computes the reduction as a tensor of its own, to which each rank adds its terms, and gives its element.
std::optional<Expr> Distributor::split_reduction(Node& node, const Expr& reduction, const Splits& splits) {
  const std::vector<Range>& outer = node.as<Equation>()->ranges;
  const std::vector<Range> inner = ranges_of(reduction);
  const bool is_mean = reduction->reduction == Reduction::Mean;
  const Reduction kind = is_mean ? Reduction::Sum : reduction->reduction;
  const auto is_unusable = [&](const Range& range) {
    return !extent_of(range) || std::ranges::count(outer, range.index, &Range::index) > 0;
  };
  if (gives_index(kind) || std::ranges::any_of(inner, is_unusable) ||
      (is_mean && (as_bool(filter_of(reduction)) != true || !is_rectangular(inner))))
    return std::nullopt;

  Equation terms{
      {}, {}, select(filter_of(reduction), body_of(reduction), constant(identity(kind, reduction->type)))};
  Shape shape;
  Placement wanted;
  for (size_t n = 0; n < outer.size(); ++n) {
    const Dim begin = *as_dim(outer[n].begin);
    const Dim extent = *extent_of(outer[n]);
    const bool is_used = uses_index(reduction, outer[n].index);
    if (has_indices(begin) || has_indices(extent) || (is_used && !facts().proves_nonnegative(extent)))
      return std::nullopt;
    if (!is_used) continue;
    const auto split = std::ranges::find(splits, n, &Split::range);
    terms.ranges.push_back(outer[n]);
    terms.target.push_back(poly(Dim::index(outer[n].index) - begin));
    shape.push_back(extent);
    wanted.push_back(split == splits.end() ? 0 : split->region.axes);
  }
  const bool skips_ranges = terms.ranges.size() < outer.size();
  const size_t kept = terms.ranges.size();
  Splits parts = splits_of_result(terms, shape, wanted, facts());
  const Axes owned = axes_of(parts);
  terms.ranges.insert(terms.ranges.end(), inner.begin(), inner.end());
  Node opened{terms, node.inputs, {}, node.name, node.instance, node.at};
  add_splits_of_terms(opened, kept, std::bind_front(&Distributor::layout_held, this), facts(), parts);
  if (axes_of(parts) == owned) return std::nullopt;
  const ValueId total =
      add_whole_value(node.outputs[0], fmt::format("_{}", info(kind).name), reduction->type, shape);
  opened.outputs = {total};
  // An empty range that the reduction does not use would have kept it from failing.
  if (skips_ranges && may_fail(whole_, opened, facts())) return std::nullopt;

  if (!add_stencil_terms(opened, parts, kept, kind)) {
    Node local = local_node(opened, parts);
    reduce_last_ranges(*local.as<Equation>(), kept, kind);
    define(total, layout_under(parts, shape));
    add_local(std::move(local), opened, facts(), levels_.size() - 1);
  }
  join_parts(total, joining_of(info(kind).step), axes_of(parts) & ~owned);

  node.inputs.push_back(total);
  const Expr element = read(static_cast<int>(node.inputs.size()) - 1, reduction->type, terms.target);
  Dim count = 1;
  for (const Range& range : inner) count = count * max(*extent_of(range), 0);
  return is_mean ? apply(Op::Div, {element, cast(element->type, poly(count))}) : element;
}

/// Each rank makes its own updates of a scatter, and the results are joined.
bool Distributor::split_updates(const Node& node, Splits splits) {
  const Equation& equation = *node.as<Equation>();
  const Value output = whole_.value(node.outputs[0]);
  if (!equation.update || equation.update == Op::Mul || equation.value->type != output.type ||
      is_injective(equation.target, equation.ranges, facts()))
    return false;
  std::erase_if(splits, [](const Split& split) { return split.scale != 1; });
  const Axes owned = axes_of(splits);
  add_splits_of_terms(node, 0, std::bind_front(&Distributor::layout_held, this), facts(), splits);
  if (axes_of(splits) == owned) return false;
  // A maximum may take its base on every rank, but a sum only once.
  const Reduction joining = joining_of(*equation.update);
  const bool adds_base_later = equation.has_base && joining == Reduction::Sum;
  Node part = node;
  if (adds_base_later) {
    part.as<Equation>()->has_base = false;
    part.outputs = {add_whole_value(node.outputs[0], "_change", output.type, output.shape)};
  }
  Node local = local_node(part, splits);
  const Layout layout = layout_under(splits, output.shape);
  define(part.outputs[0], layout);
  add_local(std::move(local), part, facts(), levels_.size() - 1);
  join_parts(part.outputs[0], joining, axes_of(splits) & ~owned);
  if (!adds_base_later) return true;
  Equation sum = over_all_of(output.shape);
  sum.value = apply(Op::Add, {read(0, output.type, sum.target), read(1, output.type, sum.target)});
  add_equation(
      {std::move(sum), {node.inputs[0], part.outputs[0]}, node.outputs, node.name, node.instance, node.at},
      placement_for(node.outputs[0]));
  return true;
}

Distributed distribute(const Program& program, const Grid& grid, const Pins& pins, const AxisClasses& classes,
                       const ClassPlacement& placement) {
  return Distributor(program, grid, pins, classes, placement).run();
}

}  // namespace hdfg::mpi
