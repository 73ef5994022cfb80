#include "frontends/graphdef/batch_norms.h"

#include <algorithm>
#include <unordered_map>

namespace hdfg::importing::graphdef {
namespace {

class BatchNormFinder {
 public:
  explicit BatchNormFinder(const Model& model) : model_(model) {
    for (const Operation& operation : model.body.operations) {
      if (operation.outputs.size() == 1) producers_[operation.outputs[0]] = &operation;
    }
  }

  /// `x * gain + (offset - mean * gain)`, where `gain` is `rsqrt(variance + epsilon) * scale`.
  [[nodiscard]] std::optional<Operation> fused(const Operation& last) const {
    if (last.outputs.size() != 1) return std::nullopt;
    const auto [scaled, shift] = operands(last.outputs[0], "AddV2");
    const auto [x, gain] = operands(scaled, "Mul");
    const auto [offset, scaled_mean] = operands(shift, "Sub");
    const auto [mean, same_gain] = operands(scaled_mean, "Mul");
    const auto [root, scale] = operands(gain, "Mul");
    const auto [variance, epsilon] = operands(operands(root, "Rsqrt").first, "AddV2");
    const std::vector<std::string> inputs = {x, scale, offset, mean, variance};
    if (gain != same_gain || constant(epsilon, 0) == nullptr ||
        !are_equal_vectors({inputs.begin() + 1, inputs.end()})) {
      return std::nullopt;
    }
    Operation result = last;
    result.type = "FusedBatchNorm";
    result.inputs = inputs;
    result.attributes = {{"epsilon", *constant(epsilon, 0)},
                         {"is_training", Tensor(integer_scalar(0, DType::Bool))}};
    return result;
  }

 private:
  /// The first and the last input of the operation that gives the tensor, if it has that type; else no names.
  [[nodiscard]] std::pair<std::string, std::string> operands(const std::string& tensor,
                                                             std::string_view type) const {
    const auto found = producers_.find(tensor);
    if (found == producers_.end() || found->second->type != type || found->second->inputs.empty()) return {};
    return {found->second->inputs.front(), found->second->inputs.back()};
  }

  [[nodiscard]] const Tensor* constant(const std::string& name, size_t rank) const {
    const Tensor* tensor = model_.constant(name);
    return tensor != nullptr && tensor->type() == DType::F32 && tensor->rank() == rank ? tensor : nullptr;
  }

  [[nodiscard]] bool are_equal_vectors(std::span<const std::string> names) const {
    return std::ranges::all_of(names, [&](const std::string& name) {
      return constant(name, 1) != nullptr && constant(name, 1)->size() == constant(names[0], 1)->size();
    });
  }

  const Model& model_;
  std::unordered_map<std::string, const Operation*> producers_;
};

}  // namespace

void fuse_batch_norms(Model& model) {
  const BatchNormFinder finder(model);
  for (Operation& operation : model.body.operations) {
    if (std::optional<Operation> fused = finder.fused(operation)) operation = std::move(*fused);
  }
}

}  // namespace hdfg::importing::graphdef
