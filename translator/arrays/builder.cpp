// The builder's bookkeeping, arithmetic and blocks. What only moves elements is in builder_moves.cpp.
#include "translator/arrays/builder.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "hdfg/arithmetic.h"

namespace hdfg::arrays {

std::vector<Cut> whole_cuts(const Shape& shape) {
  std::vector<Cut> cuts;
  cuts.reserve(shape.size());
  for (const Dim& size : shape) cuts.push_back({0, size});
  return cuts;
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape shape = a;
  for (size_t n = 1; n <= b.size(); ++n) {
    if (shape[a.size() - n] == 1) shape[a.size() - n] = b[b.size() - n];
  }
  return shape;
}

Axes first_axes(size_t count) {
  Axes axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

Builder::Builder(Function& function) : function_(function), nodes_(&function.nodes), visible_(1) {}

void Builder::place(const Location& at, std::string name) {
  at_ = at;
  name_ = std::move(name);
}

std::optional<Scalar> Builder::uniform(ValueId id) const {
  const auto found = scalars_.find(id);
  return found == scalars_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Tensor> Builder::data(ValueId id) const {
  const auto found = constants_.find(id);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

const Node* Builder::definition(ValueId id) const {
  const auto found = definitions_.find(id);
  return found == definitions_.end() ? nullptr : &found->second;
}

std::optional<ValueId> Builder::find_twin(const Operation& operation, const Values& inputs,
                                          const Value& result) const {
  for (const auto& made : visible_) {
    const auto [begin, end] = made.operations.equal_range(inputs.empty() ? kNone : inputs[0]);
    for (auto entry = begin; entry != end; ++entry) {
      const Node& node = definitions_.at(entry->second);
      const Value& value = function_.value(entry->second);
      if (node.inputs == inputs && *node.as<Operation>() == operation && value.type == result.type &&
          value.shape == result.shape) {
        return entry->second;
      }
    }
  }
  return std::nullopt;
}

ValueId Builder::add(Operation operation, Values inputs, Value result) {
  // Each fill is a tensor of its own, which a writer may update in place.
  const bool is_fill = operation.primitive == Primitive::Full;
  if (const std::optional<ValueId> twin = find_twin(operation, inputs, result)) return *twin;
  const ValueId id = function_.add(std::move(result));
  if (is_fill) {
    scalars_.emplace(id, operation.value);
  } else {
    visible_.back().operations.emplace(inputs.empty() ? kNone : inputs[0], id);
  }
  nodes_->push_back({std::move(operation), std::move(inputs), {id}, name_, at_});
  definitions_.emplace(id, nodes_->back());
  return id;
}

void Builder::append(Node node) {
  const Constant* constant = node.as<Constant>();
  if (constant != nullptr) constants_.emplace(node.outputs[0], constant->data);
  if (constant != nullptr && constant->data.rank() == 0)
    scalars_.emplace(node.outputs[0], constant->data.at(0));
  nodes_->push_back(std::move(node));
}

ValueId Builder::constant(const Tensor& data) {
  const ValueId id = function_.add({data.type(), {data.shape().begin(), data.shape().end()}});
  append({Constant{data}, {}, {id}, name_, at_});
  return id;
}

ValueId Builder::scalar(const Scalar& value) {
  for (const Visible& made : visible_) {
    const auto twin =
        std::ranges::find_if(made.scalars, [&](ValueId id) { return scalars_.at(id) == value; });
    if (twin != made.scalars.end()) return *twin;
  }
  // Looking further back would take time in the square of a long function's length.
  constexpr size_t kMostRemembered = 256;
  if (visible_.back().scalars.size() == kMostRemembered) visible_.back().scalars.clear();
  return visible_.back().scalars.emplace_back(constant(Tensor(value)));
}

ValueId Builder::size(const Dim& size) {
  if (size.is_constant()) return integer(size.offset());
  return add({.primitive = Primitive::Size, .size = size}, {}, {DType::I64, {}});
}

ValueId Builder::arange(const Dim& count) { return add({Primitive::Arange}, {}, {DType::I64, {count}}); }

ValueId Builder::full(const Shape& shape, const Scalar& value) {
  if (shape.empty()) return scalar(value);
  return add({.primitive = Primitive::Full, .value = value}, {}, {value.type, shape});
}

ValueId Builder::apply(Op op, const Values& operands) {
  const ValueId x = operands.front();
  const ValueId y = operands.back();
  ensure(type(x) == type(y), "an operation's operands have one type");
  const Shape result = broadcast_shapes(shape(x), shape(y));
  if (uniform(x) && uniform(y)) return full(result, evaluate(op, std::array{*uniform(x), *uniform(y)}));
  if (op == Op::And || op == Op::Or) {
    for (const auto& [known, other] : {std::pair(x, y), std::pair(y, x)}) {
      if (uniform(known) && (uniform(known)->integer != 0) == (op == Op::And))
        return broadcast(other, result);
    }
  }
  return add({Primitive::Elementwise, op}, operands, {result_type(op, type(x)), result});
}

ValueId Builder::cast(DType to, ValueId x) {
  if (type(x) == to) return x;
  if (uniform(x)) return full(shape(x), convert(*uniform(x), to));
  return add({Primitive::Cast}, {x}, {to, shape(x)});
}

ValueId Builder::where(ValueId condition, ValueId x, ValueId y) {
  ensure(type(condition) == DType::Bool && type(x) == type(y), "a choice is between values of one type");
  const Shape result = broadcast_shapes(shape(condition), broadcast_shapes(shape(x), shape(y)));
  if (uniform(condition)) return broadcast(uniform(condition)->integer != 0 ? x : y, result);
  return add({Primitive::Where}, {condition, x, y}, {type(x), result});
}

ValueId Builder::reduce(Primitive kind, ValueId x, Axes axes, bool keeps_axes) {
  if (axes.empty()) return x;
  std::ranges::sort(axes);
  Shape result;
  for (const int64_t axis : first_axes(rank(x))) {
    const bool is_reduced = std::ranges::binary_search(axes, axis);
    if (!is_reduced || keeps_axes) result.push_back(is_reduced ? 1 : shape(x)[static_cast<size_t>(axis)]);
  }
  return add({.primitive = kind, .axes = std::move(axes), .keeps_axes = keeps_axes}, {x},
             {kind >= Primitive::ArgMax ? DType::I64 : type(x), std::move(result)});
}

ValueId Builder::matmul(ValueId x, ValueId y) {
  const Shape left = shape(x);
  const Shape right = shape(y);
  const auto leading = [](const Shape& all) {
    return Shape(all.begin(), all.end() - std::min<ptrdiff_t>(2, std::ssize(all)));
  };
  Shape result = broadcast_shapes(leading(left), leading(right));
  if (left.size() > 1) result.push_back(left[left.size() - 2]);
  if (right.size() > 1) result.push_back(right.back());
  return add({Primitive::MatMul}, {x, y}, {type(x), std::move(result)});
}

ValueId Builder::einsum(const std::string& subscripts, ValueId x, ValueId y) {
  const size_t comma = subscripts.find(',');
  Shape result;
  for (const char letter : subscripts.substr(subscripts.find('>') + 1)) {
    const size_t place = subscripts.find(letter);
    result.push_back(place < comma ? shape(x)[place] : shape(y)[place - comma - 1]);
  }
  return add({.primitive = Primitive::Einsum, .text = subscripts}, {x, y}, {type(x), std::move(result)});
}

void Builder::check(ValueId condition, std::string message) {
  if (uniform(condition) && uniform(condition)->integer != 0) return;
  if (std::ranges::any_of(visible_, [&](const Visible& made) { return made.checked.contains(condition); }))
    return;
  visible_.back().checked.insert(condition);
  append({Operation{.primitive = Primitive::Check, .text = std::move(message)}, {condition}, {}, name_, at_});
}

Block Builder::block(const std::function<Values()>& fill) {
  Block block;
  std::vector<Node>* outer = std::exchange(nodes_, &block.nodes);
  const Location at = at_;
  const std::string name = name_;
  visible_.emplace_back();
  block.results = fill();
  visible_.pop_back();
  nodes_ = outer;
  place(at, name);
  return block;
}

Values Builder::loop(const std::string& index, ValueId start, ValueId stop, const Values& first,
                     const std::function<Values(const Values&)>& body) {
  Loop loop{.index = index};
  Values outputs;
  for (const ValueId id : first) loop.carried.push_back(unnamed_like(id));
  loop.body = block([&] { return body(loop.carried); });
  for (const ValueId id : first) outputs.push_back(unnamed_like(id));
  Values inputs = first;
  inputs.insert(inputs.end(), {start, stop});
  append({std::move(loop), std::move(inputs), outputs, name_, at_});
  return outputs;
}

Values Builder::branch(ValueId condition, const std::function<Values()>& then,
                       const std::function<Values()>& otherwise) {
  if (uniform(condition)) return uniform(condition)->integer != 0 ? then() : otherwise();
  Branch branch{block(then), {}};
  branch.otherwise = block(otherwise);
  Values outputs;
  for (const ValueId id : branch.then.results) outputs.push_back(unnamed_like(id));
  append({std::move(branch), {condition}, outputs, name_, at_});
  return outputs;
}

}  // namespace hdfg::arrays
