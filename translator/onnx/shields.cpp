#include "translator/onnx/shields.h"

namespace hdfg::onnx {

void shield_product(ModelBuilder& builder, Operator& op) {
  if (op.type != "MatMul") return;
  for (EdgeId& id : op.inputs) {
    if (id == kOmitted || builder.type(id) != DType::F64 || builder.is_constant(id)) continue;
    const Edge& operand = builder.edge(id);
    if (operand.role == Edge::Role::Port || (operand.shape && operand.shape->size() < 2)) continue;
    id = builder.apply("Sum", {id}, DType::F64);  // It would see through an Identity.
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
