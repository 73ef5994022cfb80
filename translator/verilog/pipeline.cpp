// Puts each gate in the earliest stage that has time for it. A state must have its next value before the next
// run reads it, so it is read late enough; where that feeds back on itself, runs must come further apart.
#include <algorithm>
#include <utility>

#include "translator/verilog/verilog.h"

namespace hdfg::verilog {
namespace {

/// A loop that has not settled after so many passes is taken for one that never will.
constexpr size_t kMostPasses = 256;

class Pipeliner {
 public:
  Pipeliner(const Circuit& circuit, const std::map<std::string, int64_t, std::less<>>& delays,
            int64_t logic_depth)
      : gates_(circuit.gates.all),
        logic_depth_(logic_depth),
        next_(gates_.size(), kNone),
        times_(gates_.size()) {
    for (const Gate& gate : gates_)
      delays_.push_back(gate.is_wiring() ? 0 : delays.find(class_of(gate.kind))->second);
    if (circuit.failure != kNone) results_.push_back(circuit.failure);
    for (const Words& words : circuit.ports) {
      for (size_t n = 0; n < words.outgoing.size(); ++n) {
        (words.incoming.empty() ? results_ : states_)
            .push_back(words.incoming.empty() ? words.outgoing[n] : words.incoming[n]);
        if (!words.incoming.empty()) next_[index(words.incoming[n])] = words.outgoing[n];
      }
    }
    find_components();
  }

  Pipeline run() {
    int low = 1;
    int high = 1;
    for (; !place(high); high *= 2) low = high + 1;
    while (low < high) {
      const int middle = (low + high) / 2;
      place(middle) ? high = middle : low = middle + 1;
    }
    place(high);
    Pipeline made{.stages = {}, .last_stages = std::vector(gates_.size(), kNone), .interval = high};
    std::vector<int64_t> paths(gates_.size());
    for (const Time& time : times_) made.stages.push_back(time.stage);
    const auto use = [&](Net net, int stage) {
      made.last_stages[index(net)] = std::max(made.last_stages[index(net)], stage);
    };
    for (const std::vector<Net>& component : components_) {
      for (const Net net : component) {
        made.last = std::max(made.last, made.stage_of(net));
        made.logic_depth = std::max(made.logic_depth, times_[index(net)].delay);
        use(net, made.stage_of(net));
        for (const Net operand : gates_[index(net)].operands) {
          if (operand != kNone) use(operand, made.stage_of(net));
        }
      }
    }
    for (const Net result : results_) use(result, made.last);
    for (const Net state : states_)
      use(next_[index(state)], std::max(made.stage_of(state), made.stage_of(next_[index(state)])));
    for (size_t net = 0; net < gates_.size(); ++net) {
      for (const Net operand : gates_[net].operands)
        paths[net] = std::max(paths[net], operand == kNone ? 0 : paths[index(operand)] + delays_[net]);
      if (made.last_stages[net] != kNone) made.critical_path = std::max(made.critical_path, paths[net]);
    }
    return made;
  }

 private:
  struct Time {
    int stage = 0;
    int64_t delay = 0;  ///< From the start of the stage.
    friend auto operator<=>(const Time&, const Time&) = default;
  };

  static size_t index(Net net) { return static_cast<size_t>(net); }
  /// What it waits for: its operands, or a state's next value.
  [[nodiscard]] Net awaited(Net net, size_t n) const {
    return next_[index(net)] == kNone ? gates_[index(net)].operands[n] : n == 0 ? next_[index(net)] : kNone;
  }

  /// Tarjan's strongly connected components of the needed gates, each after those that it waits for.
  void find_components() {
    constexpr int kDone = INT32_MAX;
    std::vector<int> lows(gates_.size(), kNone);
    std::vector<Net> open;
    struct Visit {
      Net net;
      int order;
      size_t operand = 0;
    };
    std::vector<Visit> path;
    const auto enter = [&](Net net) {
      path.push_back({net, lows[index(net)] = static_cast<int>(open.size())});
      open.push_back(net);
    };
    for (const std::vector<Net>* roots : {&results_, &states_}) {
      for (const Net root : *roots) {
        if (lows[index(root)] == kNone) enter(root);
        while (!path.empty()) {
          const auto [net, order, operand] = path.back();
          if (const Net before = operand < 3 ? awaited(net, operand) : kNone; before != kNone) {
            if (lows[index(before)] == kNone) {
              enter(before);
            } else {
              lows[index(net)] = std::min(lows[index(net)], lows[index(before)]);
              ++path.back().operand;
            }
            continue;
          }
          path.pop_back();
          if (lows[index(net)] != order) continue;
          std::ranges::sort(components_.emplace_back(open.begin() + order, open.end()));
          open.resize(static_cast<size_t>(order));
          for (const Net member : components_.back()) lows[index(member)] = kDone;
        }
      }
    }
  }

  [[nodiscard]] Time earliest(Net net, int interval) const {
    if (const Net next = next_[index(net)]; next != kNone)
      return {std::max(times_[index(next)].stage - (interval - 1), 0)};
    Time start;
    for (const Net operand : gates_[index(net)].operands) {
      if (operand != kNone) start = std::max(start, times_[index(operand)]);
    }
    const int64_t delay = delays_[index(net)];
    return delay == 0 || start.delay == 0 || start.delay + delay <= logic_depth_
               ? Time{start.stage, start.delay + delay}
               : Time{start.stage + 1, delay};
  }

  /// Says whether runs can come that many clocks apart.
  bool place(int interval) {
    std::ranges::fill(times_, Time());
    for (const std::vector<Net>& component : components_) {
      const auto states = static_cast<size_t>(
          std::ranges::count_if(component, [&](Net net) { return next_[index(net)] != kNone; }));
      for (size_t pass = 0;; ++pass) {
        bool has_moved = false;
        const auto move = [&](Net net) {
          const Time time = earliest(net, interval);
          has_moved = std::exchange(times_[index(net)], time) != time || has_moved;
        };
        std::ranges::for_each(component, move);
        // A line of delays may run either way through its tensor.
        if (states > 1) std::for_each(component.rbegin(), component.rend(), move);
        if (!has_moved || states == 0) break;
        if (pass > std::min(states + 1, kMostPasses)) return false;
      }
    }
    return true;
  }

  const std::vector<Gate>& gates_;
  int64_t logic_depth_;
  std::vector<int64_t> delays_;
  std::vector<Net> next_;  ///< For each state's net.
  std::vector<Time> times_;
  std::vector<Net> results_;
  std::vector<Net> states_;
  std::vector<std::vector<Net>> components_;
};

}  // namespace

Pipeline pipeline_for(const Circuit& circuit, const std::map<std::string, int64_t, std::less<>>& delays,
                      int64_t logic_depth) {
  return Pipeliner(circuit, delays, logic_depth).run();
}

}  // namespace hdfg::verilog
