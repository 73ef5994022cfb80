// The Writer's branches and checks, and the effects that pass through blocks.

#include "hdfg/names.h"
#include "translator/onnx/shields.h"
#include "translator/onnx/writer.h"

namespace hdfg::onnx {

void Writer::add_effects(const std::vector<arrays::Node>& nodes, const std::string& scope,
                         Effects& effects) const {
  arrays::for_each_node(nodes, [&](const arrays::Node& node) {
    effects.checks |= node.is(arrays::Primitive::Check) != nullptr;
    const auto* call = node.as<arrays::Call>();
    if (call == nullptr) return;
    const arrays::Function& callee = module_.function(call->callee);
    const std::string inner = scope_of(scope, node);
    for (const arrays::Port& port : callee.variables) {
      if (port.outgoing != kNone) effects.state.insert(join_scope(inner, port.name));
    }
    add_effects(callee.nodes, inner, effects);
  });
}

Writer::Effects Writer::effects_of(const Frame& frame, const arrays::Node& node) const {
  Effects effects;
  for (const arrays::Block* block : arrays::blocks_of(node)) add_effects(block->nodes, frame.scope, effects);
  return effects;
}

Edges Writer::with_effects(Edges values, const Effects& effects) const {
  for (const std::string& name : effects.state) values.push_back(variables_.at(name));
  if (effects.checks) values.push_back(passed_);
  return values;
}

Edges Writer::restore_effects(Edges values, const Effects& effects) {
  const size_t count = values.size() - effects.state.size() - (effects.checks ? 1 : 0);
  size_t next = count;
  for (const std::string& name : effects.state) variables_.at(name) = values[next++];
  if (effects.checks) passed_ = values[next];
  values.resize(count);
  return values;
}

Edges Writer::write_block(Frame& frame, const arrays::Block& block) {
  write_nodes(frame, block.nodes);
  return frame.edges_of(block.results);
}

Edges Writer::append_control(Operator op, const Edges& like) {
  if (like.empty()) return {};
  Edges outputs = builder_.apply(std::move(op), std::vector<DType>(like.size()));
  for (size_t n = 0; n < like.size(); ++n) builder_.copy_type(like[n], outputs[n]);
  return outputs;
}

Edges Writer::write_branch(Frame& frame, const arrays::Node& node) {
  const auto& branch = *node.as<arrays::Branch>();
  return write_if(
      frame.edge(node.inputs[0]), effects_of(frame, node), [&] { return write_block(frame, branch.then); },
      [&] { return write_block(frame, branch.otherwise); });
}

Edges Writer::write_if(EdgeId condition, const Effects& effects, const std::function<Edges()>& then,
                       const std::function<Edges()>& otherwise) {
  const std::string scope = builder_.scope();
  const Edges before = with_effects({}, effects);
  const auto arm = [&](const char* name, const std::function<Edges()>& fill) {
    restore_effects(before, effects);
    return builder_.subgraph(name, [&] {
      const Edges results = with_effects(fill(), effects);
      builder_.place(scope);
      for (const EdgeId id : results) builder_.output(id);
    });
  };
  Operator op = {.type = "If", .inputs = {shielded_flag(builder_, condition)}};
  op.subgraphs.push_back(arm("then_branch", then));
  op.subgraphs.push_back(arm("else_branch", otherwise));
  const Edges like = op.subgraphs.front().outputs;
  return restore_effects(append_control(std::move(op), like), effects);
}

/// ONNX has no assertion, but a Gather outside its axis is an error, and the runtime names the operator.
void Writer::write_check(EdgeId holds, const std::string& message) {
  if (builder_.depth() > 0 && builder_.is_constant(passed_)) holds = shielded_flag(builder_, holds);
  const EdgeId position = builder_.apply("Where", {holds, passed_, builder_.integer(1)}, DType::I64);
  passed_ =
      builder_
          .apply(
              {.type = "Gather", .inputs = {builder_.integers({0}), position}, .name = "check: " + message},
              {DType::I64})
          .front();
  builder_.edge(passed_).shape = Shape();
  builder_.edge(passed_).name = "passed";
}

EdgeId Writer::after_checks(EdgeId id) {
  if (builder_.scalar_value(passed_)) return id;
  const auto add_zero = [&](EdgeId x) { return builder_.apply("Add", {x, passed_}, DType::I64); };
  const DType type = builder_.type(id);
  const EdgeId same =
      type == DType::I64
          ? add_zero(id)
          : builder_.apply("Reshape", {id, add_zero(builder_.apply("Shape", {id}, DType::I64))}, type,
                           {{"allowzero", int64_t{1}}});
  builder_.copy_type(id, same);
  return same;
}

}  // namespace hdfg::onnx
