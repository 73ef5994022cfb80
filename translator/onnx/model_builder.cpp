#include "translator/onnx/model_builder.h"

#include <algorithm>

#include "hdfg/io/tensor_formats.h"

namespace hdfg::onnx {

ModelBuilder::ModelBuilder() : open_(1) {}

void ModelBuilder::copy_type(EdgeId from, EdgeId to) {
  edge(to).type = edge(from).type;
  edge(to).shape = edge(from).shape;
}

const Operator* ModelBuilder::producer(EdgeId id) const {
  const Origin& origin = origins_[static_cast<size_t>(id)];
  return origin.producer ? &open_[origin.depth].graph.operators[*origin.producer] : nullptr;
}

std::optional<Scalar> ModelBuilder::scalar_value(EdgeId id) const {
  const Edge& held = model_.edge(id);
  if (held.role != Edge::Role::Inner || !held.initializer || held.initializer->rank() > 0)
    return std::nullopt;
  return held.initializer->at(0);
}

EdgeId ModelBuilder::add(Edge edge, const Origin& origin) {
  model_.edges.push_back(std::move(edge));
  origins_.push_back(origin);
  return static_cast<EdgeId>(origins_.size() - 1);
}

EdgeId ModelBuilder::input(Edge edge) {
  return open_.back().graph.inputs.emplace_back(add(std::move(edge), {.depth = depth()}));
}

EdgeId ModelBuilder::output(EdgeId id) {
  const Origin origin = origins_[static_cast<size_t>(id)];
  if (!origin.can_be_output || origin.depth != depth()) {
    const EdgeId copy = add({type(id), edge(id).shape}, {depth(), origin.is_constant});
    open_.back().graph.operators.push_back(
        {.type = "Identity", .inputs = {id}, .outputs = {copy}, .scope = scope_});
    id = copy;
  }
  origins_[static_cast<size_t>(id)].can_be_output = false;
  return open_.back().graph.outputs.emplace_back(id);
}

EdgeId ModelBuilder::weight(const std::string& name, Edge held) {
  held.name = name;
  held.role = Edge::Role::Weight;
  return add(std::move(held), {.is_constant = true});
}

EdgeId ModelBuilder::constant(const Tensor& data) {
  Edge held = edge_holding(data);
  const size_t hash = std::hash<std::string_view>()(bytes_of(data));
  for (auto [twin, end] = constants_.equal_range(hash); twin != end; ++twin) {
    if (edge(twin->second).initializer == held.initializer) return twin->second;
  }
  return constants_.emplace(hash, add(std::move(held), {.is_constant = true}))->second;
}

EdgeId ModelBuilder::integers(const std::vector<int64_t>& values) {
  Tensor data(DType::I64, {std::ssize(values)});
  for (int64_t n = 0; n < data.size(); ++n) data.set(n, integer_scalar(values[static_cast<size_t>(n)]));
  return constant(data);
}

Edges ModelBuilder::add_outputs(size_t level, size_t position, const std::vector<DType>& results) {
  Operator& op = open_[level].graph.operators[position];
  const bool folds = op.subgraphs.empty() && std::ranges::all_of(op.inputs, [&](EdgeId id) {
                       return id == kOmitted || is_constant(id);
                     });
  while (op.outputs.size() < results.size()) {
    op.outputs.push_back(add({results[op.outputs.size()]}, {level, folds, true, position}));
  }
  return op.outputs;
}

Edges ModelBuilder::emit(Operator op, const std::vector<DType>& results, size_t level) {
  for (size_t outer = 0; outer <= level && op.subgraphs.empty(); ++outer) {
    for (auto [found, end] = open_[outer].by_inputs.equal_range(op.inputs); found != end; ++found) {
      const Operator& twin = open_[outer].graph.operators[found->second];
      if (twin.type == op.type && twin.attributes == op.attributes)
        return add_outputs(outer, found->second, results);
    }
  }
  OpenGraph& home = open_[level];
  const size_t position = home.graph.operators.size();
  home.by_inputs.emplace(op.inputs, position);
  home.graph.operators.push_back(std::move(op));
  return add_outputs(level, position, results);
}

Edges ModelBuilder::apply(Operator op, const std::vector<DType>& results) {
  op.scope = scope_;
  return emit(std::move(op), results, depth());
}

EdgeId ModelBuilder::apply(std::string type, Edges inputs, DType result, Attributes attributes) {
  return apply({std::move(type), std::move(inputs), std::move(attributes)}, {result}).front();
}

EdgeId ModelBuilder::apply_early(std::string type, Edges inputs, DType result, Attributes attributes) {
  size_t level = 0;
  for (const EdgeId id : inputs) level = std::max(level, origins_[static_cast<size_t>(id)].depth);
  return emit({std::move(type), std::move(inputs), std::move(attributes)}, {result}, level).front();
}

EdgeId ModelBuilder::cast(EdgeId x, DType to) {
  if (type(x) == to) return x;
  if (edge(x).role == Edge::Role::Inner && edge(x).initializer)
    return constant(edge(x).initializer->converted(to));
  return apply("Cast", {x}, to, {{"to", to}});
}

Subgraph ModelBuilder::subgraph(std::string name, const std::function<void()>& fill) {
  open_.emplace_back().graph.name = std::move(name);
  fill();
  Subgraph graph = std::move(open_.back().graph);
  open_.pop_back();
  return graph;
}

Model ModelBuilder::finish() && {
  model_.graph = std::move(open_.front().graph);
  return std::move(model_);
}

}  // namespace hdfg::onnx
