#include "hdfg/passes/order_for_memory.h"

#include <algorithm>
#include <numeric>
#include <set>
#include <unordered_map>
#include <utility>

#include "hdfg/passes/analysis.h"

namespace hdfg {
namespace {

/// The design's own order is easier to follow, so it stays unless the peak falls to this share of its own.
constexpr double kWorthwhilePeak = 0.9;

double guessed_bytes(const Value& value) {
  constexpr double kOpenSize = 128;
  auto bytes = static_cast<double>(byte_size(value.type));
  for (const Dim& size : value.shape)
    bytes *= size.is_constant() ? static_cast<double>(size.offset()) : kOpenSize;
  return bytes;
}

/// Computes each temporary when it is first needed, and runs at once whatever then frees more than it takes.
class MemoryOrder {
 public:
  MemoryOrder(const Graph& graph, std::span<const Node> nodes, const std::vector<ValueId>& results,
              const Facts& facts)
      : steps_(nodes.size()) {
    std::set<ValueId> inputs;
    for (const Port& port : graph.arguments) {
      if (port.kind == Kind::Input) inputs.insert(port.incoming);
    }
    const std::set<ValueId> lasting(results.begin(), results.end());
    std::unordered_map<ValueId, size_t> makers;
    std::unordered_map<ValueId, std::vector<size_t>> readers;
    std::vector<size_t>
        waited_for;  // By the next anchor: the last one, and readers of what it may overwrite.
    for (size_t n = 0; n < nodes.size(); ++n) {
      const Node& node = nodes[n];
      const Equation* equation = node.as<Equation>();
      const bool is_constant = node.as<Constant>() != nullptr;
      const bool is_anchor =
          !is_constant && (equation == nullptr || equation->has_base || lasting.contains(node.outputs[0]) ||
                           may_fail(graph, node, facts));
      std::set<ValueId> used;
      for_each_use(node, [&](ValueId value) { used.insert(value); });
      if (is_anchor) {
        for (const size_t earlier : std::exchange(waited_for, {n})) link(earlier, n);
        anchors_.push_back(n);
      }
      for (const ValueId value : used) {
        // An update, a loop or a call works in place only if it is the last to read.
        if (equation == nullptr || (equation->has_base && value == node.inputs[0])) {
          for (const size_t earlier : readers[value]) link(earlier, n);
          readers[value].clear();
        }
        readers[value].push_back(n);
        const auto maker = makers.find(value);
        if (maker != makers.end()) link(maker->second, n);
        if (maker == makers.end() && !is_anchor && !inputs.contains(value)) waited_for.push_back(n);
        if (const auto temporary = temporaries_.find(value); temporary != temporaries_.end()) {
          ++temporary->second.readers;
          steps_[n].reads.push_back(value);
        }
      }
      for (const ValueId output : node.outputs) {
        makers.emplace(output, n);
        if (is_constant || lasting.contains(output)) continue;
        steps_[n].takes += temporaries_[output].bytes = guessed_bytes(graph.value(output));
      }
      steps_[n].is_constant = is_constant;
    }
  }

  [[nodiscard]] double peak_of(const std::vector<size_t>& order) const {
    Temporaries left = temporaries_;
    double live = 0;
    double peak = 0;
    for (const size_t n : order) {
      peak = std::max(peak, live += steps_[n].takes);
      for (const ValueId value : steps_[n].reads) live -= --left[value].readers == 0 ? left[value].bytes : 0;
    }
    return peak;
  }

  std::vector<size_t> choose() {
    left_ = temporaries_;
    for (size_t n = 0; n < steps_.size(); ++n) {
      if (steps_[n].is_constant) take(n);
    }
    for (const size_t anchor : anchors_) demand(anchor);
    for (size_t n = 0; n < steps_.size(); ++n) demand(n);
    return order_;
  }

 private:
  struct Step {
    std::set<size_t> waits_for;  ///< Less those that are taken.
    std::vector<size_t> followers;
    std::vector<ValueId> reads;
    double takes = 0;
    bool is_constant = false;
    bool is_taken = false;
  };
  struct Temporary {
    double bytes = 0;
    int readers = 0;
  };
  using Temporaries = std::unordered_map<ValueId, Temporary>;

  void link(size_t earlier, size_t later) {
    if (steps_[later].waits_for.insert(earlier).second) steps_[earlier].followers.push_back(later);
  }

  void take(size_t n) {
    steps_[n].is_taken = true;
    order_.push_back(n);
    for (const ValueId value : steps_[n].reads) --left_[value].readers;
    for (const size_t follower : steps_[n].followers) steps_[follower].waits_for.erase(n);
  }

  [[nodiscard]] bool pays_for_itself(const Step& step) const {
    double freed = 0;
    for (const ValueId value : step.reads) freed += left_.at(value).readers == 1 ? left_.at(value).bytes : 0;
    return !step.is_taken && step.waits_for.empty() && freed > 0 && freed >= step.takes;
  }

  void demand(size_t goal) {
    for (std::vector<size_t> path = {goal}; !path.empty();) {
      const Step& step = steps_[path.back()];
      if (step.is_taken) {
        path.pop_back();
      } else if (!step.waits_for.empty()) {
        path.push_back(*step.waits_for.begin());
      } else {
        size_t next = order_.size();
        for (take(path.back()); next < order_.size(); ++next) {
          for (const size_t follower : steps_[order_[next]].followers) {
            if (pays_for_itself(steps_[follower])) take(follower);
          }
        }
      }
    }
  }

  std::vector<Step> steps_;
  std::vector<size_t> anchors_;  ///< What can fail, overwrite or leave the block. These keep their order.
  Temporaries temporaries_;
  Temporaries left_;
  std::vector<size_t> order_;
};

void order_block(const Graph& graph, std::vector<Node>& nodes, const std::vector<ValueId>& results,
                 const Facts& facts) {
  // All that follows the leading checks relies on them.
  const std::span rest(std::ranges::find(nodes, nullptr, [](const Node& node) { return node.as<Check>(); }),
                       nodes.end());
  MemoryOrder planner(graph, rest, results, facts_within(nodes, facts));
  std::vector<size_t> given(rest.size());
  std::iota(given.begin(), given.end(), 0);
  const std::vector<size_t> chosen = planner.choose();
  if (planner.peak_of(chosen) >= kWorthwhilePeak * planner.peak_of(given)) return;
  std::vector<Node> ordered;
  ordered.reserve(chosen.size());
  for (const size_t n : chosen) ordered.push_back(std::move(rest[n]));
  std::ranges::move(ordered, rest.begin());
}

}  // namespace

Program order_for_memory(const Program& program) {
  return rewrite_blocks(program, BlockOrder::OuterFirst, order_block);
}

}  // namespace hdfg
