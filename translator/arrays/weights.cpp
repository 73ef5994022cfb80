#include "translator/arrays/weights.h"

#include <algorithm>
#include <cstring>
#include <set>

#include "hdfg/names.h"
#include "translator/arrays/lower.h"

namespace hdfg::arrays {
namespace {

/// Elements of a tensor, from `first` in steps along each axis.
struct StridedView {
  Sizes shape;
  Sizes strides;
  int64_t first = 0;

  explicit StridedView(const Sizes& sizes) : shape(sizes), strides(sizes.size(), 1) {
    for (size_t axis = sizes.size(); axis-- > 1;) strides[axis - 1] = strides[axis] * sizes[axis];
  }

  void cut(size_t axis, int64_t start, int64_t count, int64_t step) {
    first += start * strides[axis];
    shape[axis] = count;
    strides[axis] *= step;
  }
};

/// The views have one shape.
void copy_view(const Tensor& from, const StridedView& source, Tensor& to, const StridedView& target) {
  const auto width = static_cast<int64_t>(byte_size(from.type()));
  const auto copy = [&](const auto& self, size_t axis, const std::byte* in, std::byte* out) -> void {
    if (axis == source.shape.size()) {
      std::memcpy(out, in, static_cast<size_t>(width));
      return;
    }
    for (int64_t n = 0; n < source.shape[axis]; ++n)
      self(self, axis + 1, in + n * source.strides[axis] * width, out + n * target.strides[axis] * width);
  };
  copy(copy, 0, from.bytes().data() + source.first * width, to.mutable_bytes().data() + target.first * width);
}

StridedView view_for(const Operation& move, const Sizes& shape) {
  const StridedView whole(shape);
  StridedView view = whole;
  for (size_t n = 0; n < move.axes.size(); ++n) {
    const auto axis = static_cast<size_t>(move.axes[n]);
    if (move.primitive == Primitive::Flip) {
      view.cut(axis, shape[axis] - 1, shape[axis], -1);
    } else {
      view.shape[n] = whole.shape[axis];
      view.strides[n] = whole.strides[axis];
    }
  }
  for (size_t axis = 0; axis < move.cuts.size(); ++axis) {
    const Cut& cut = move.cuts[axis];
    view.cut(axis, cut.start.offset(), cut.count.value_or(1).offset(), cut.step);
  }
  return view;
}

bool is_reshape(const Node& node) {
  const auto* external = node.as<External>();
  if (external != nullptr) return external->component == "array.reshape" && node.inputs.size() == 1;
  return node.is(Primitive::Reshape) != nullptr || node.is(Primitive::Unsqueeze) != nullptr;
}

Tensor moved(const Node& node, const std::vector<Tensor>& inputs, const Sizes& shape) {
  if (is_reshape(node)) return inputs[0].reshaped(shape);
  const Operation& move = *node.as<Operation>();
  Tensor result(inputs[0].type(), shape);
  if (move.primitive != Primitive::Concat) {
    const StridedView view = view_for(move, inputs[0].shape());
    copy_view(inputs[0], view, result, StridedView(view.shape));
    return result;
  }
  const auto axis = static_cast<size_t>(move.axes[0]);
  StridedView rest(shape);
  for (const Tensor& part : inputs) {
    copy_view(part, StridedView(part.shape()), result, rest);
    rest.first += part.shape()[axis] * rest.strides[axis];
  }
  return result;
}

bool is_fixed_move(const Node& node, const Function& function) {
  if (node.outputs.size() != 1 || !constant_sizes(function.value(node.outputs[0]).shape)) return false;
  if (const Operation* slice = node.is(Primitive::Slice))
    return std::ranges::all_of(slice->cuts, [](const Cut& cut) { return cut.start.is_constant(); });
  return is_reshape(node) || node.is(Primitive::Transpose) != nullptr ||
         node.is(Primitive::Flip) != nullptr || node.is(Primitive::Concat) != nullptr;
}

/// The weights of one function, and the values that are only their elements in another order.
class WeightMoves {
 public:
  explicit WeightMoves(const Function& function) : function_(function) {
    for (const Port& port : function.variables) {
      if (port.kind != Kind::State) sources_[port.incoming] = {port.incoming};
    }
    for (const ValueId result : results_of(function)) read_.insert(result);
    for_each_node(function.nodes, [&](const Node& node) { add(node); });
  }

  /// Those that can become variables, each with the weights that it is made of.
  [[nodiscard]] std::map<ValueId, std::set<ValueId>> foldable() const {
    std::map<ValueId, std::set<ValueId>> found;
    std::set<ValueId> staying;
    for (const auto& [id, weights] : sources_) {
      if (!read_.contains(id)) continue;
      found.emplace(id, weights);
      if (!function_.value(id).is_adapted) staying.insert(weights.begin(), weights.end());
    }
    const auto stays = [&](ValueId weight) { return staying.contains(weight); };
    for (size_t before = 0; before != staying.size();) {
      before = staying.size();
      for (const auto& [id, weights] : found) {
        if (std::ranges::any_of(weights, stays)) staying.insert(weights.begin(), weights.end());
      }
    }
    std::erase_if(found, [&](const auto& entry) { return std::ranges::any_of(entry.second, stays); });
    return found;
  }

  /// `values` holds the weights of one instance.
  [[nodiscard]] Tensor evaluate(ValueId id, std::map<ValueId, Tensor>& values) const {
    if (const auto found = values.find(id); found != values.end()) return found->second;
    const Node& node = *moves_.at(id);
    std::vector<Tensor> inputs;
    inputs.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) inputs.push_back(evaluate(input, values));
    return values[id] = moved(node, inputs, *constant_sizes(function_.value(id).shape));
  }

 private:
  void add(const Node& node) {
    const auto is_known = [&](ValueId input) { return sources_.contains(input); };
    if (is_fixed_move(node, function_) && std::ranges::all_of(node.inputs, is_known)) {
      std::set<ValueId>& weights = sources_[node.outputs[0]];
      for (const ValueId input : node.inputs) weights.insert(sources_[input].begin(), sources_[input].end());
      moves_.emplace(node.outputs[0], &node);
      return;
    }
    read_.insert(node.inputs.begin(), node.inputs.end());
    for (const Block* block : blocks_of(node)) read_.insert(block->results.begin(), block->results.end());
  }

  const Function& function_;
  std::map<ValueId, std::set<ValueId>> sources_;
  std::map<ValueId, const Node*> moves_;
  std::set<ValueId> read_;  ///< By anything but a move.
};

void erase_definitions(std::vector<Node>& nodes, const std::map<ValueId, std::set<ValueId>>& values) {
  std::erase_if(nodes,
                [&](const Node& node) { return !node.outputs.empty() && values.contains(node.outputs[0]); });
  for (Node& node : nodes) {
    for (Block* block : blocks_of(node)) erase_definitions(block->nodes, values);
  }
}

/// Each is called as the argument that it is passed for, such as `weight_ih`. Where several are passed for
/// one, the name of the call comes first.
std::vector<Port> ports_for(const std::map<ValueId, std::set<ValueId>>& folded, const Function& function) {
  NameSet names;
  std::map<ValueId, std::string> readers;
  std::multiset<std::string> roles;
  for (const Port& port : function.variables) names.reserve(port.name);
  for_each_node(function.nodes, [&](const Node& node) {
    names.reserve(node.name);
    for (const ValueId input : node.inputs) readers[input] = node.name.substr(node.name.rfind('/') + 1);
  });
  for (const auto& [id, weights] : folded) roles.insert(function.value(id).role);
  std::vector<Port> ports;
  for (const auto& [id, weights] : folded) {
    const Port& first = *std::ranges::find(function.variables, *weights.begin(), &Port::incoming);
    const std::string& role = function.value(id).role;
    const std::string prefix = roles.count(role) > 1 && !readers[id].empty() ? readers[id] + "_" : "";
    ports.push_back({names.unique(role.empty() ? first.name : prefix + role), first.kind, id});
  }
  return ports;
}

/// `scopes` start the flat names of the function's instances.
void fold_weights(Function& function, const std::set<std::string>& scopes, NamedTensors& values) {
  const WeightMoves moves(function);
  const std::map<ValueId, std::set<ValueId>> folded = moves.foldable();
  if (folded.empty()) return;
  const std::vector<Port> ports = ports_for(folded, function);
  const auto goes = [&](const Port& port) {
    return std::ranges::any_of(folded,
                               [&](const auto& entry) { return entry.second.contains(port.incoming); });
  };
  for (const std::string& scope : scopes) {
    std::map<ValueId, Tensor> known;
    for (const Port& port : function.variables) {
      if (goes(port)) known.emplace(port.incoming, values.extract(scope + port.name).mapped());
    }
    for (const Port& port : ports) values.emplace(scope + port.name, moves.evaluate(port.incoming, known));
  }
  std::erase_if(function.variables, goes);
  for (const Port& port : ports)
    function.value(function.variables.emplace_back(port).incoming).name = port.name;
  erase_definitions(function.nodes, folded);
}

}  // namespace

void fold_adapted_weights(Module& module) {
  std::map<FunctionId, std::set<std::string>> scopes;
  for (const ModuleVariable& variable : variables_of(module)) {
    const Port& port =
        *std::ranges::find(module.function(variable.owner).variables, variable.incoming, &Port::incoming);
    scopes[variable.owner].insert(variable.name.substr(0, variable.name.size() - port.name.size()));
  }
  for (const auto& [id, prefixes] : scopes)
    fold_weights(module.functions[static_cast<size_t>(id)], prefixes, module.values);
  remove_unused(module);
}

}  // namespace hdfg::arrays
