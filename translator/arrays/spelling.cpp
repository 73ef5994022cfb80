#include "translator/arrays/spelling.h"

#include <algorithm>

#include "hdfg/arithmetic.h"
#include "hdfg/facts.h"
#include "translator/config/apply.h"

namespace hdfg::arrays {
namespace {

using Form = RuleValue::Form;

RuleValue slice_value(RuleValue start = {}, RuleValue stop = {}, RuleValue step = {}) {
  return {.form = Form::Slice, .args = {std::move(start), std::move(stop), std::move(step)}};
}

bool is_whole_slice(const RuleValue& item) {
  return item.is(Form::Slice) &&
         std::ranges::all_of(item.args, [](const RuleValue& part) { return part.is(Form::Literal); });
}

/// As a person writes it: `x[1]` for `x[1, :]`, and `x[..., 1]` for `x[:, :, 1]`.
RuleValue subscript_value(std::vector<RuleValue> items) {
  const auto leading = std::ranges::find_if_not(items, is_whole_slice) - items.begin();
  if (leading >= 2 && !is_whole_slice(items.back())) {
    items.erase(items.begin() + 1, items.begin() + leading);
    items[0] = literal_value("...");
  }
  while (items.size() > 1 && is_whole_slice(items.back())) items.pop_back();
  return list_value(std::move(items));
}

/// It may pass the end of the axis.
Dim stop_of(const Cut& cut) { return cut.start + cut.count.value_or(1) * cut.step; }

/// Counts from the end of an axis of run-time size, where that is shorter to say.
RuleValue cut_value(const Cut& cut, const Dim& size) {
  if (!cut.count) {
    const Dim from_end = cut.start - size;
    return size_value(!size.is_constant() && from_end.is_constant() ? from_end : cut.start);
  }
  Dim stop = stop_of(cut);
  // Python's slices are empty, not negative, by themselves.
  const Atom* count = cut.count->as_atom();
  if (count != nullptr && count->kind == Atom::Kind::Max && count->right == 0 && cut.step == 1 &&
      cut.start.is_constant() && cut.start.offset() >= 0 && (cut.start + count->left - size).is_constant()) {
    stop = cut.start + count->left;
  }
  const std::optional<int64_t> past = (stop - size).constant();
  if (past && !size.is_constant()) stop = *past;
  return slice_value(cut.start == 0 ? RuleValue() : size_value(cut.start),
                     past && *past >= 0 ? RuleValue() : size_value(stop),
                     cut.step == 1 ? RuleValue() : size_value(cut.step));
}

class ArgumentMaker {
 public:
  ArgumentMaker(const Function& function, const Node& node)
      : function_(function), node_(node), operation_(*node.as<Operation>()) {}

  RuleArguments make() && {
    const Primitive primitive = operation_.primitive;
    if (!node_.outputs.empty()) arguments_["result"] = tensor(node_.outputs[0], -1);
    // A row of the table starts with the primitive's inputs.
    std::string_view names = info(primitive).arguments;
    for (size_t input = 0; input < node_.inputs.size(); ++input) {
      const std::string name(names.substr(0, names.find(' ')));
      if (name == "parts" || name == "indices") {
        arguments_[name] = list_value(inputs_from(input));
        break;
      }
      arguments_[name] = tensor(node_.inputs[input], static_cast<int>(input));
      names.remove_prefix(name.size() + 1);
    }
    arguments_["axes"] = sizes_value(operation_.axes);
    if (!operation_.axes.empty()) arguments_["axis"] = size_value(operation_.axes[0]);
    if (!operation_.cuts.empty()) add_cuts();
    if (is_reduction(primitive)) add_reduction();
    add_particulars();
    return std::move(arguments_);
  }

 private:
  [[nodiscard]] RuleValue tensor(ValueId id, int input) const {
    const Value& value = function_.value(id);
    return {
        .form = Form::Tensor, .text = value.name, .input = input, .type = value.type, .shape = value.shape};
  }
  [[nodiscard]] std::vector<RuleValue> inputs_from(size_t first) const {
    std::vector<RuleValue> items;
    for (size_t n = first; n < node_.inputs.size(); ++n)
      items.push_back(tensor(node_.inputs[n], static_cast<int>(n)));
    return items;
  }
  [[nodiscard]] const Value& operand() const { return function_.value(node_.inputs[0]); }

  /// `item` at each of the operation's axes, among `rank` that are taken whole.
  void add_subscript(size_t rank, const RuleValue& item) {
    std::vector<RuleValue> items(rank, slice_value());
    for (const int64_t axis : operation_.axes) items[static_cast<size_t>(axis)] = item;
    arguments_["subscript"] = subscript_value(std::move(items));
  }

  void add_cuts() {
    const bool is_dynamic = operation_.primitive == Primitive::DynamicSlice ||
                            operation_.primitive == Primitive::DynamicUpdateSlice;
    for (const char* name : {"axes", "starts", "stops", "steps", "sizes", "dropped"})
      arguments_[name] = list_value({});
    const auto append = [&](const char* name, const Dim& size) {
      arguments_[name].args.push_back(size_value(size));
    };
    std::vector<RuleValue> items;
    for (const Cut& cut : operation_.cuts) {
      const auto axis = std::ssize(items);
      const Dim& size = operand().shape[items.size()];
      items.push_back(cut_value(cut, size));
      if (!is_dynamic && cut == Cut{0, size}) continue;
      append("axes", axis);
      append("starts", cut.start);
      append("stops", stop_of(cut));
      append("steps", cut.step);
      append(cut.count ? "sizes" : "dropped", cut.count.value_or(axis));
    }
    arguments_["subscript"] = subscript_value(std::move(items));
  }

  void add_reduction() {
    const bool may_be_empty = std::ranges::any_of(operation_.axes, [&](int64_t axis) {
      return !Facts().proves_nonnegative(operand().shape[static_cast<size_t>(axis)] - 1);
    });
    arguments_["keepdims"] = flag_value(operation_.keeps_axes);
    arguments_["is_whole"] = flag_value(operation_.axes.size() == operand().shape.size());
    arguments_["may_be_empty"] = flag_value(may_be_empty);
    arguments_["identity"] = number_value(identity(reduction_of(operation_.primitive), operand().type));
  }

  void add_padding() {
    RuleValue pairs = list_value({});
    Shape from_last;
    for (size_t axis = 0; axis < operation_.before.size(); ++axis) {
      const Shape pair = {operation_.before[axis], operation_.after[axis]};
      pairs.args.push_back(sizes_value(pair));
      if (!from_last.empty() || pair != Shape{0, 0})
        from_last.insert(from_last.begin(), pair.begin(), pair.end());
    }
    arguments_["before"] = sizes_value(operation_.before);
    arguments_["after"] = sizes_value(operation_.after);
    arguments_["pairs"] = std::move(pairs);
    arguments_["from_last"] = sizes_value(from_last);
    arguments_["value"] = number_value(operation_.value);
  }

  [[nodiscard]] bool swaps_last() const {
    std::vector<int64_t> axes = operation_.axes;
    std::iter_swap(axes.end() - 2, axes.end() - 1);
    return std::ranges::is_sorted(axes);
  }

  void add_particulars() {
    switch (operation_.primitive) {
      case Primitive::Size: arguments_["size"] = size_value(operation_.size); break;
      case Primitive::Arange: arguments_["size"] = size_value(arguments_["result"].shape[0]); break;
      case Primitive::Full: arguments_["value"] = number_value(operation_.value); break;
      case Primitive::Transpose: arguments_["swaps_last"] = flag_value(swaps_last()); break;
      case Primitive::Unsqueeze:
        add_subscript(arguments_["result"].shape.size(), literal_value("None"));
        break;
      case Primitive::Flip: add_subscript(operand().shape.size(), slice_value({}, {}, size_value(-1))); break;
      case Primitive::Take: add_subscript(operand().shape.size(), arguments_["index"]); break;
      case Primitive::Gather: arguments_["subscript"] = arguments_["indices"]; break;
      case Primitive::Pad: add_padding(); break;
      case Primitive::Einsum: arguments_["subscripts"] = text_value(operation_.text); break;
      case Primitive::Check: arguments_["message"] = text_value(operation_.text); break;
      case Primitive::Conv:
        arguments_["strides"] = sizes_value(operation_.strides);
        arguments_["padding"] = sizes_value(operation_.before);
        arguments_["dilations"] = sizes_value(operation_.dilations);
        arguments_["groups"] = size_value(operation_.groups);
        break;
      default: break;
    }
  }

  const Function& function_;
  const Node& node_;
  const Operation& operation_;
  RuleArguments arguments_;
};

}  // namespace

std::string rule_name(const Operation& operation) {
  if (operation.primitive == Primitive::Elementwise) return std::string(info(operation.op).name);
  return "primitive." + std::string(info(operation.primitive).name);
}

DType operand_type(const Function& function, const Node& node) {
  if (node.is(Primitive::Where) != nullptr || node.inputs.empty())
    return function.value(node.outputs[0]).type;
  return function.value(node.inputs[0]).type;
}

RuleArguments rule_arguments(const Function& function, const Node& node) {
  return ArgumentMaker(function, node).make();
}

Speller::Speller(const TargetConfig& config, const Function& function)
    : config_(config), function_(function) {
  for_each_node(function.nodes, [&](const Node& node) {
    const Constant* constant = node.as<Constant>();
    if (constant != nullptr && constant->data.rank() == 0)
      known_.emplace(node.outputs[0], constant->data.at(0));
    if (const Operation* fill = node.is(Primitive::Full)) known_.emplace(node.outputs[0], fill->value);
  });
}

std::optional<AppliedRule> Speller::operator()(const Node& node) const {
  RuleArguments arguments = rule_arguments(function_, node);
  for (auto& [name, argument] : arguments) {
    if (!argument.is(Form::Tensor) || argument.input < 0) continue;
    const auto found = known_.find(node.inputs[static_cast<size_t>(argument.input)]);
    if (found != known_.end()) argument.known = found->second;
  }
  return apply_rule(config_, rule_name(*node.as<Operation>()), operand_type(function_, node), arguments);
}

}  // namespace hdfg::arrays
