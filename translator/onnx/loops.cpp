// The Writer's loops. A Loop carries, in order: each carried value, or the history of its scan; then the
// effects. Its scan outputs follow those.
#include <algorithm>

#include "hdfg/names.h"
#include "translator/onnx/writer.h"

namespace hdfg::onnx {

struct Writer::LoopPlan {
  const arrays::Loop& loop;
  std::string scope;
  Effects effects;
  Dim start;
  Dim passes;                              ///< May be negative.
  Edges first;                             ///< What starts each carried value.
  std::vector<std::optional<Scan>> scans;  ///< For each of them.
  /// ONNX tests after each pass, the last too. A test that could fail there is made at the start instead.
  bool tests_inside;
};

namespace {

/// Whether it gives the same after the last pass as before any other: it cannot fail, and has no sizes that
/// could use the loop's variable.
bool is_plain_test(const arrays::Block& test, const std::string& index) {
  const auto moves = [&](const arrays::Cut& cut) { return mentions_index(cut.start, index); };
  return std::ranges::all_of(test.nodes, [&](const arrays::Node& node) {
    const auto* operation = node.as<arrays::Operation>();
    if (operation == nullptr) return node.as<Constant>() != nullptr;
    return operation->primitive != arrays::Primitive::Check && !mentions_index(operation->size, index) &&
           std::ranges::none_of(operation->cuts, moves);
  });
}

}  // namespace

Writer::LoopPlan Writer::plan_loop(Frame& frame, const arrays::Node& node) {
  const auto& loop = *node.as<arrays::Loop>();
  const size_t count = loop.carried.size();
  Edges first = frame.edges_of(node.inputs);
  const Dim start = sizes_.size_of(first[count]);
  const Dim distance = (sizes_.size_of(first[count + 1]) - start) * (loop.step > 0 ? 1 : -1);
  first.resize(count);
  std::vector<std::optional<Scan>> scans;
  for (size_t n = 0; n < count; ++n) scans.push_back(find_scan(frame.function, loop, n));
  return {.loop = loop,
          .scope = builder_.scope(),
          .effects = effects_of(frame, node),
          .start = start,
          .passes = floor_div(distance - 1, std::abs(loop.step)) + 1,
          .first = std::move(first),
          .scans = std::move(scans),
          .tests_inside = loop.test && !is_plain_test(*loop.test, loop.index)};
}

EdgeId Writer::write_test(Frame& frame, const LoopPlan& plan, const Edges& carried) {
  for (size_t n = 0; n < carried.size(); ++n) frame.edge(plan.loop.carried[n]) = carried[n];
  const EdgeId goes_on = write_block(frame, *plan.loop.test).front();
  builder_.place(plan.scope);
  return goes_on;
}

ScanRows Writer::rows_of(const LoopPlan& plan, size_t position) {
  const Scan& scan = *plan.scans[position];
  const Dim start = plan.start + substitute_indices(scan.offset, indices_);
  return {builder_, sizes_, plan.first[position], scan.axis, start, plan.loop.step};
}

Edges Writer::first_carried(const LoopPlan& plan) {
  Edges first;
  for (size_t n = 0; n < plan.first.size(); ++n) {
    if (!plan.scans[n]) first.push_back(plan.first[n]);
    for (size_t lag = 1; plan.scans[n] && lag <= plan.scans[n]->history; ++lag) {
      first.push_back(rows_of(plan, n).earlier_row(lag));
    }
  }
  return with_effects(first, plan.effects);
}

void Writer::bind_carried(Frame& frame, const LoopPlan& plan, const Edges& carried) {
  size_t next = 0;
  for (size_t n = 0; n < plan.first.size(); ++n) {
    const std::optional<Scan>& scan = plan.scans[n];
    define(frame, plan.loop.carried[n], scan ? plan.first[n] : carried[next++]);
    if (!scan) continue;
    replaced_[scan->update] = plan.loop.carried[n];
    for (const auto& [read, lag] : scan->lags) {
      replaced_[read] = lag == 0 ? scan->update->inputs[1] : read->outputs[0];
      if (lag > 0) frame.edge(read->outputs[0]) = carried[next + lag - 1];
    }
    next += scan->history;
  }
}

void Writer::give_carried(Frame& frame, const LoopPlan& plan, const Edges& carried, const Edges& results) {
  Edges next;
  Edges rows;
  for (size_t n = 0; n < results.size(); ++n) {
    const std::optional<Scan>& scan = plan.scans[n];
    if (!scan) {
      next.push_back(results[n]);
      continue;
    }
    rows.push_back(frame.edge(scan->update->inputs[1]));
    // Each row of the history moves one place back.
    for (size_t lag = 0; lag < scan->history; ++lag)
      next.push_back(lag == 0 ? rows.back() : carried[next.size() - 1]);
  }
  for (const EdgeId id : with_effects(next, plan.effects)) builder_.output(id);
  for (const EdgeId id : rows) builder_.output(id);
}

void Writer::write_pass(Frame& frame, const LoopPlan& plan, const Edges& first) {
  const arrays::Loop& loop = plan.loop;
  const bool counts_passes = plan.start == 0 && loop.step == 1 && !loop.test;
  const EdgeId pass =
      builder_.input({DType::I64, Shape(), join_scope(frame.scope, counts_passes ? loop.index : "pass")});
  EdgeId goes_on = builder_.input({DType::Bool, Shape(), join_scope(frame.scope, "goes_on")});
  indices_[loop.index] = plan.start + sizes_.size_of(pass) * loop.step;
  Edges carried;
  for (const EdgeId id : first)
    carried.push_back(builder_.input({builder_.type(id), builder_.edge(id).shape}));
  carried = restore_effects(carried, plan.effects);
  bind_carried(frame, plan, carried);

  const auto body = [&] { return write_block(frame, loop.body); };
  if (plan.tests_inside) goes_on = write_test(frame, plan, carried);
  const Edges results =
      plan.tests_inside ? write_if(goes_on, plan.effects, body, [&] { return carried; }) : body();
  if (loop.test && !plan.tests_inside) goes_on = write_test(frame, plan, results);
  builder_.place(plan.scope);
  builder_.output(goes_on);
  give_carried(frame, plan, carried, results);
}

Edges Writer::write_loop(Frame& frame, const arrays::Node& node) {
  const LoopPlan plan = plan_loop(frame, node);
  const Edges first = first_carried(plan);
  Operator op = {.type = "Loop", .inputs = {after_checks(sizes_.scalar(plan.passes))}};
  const bool tests_first = plan.loop.test && !plan.tests_inside;
  op.inputs.push_back(tests_first ? write_test(frame, plan, plan.first) : builder_.flag(true));
  op.inputs.insert(op.inputs.end(), first.begin(), first.end());
  const LoopIndices outer_indices = indices_;
  op.subgraphs.push_back(builder_.subgraph("body", [&] { write_pass(frame, plan, first); }));
  indices_ = outer_indices;

  const Edges& results = op.subgraphs.front().outputs;
  const Edges like(results.begin() + 1, results.end());
  const Edges given = append_control(std::move(op), like);
  auto stacked = given.begin() + std::ssize(first);
  const Edges last = restore_effects({given.begin(), stacked}, plan.effects);
  Edges outputs;
  for (size_t n = 0, next = 0; n < plan.first.size(); ++n) {
    if (plan.scans[n]) {
      builder_.edge(*stacked).shape.reset();  // It is not that of a row.
      outputs.push_back(rows_of(plan, n).place(*stacked++, plan.passes));
      next += plan.scans[n]->history;
    } else {
      outputs.push_back(last[next++]);
    }
  }
  return outputs;
}

}  // namespace hdfg::onnx
