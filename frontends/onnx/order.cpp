#include "frontends/onnx/order.h"

#include <string_view>
#include <unordered_map>

#include "hdfg/diagnostic.h"

namespace hdfg::importing {
namespace {

/// A depth-first search with a stack of its own, since a chain may be as long as the model.
std::vector<size_t> running_order(const std::vector<Operation>& operations) {
  std::unordered_map<std::string_view, size_t> producers;
  for (size_t index = 0; index < operations.size(); ++index) {
    for (const std::string& output : operations[index].outputs) {
      if (!output.empty()) producers[output] = index;
    }
  }
  enum class State : uint8_t { Unseen, Waiting, Placed };
  struct Visit {
    size_t index;
    std::vector<std::string> reads;
    size_t next = 0;
  };
  std::vector<State> states(operations.size(), State::Unseen);
  std::vector<Visit> stack;
  const auto enter = [&](size_t index) {
    if (states[index] != State::Unseen) return;
    states[index] = State::Waiting;
    stack.push_back({index, reads_of(operations[index])});
  };
  std::vector<size_t> order;
  for (size_t root = 0; root < operations.size(); ++root) {
    for (enter(root); !stack.empty();) {
      Visit& visit = stack.back();
      if (visit.next == visit.reads.size()) {
        states[visit.index] = State::Placed;
        order.push_back(visit.index);
        stack.pop_back();
      } else if (const auto producer = producers.find(visit.reads[visit.next++]);
                 producer != producers.end()) {
        if (states[producer->second] == State::Waiting) {
          throw Error({}, "the graph has a cycle: the tensor '{}' is computed from itself", producer->first);
        }
        enter(producer->second);
      }
    }
  }
  return order;
}

}  // namespace

std::vector<Operation> in_running_order(std::vector<Operation> operations) {
  std::vector<Operation> sorted;
  sorted.reserve(operations.size());
  for (const size_t index : running_order(operations)) sorted.push_back(std::move(operations[index]));
  return sorted;
}

}  // namespace hdfg::importing
