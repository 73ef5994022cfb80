#include "translator/onnx/shields.h"

#include <algorithm>

namespace hdfg::onnx {
namespace {

/// The axes of the Transpose that makes `id`, or none.
std::vector<int64_t> permutation_of(const ModelBuilder& builder, EdgeId id) {
  const Operator* op = builder.producer(id);
  if (op == nullptr || op->type != "Transpose" || op->attributes.empty()) return {};
  const auto* axes = std::get_if<std::vector<int64_t>>(&op->attributes[0].content);
  return axes != nullptr ? *axes : std::vector<int64_t>();
}

bool breaks_if_fused(ModelBuilder& builder, EdgeId id, EdgeId other) {
  const Edge& operand = builder.edge(id);
  if (builder.is_constant(id) || builder.producer(id) == nullptr) return false;
  const Operator& producer = *builder.producer(id);
  if (producer.type == "Cast" && !permutation_of(builder, producer.inputs[0]).empty())
    return is_float(operand.type);
  // The optimiser moves transposes too, so any matrix could come to follow one.
  if (operand.type == DType::F64) return !operand.shape || operand.shape->size() > 1;
  const std::optional<Sizes> sizes = operand.shape ? constant_sizes(*operand.shape) : std::nullopt;
  const std::vector<int64_t> axes = permutation_of(builder, id);
  if (operand.type != DType::F32 || axes.size() < 3 || (sizes && std::ranges::count(*sizes, 0) == 0))
    return false;
  const std::optional<Shape>& beside = builder.edge(other).shape;
  return axes.front() != 0 ||
         (std::ranges::is_sorted(axes.begin(), axes.end() - 1) && (!beside || beside->size() == 2));
}

}  // namespace

void shield_product(ModelBuilder& builder, Operator& op) {
  if (op.type != "MatMul" || op.inputs.size() != 2 || op.inputs[0] == kOmitted) return;
  const Edges operands = op.inputs;
  for (size_t n = 0; n < 2; ++n) {
    // It would see through an Identity.
    if (breaks_if_fused(builder, operands[n], operands[1 - n]))
      op.inputs[n] = builder.apply("Sum", {operands[n]}, builder.type(operands[n]));
  }
}

EdgeId shielded_state(ModelBuilder& builder, EdgeId port) {
  if (builder.type(port) != DType::F16) return port;
  const EdgeId shape = builder.integers(*constant_sizes(*builder.edge(port).shape));
  const EdgeId same = builder.apply("Reshape", {port, shape}, DType::F16, {{"allowzero", int64_t{1}}});
  builder.copy_type(port, same);
  return same;
}

EdgeId shielded_flag(ModelBuilder& builder, EdgeId flag) {
  if (!builder.is_constant(flag)) return flag;
  Operator one_pass = {"Loop", {builder.integer(1), builder.flag(true), flag}};
  one_pass.subgraphs.push_back(builder.subgraph("body", [&] {
    builder.input({DType::I64, Shape()});
    builder.output(builder.input({DType::Bool, Shape()}));
    builder.output(builder.input({DType::Bool, Shape()}));
  }));
  return builder.apply(std::move(one_pass), {DType::Bool}).front();
}

}  // namespace hdfg::onnx
