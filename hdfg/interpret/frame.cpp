#include "hdfg/interpret/frame.h"

#include <algorithm>

#include "hdfg/names.h"
#include "hdfg/print/equation.h"

namespace hdfg::interpret {
namespace {

bool is_true(const Tensor& condition) { return condition.at(0).integer != 0; }

Error bounds_error(const Graph& graph, const Node& node, const OutOfBounds& fault) {
  const ValueId id = fault.slot == OutOfBounds::kTarget ? node.outputs.front() : node.inputs[fault.slot];
  return {node.at,         "subscript {} is outside '{}', whose axis {} has size {}",
          fault.subscript, names_within(graph, node.instance)(id),
          fault.axis,      fault.size};
}

/// Element `position` of the `count` equal parts that leading axes divide a tensor into.
Tensor part_of(const Tensor& whole, int64_t position, int64_t count, Sizes shape) {
  return whole.reshaped({count, whole.size() / count}).row(position).reshaped(std::move(shape));
}

void set_part(Tensor& whole, int64_t position, const Tensor& part) {
  const std::span<const std::byte> bytes = part.bytes();
  const size_t start = static_cast<size_t>(position) * bytes.size();
  ensure(start + bytes.size() <= whole.bytes().size(), "an instance's result fits its place");
  std::ranges::copy(bytes, whole.mutable_bytes().data() + start);
}

/// What the instance at `point` gets of an input that has the axes whose bits are set.
Tensor argument_at(const Tensor& input, uint32_t bits, const Sizes& point) {
  int64_t position = 0;
  int64_t count = 1;
  auto size = input.shape().begin();
  for (size_t axis = 0; axis < point.size(); ++axis) {
    if ((bits >> axis & 1U) == 0) continue;
    position = position * *size + point[axis];
    count *= *size++;
  }
  return bits == 0 ? input : part_of(input, position, count, Sizes(size, input.shape().end()));
}

void advance(Sizes& point, const Sizes& sizes) {
  for (size_t axis = point.size(); axis-- > 0 && ++point[axis] == sizes[axis];) point[axis] = 0;
}

std::string instance_note(const std::string& path, const std::string& component) {
  return fmt::format("in instance '{}' of '{}'", path, component);
}

}  // namespace

std::vector<Tensor> Frame::run(std::vector<Tensor> arguments) {
  std::vector<ValueId> results;
  auto argument = arguments.begin();
  for (const Port& port : graph_.arguments) {
    if (port.incoming != kNone) define(port.incoming, std::move(*argument++));
    if (port.outgoing != kNone) results.push_back(port.outgoing);
  }
  if (environment_.plans.analysed.insert(&graph_).second) {
    std::vector<ValueId> needed = results;
    for (const Port& port : graph_.variables) needed.push_back(port.outgoing);
    find_lifetimes(graph_.nodes, needed, environment_.plans.lifetimes);
  }
  load_variables();
  try {
    for (const Node& node : graph_.nodes) run_node(node);
  } catch (Error& error) {
    explain(error, *running_);
    throw;
  }
  store_variables();
  return fetch(results);
}

std::vector<Tensor> Frame::run_alone(const Node& node, const std::map<ValueId, Tensor>& values) {
  for_each_use(node, [&](ValueId id) {
    if (const auto found = values.find(id); found != values.end()) values_.insert(*found);
  });
  find_lifetimes({&node, 1}, node.outputs, environment_.plans.lifetimes);
  try {
    run_node(node);
  } catch (Error& error) {
    explain(error, *running_);
    throw;
  }
  return fetch(node.outputs);
}

void Frame::define(ValueId id, Tensor tensor) {
  if (observer_ != nullptr) (*observer_)(id, tensor);
  values_.insert_or_assign(id, std::move(tensor));
}

std::vector<Tensor> Frame::fetch(const std::vector<ValueId>& ids) const {
  std::vector<Tensor> tensors;
  tensors.reserve(ids.size());
  for (const ValueId id : ids) {
    const auto found = values_.find(id);
    ensure(found != values_.end(), "a value is defined before it is used");
    tensors.push_back(found->second);
  }
  return tensors;
}

void Frame::release(const std::vector<ValueId>& ids) {
  for (const ValueId id : ids) values_.erase(id);
}

std::string Frame::path() const {
  if (origin_.caller == nullptr) return {};
  const std::string within = scope_path(origin_.caller->graph_, origin_.call->instance);
  return join_scope(join_scope(origin_.caller->path(), within), origin_.call->name);
}

void Frame::load_variables() {
  if (graph_.variables.empty()) return;
  const std::string scope = path();
  for (const Port& port : graph_.variables) {
    const std::string name = join_scope(scope, port.name);
    const Value& value = graph_.value(port.incoming);
    if (port.kind != Kind::State) {
      define(port.incoming, environment_.param(name, port, value));
      continue;
    }
    const auto found = environment_.state.find(name);
    ensure(found != environment_.state.end(), "only a whole program runs with state");
    if (origin_.is_mapped) {
      const Sizes shape = sizes_of(value.shape, environment_.symbols);
      define(port.incoming, part_of(found->second, origin_.position, origin_.count, shape));
    } else {
      define(port.incoming, std::exchange(found->second, {}));
    }
  }
}

void Frame::store_variables() {
  if (graph_.variables.empty()) return;
  const std::string scope = path();
  for (const Port& port : graph_.variables) {
    if (port.kind != Kind::State) continue;
    Tensor& whole = environment_.state.at(join_scope(scope, port.name));
    if (origin_.is_mapped) {
      set_part(whole, origin_.position, values_.at(port.outgoing));
    } else {
      whole = values_.at(port.outgoing);
    }
  }
}

void Frame::run_node(const Node& node) {
  running_ = &node;
  const Releases& releases = environment_.plans.lifetimes.at(&node);
  std::vector<Tensor> inputs = fetch(node.inputs);
  release(releases.after_reading);
  std::vector<Tensor> outputs = run_op(node, std::move(inputs));
  for (size_t n = 0; n < outputs.size(); ++n) define(node.outputs[n], std::move(outputs[n]));
  release(releases.after_running);
}

std::vector<Tensor> Frame::run_block(const Block& block) {
  for (const Node& node : block.nodes) run_node(node);
  return fetch(block.results);
}

std::vector<Tensor> Frame::run_op(const Node& node, std::vector<Tensor> inputs) {
  if (node.as<Equation>() != nullptr) return {run_equation(node, std::move(inputs))};
  if (node.as<Loop>() != nullptr) return run_loop(node, std::move(inputs));
  if (node.as<Call>() != nullptr) return run_call(node, std::move(inputs));
  if (const auto* constant = node.as<Constant>()) return {constant->data};
  if (const auto* branch = node.as<Branch>())
    return run_block(is_true(inputs[0]) ? branch->then : branch->otherwise);
  const auto& check = std::get<Check>(node.op);
  if (run_scalars(node, {&check.condition}, inputs)[0].integer == 0)
    throw Error(node.at, "{}", check.message);
  return {};
}

Tensor Frame::run_equation(const Node& node, std::vector<Tensor> inputs) {
  const auto runner = environment_.plans.equations.try_emplace(
      &node, *node.as<Equation>(), graph_.value(node.outputs[0]), environment_.symbols);
  try {
    return runner.first->second.run(std::move(inputs), loops_);
  } catch (const OutOfBounds& fault) {
    throw bounds_error(graph_, node, fault);
  }
}

std::vector<Scalar> Frame::run_scalars(const Node& node, std::initializer_list<const Expr*> exprs,
                                       const std::vector<Tensor>& inputs) {
  auto plan = environment_.plans.scalars.find(&node);
  if (plan == environment_.plans.scalars.end()) {
    Plans::Scalars scalars{Formula(environment_.symbols), {}};
    for (const Expr* expr : exprs) scalars.terms.push_back(scalars.formula.add(*expr));
    plan = environment_.plans.scalars.emplace(&node, std::move(scalars)).first;
  }
  Evaluator evaluator(plan->second.formula, inputs, loops_);
  std::vector<Scalar> values;
  try {
    for (const TermId term : plan->second.terms) values.push_back(evaluator.evaluate_uniform(term));
  } catch (const OutOfBounds& fault) {
    throw bounds_error(graph_, node, fault);
  }
  return values;
}

std::vector<Tensor> Frame::run_loop(const Node& node, std::vector<Tensor> inputs) {
  const Loop& loop = *node.as<Loop>();
  const std::vector<Scalar> bounds = run_scalars(node, {&loop.range.begin, &loop.range.end}, inputs);
  const auto begin = static_cast<uint64_t>(bounds[0].integer);
  const auto end = static_cast<uint64_t>(bounds[1].integer);
  const auto step = static_cast<uint64_t>(loop.step);
  const uint64_t passes = bounds[1].integer > bounds[0].integer ? (end - begin - 1) / step + 1 : 0;
  const Releases& releases = environment_.plans.lifetimes.at(&node);

  std::vector<Tensor> carried = std::move(inputs);
  carried.resize(loop.carried.size());
  loops_.emplace_back(&loop.range.index, 0);
  for (uint64_t pass = 0; pass < passes; ++pass) {
    loops_.back().second = static_cast<int64_t>(loop.downward ? end - 1 - pass * step : begin + pass * step);
    for (size_t n = 0; n < carried.size(); ++n) define(loop.carried[n], std::move(carried[n]));
    if (loop.test && !is_true(run_block(*loop.test)[0])) {
      carried = fetch(loop.carried);
      break;
    }
    carried = run_block(loop.body);
    release(releases.after_pass);
  }
  loops_.pop_back();
  release(loop.carried);
  return carried;
}

std::vector<Tensor> Frame::run_call(const Node& node, std::vector<Tensor> inputs) {
  const Call& call = *node.as<Call>();
  Origin origin{this, &node, origin_.position, origin_.count, origin_.is_mapped};
  if (call.axes.empty() && !call.guarded) return run_instance(node, std::move(inputs), {}, origin);

  std::vector<Tensor> outputs;
  for (const ValueId id : node.outputs) {
    outputs.emplace_back(graph_.value(id).type, sizes_of(graph_.value(id).shape, environment_.symbols));
  }
  Sizes sizes;
  for (const MapAxis& axis : call.axes) sizes.push_back(size_of(axis.size, environment_.symbols));
  const int64_t count = Tensor(DType::Bool, sizes).size();  // Refuses a negative or an absurd number.
  origin.count *= count;
  origin.is_mapped = origin.is_mapped || !sizes.empty();
  Sizes point(sizes.size());
  for (int64_t position = 0; position < count; ++position, advance(point, sizes)) {
    std::vector<Tensor> arguments;
    for (size_t n = 0; n < inputs.size(); ++n) {
      arguments.push_back(sizes.empty() ? inputs[n] : argument_at(inputs[n], call.mapped[n], point));
    }
    if (call.guarded && !is_true(arguments.back())) continue;
    origin.position = origin_.position * count + position;
    const std::vector<Tensor> results = run_instance(node, std::move(arguments), point, origin);
    for (size_t n = 0; n < results.size(); ++n) set_part(outputs[n], position, results[n]);
  }
  return outputs;
}

std::vector<Tensor> Frame::run_instance(const Node& node, std::vector<Tensor> inputs, const Sizes& point,
                                        Origin origin) {
  const Call& call = *node.as<Call>();
  Frame callee(environment_, *call.callee);
  callee.origin_ = origin;
  try {
    return callee.run(std::move(inputs));
  } catch (Error& error) {
    std::string note = instance_note(callee.path(), call.callee->signature().component);
    for (size_t axis = 0; axis < point.size(); ++axis) {
      note += fmt::format(", {}{} = {}", axis == 0 ? "where " : "", call.axes[axis].index, point[axis]);
    }
    error.note(node.at, std::move(note));
    throw;
  }
}

void Frame::explain(Error& error, const Node& node) const {
  error.locate(node.at);
  for (InstanceId id = node.instance; id > 0; id = graph_.instance(id).parent) {
    const Instance& instance = graph_.instance(id);
    error.note(instance.at,
               instance_note(join_scope(path(), scope_path(graph_, id)), instance.signature->component));
  }
}

}  // namespace hdfg::interpret
