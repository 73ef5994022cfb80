#include "edit/prune.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "edit/node_facts.h"
#include "edit/rewiring.h"
#include "hdfg/callee_state.h"

namespace hdfg::edit {
namespace {

using Live = std::unordered_set<ValueId>;

class Pruner {
 public:
  explicit Pruner(Roots roots) : roots_(roots) {}

  struct Pruned {
    GraphPtr graph;
    std::vector<bool> stays;  ///< For each of the original's arguments.
  };

  /// `is_wanted` says for each argument that it stays, and that its result is needed if it has one.
  const Pruned& prune(const Graph& original, const std::vector<bool>& is_wanted) {
    const auto key = std::pair(&original, is_wanted);
    if (const auto found = done_.find(key); found != done_.end()) return found->second;
    Live live;
    for (size_t n = 0; n < is_wanted.size(); ++n) {
      if (is_wanted[n]) live.insert({original.arguments[n].incoming, original.arguments[n].outgoing});
    }
    Graph graph = swept(original, live);
    drop_checks_of_dead_values(graph.nodes, live);
    std::vector<bool> stays;
    for (size_t n = 0; n < is_wanted.size(); ++n) {
      const Port& port = original.arguments[n];
      stays.push_back(is_wanted[n] || (port.kind != Kind::Output && live.contains(port.incoming)));
    }
    graph.arguments.clear();
    for (size_t n = 0; n < stays.size(); ++n) {
      if (stays[n]) graph.arguments.push_back(original.arguments[n]);
    }
    std::erase_if(graph.variables, [&](const Port& port) { return !live.contains(port.incoming); });
    return done_[key] = {std::make_shared<const Graph>(compacted(std::move(graph))), stays};
  }

 private:
  /// State that is read makes its next value live, which may read more state.
  Graph swept(const Graph& original, Live& live) {
    const auto follow_state = [&] {
      bool is_more = false;
      for (const std::vector<Port>* ports : {&original.arguments, &original.variables}) {
        for (const Port& port : *ports) {
          if (port.kind != Kind::State || (roots_ == Roots::Outputs && !live.contains(port.incoming)))
            continue;
          live.insert(port.incoming);
          is_more = live.insert(port.outgoing).second || is_more;
        }
      }
      return is_more;
    };
    follow_state();
    Graph graph;
    do {
      graph = original;
      sweep(graph.nodes, live);
    } while (follow_state());
    return graph;
  }

  bool is_root(const Node& node) {
    if (roots_ == Roots::Outputs) return false;
    if (const Call* call = node.as<Call>())
      return node.outputs.empty() || (roots_ == Roots::Effects && has_state_(*call->callee));
    return node.as<Check>() != nullptr || std::ranges::any_of(blocks_of(node), [&](const Block* block) {
             return std::ranges::any_of(block->nodes, [&](const Node& inner) { return is_root(inner); });
           });
  }

  void sweep(std::vector<Node>& nodes, Live& live) {
    std::vector<Node> kept;
    for (auto node = nodes.rbegin(); node != nodes.rend(); ++node) {
      if (std::ranges::any_of(node->outputs, [&](ValueId output) { return live.contains(output); }) ||
          is_root(*node)) {
        keep(*node, live);
      } else if (node->as<Check>() == nullptr) {
        continue;
      }
      kept.push_back(std::move(*node));
    }
    nodes.assign(std::make_move_iterator(kept.rbegin()), std::make_move_iterator(kept.rend()));
  }

  void keep(Node& node, Live& live) {
    if (node.as<Call>() != nullptr && is_edited(*node.as<Call>()->callee)) prune_call(node, live);
    for (Block* block : blocks_of(node)) {
      live.insert(block->results.begin(), block->results.end());
      sweep(block->nodes, live);
    }
    live.insert(node.inputs.begin(), node.inputs.end());
  }

  void prune_call(Node& node, const Live& live) {
    Call& call = *node.as<Call>();
    const std::vector<Port>& ports = call.callee->arguments;
    std::vector<bool> is_wanted;
    auto result = node.outputs.begin();
    for (const Port& port : ports) is_wanted.push_back(port.outgoing != kNone && live.contains(*result++));
    const Pruned& pruned = prune(*call.callee, is_wanted);

    call.mapped.resize(node.inputs.size());
    ptrdiff_t input = 0;
    ptrdiff_t output = 0;
    for (size_t n = 0; n < ports.size(); ++n) {
      if (pruned.stays[n]) {
        input += ports[n].incoming != kNone ? 1 : 0;
        output += ports[n].outgoing != kNone ? 1 : 0;
        continue;
      }
      if (ports[n].outgoing != kNone) node.outputs.erase(node.outputs.begin() + output);
      if (ports[n].incoming == kNone) continue;
      node.inputs.erase(node.inputs.begin() + input);
      call.mapped.erase(call.mapped.begin() + input);
    }
    call.callee = pruned.graph;
  }

  static void drop_checks_of_dead_values(std::vector<Node>& nodes, const Live& live) {
    std::erase_if(nodes, [&](const Node& node) {
      return !std::ranges::all_of(node.inputs, [&](ValueId input) { return live.contains(input); });
    });
    for (Node& node : nodes) {
      for (Block* block : blocks_of(node)) drop_checks_of_dead_values(block->nodes, live);
    }
  }

  Roots roots_;
  CalleeState has_state_;
  std::map<std::pair<const Graph*, std::vector<bool>>, Pruned> done_;
};

/// Gives the symbols that more than its checks of sizes use, and drops the checks and settings of the others.
std::set<std::string> keep_used_symbols(Graph& top) {
  SymbolFinder finder;
  std::set<std::string> used;
  SymbolFinder::add_ports(top, used);
  for (const Node& node : top.nodes) {
    if (!is_size_check(node)) finder.add(top, node, used);
  }
  std::erase_if(top.nodes, [&](const Node& node) {
    std::set<std::string> own;
    if (is_size_check(node)) finder.add(top, node, own);
    return !std::ranges::includes(used, own);
  });
  Signature signature = top.signature();
  std::erase_if(signature.settings, [&](const Setting& setting) {
    std::set<std::string> own;
    for (const Dim& size : setting.sizes) collect_names(size, Atom::Kind::Symbol, own);
    return !std::ranges::includes(used, own);
  });
  top.instances[0].signature = std::make_shared<const Signature>(std::move(signature));
  return used;
}

}  // namespace

Program prune(const Program& program, Roots roots, const std::set<std::string>& kept_arguments) {
  std::vector<bool> is_wanted;
  for (const Port& port : program.top->arguments)
    is_wanted.push_back(port.kind == Kind::Output || kept_arguments.contains(port.name));
  Graph top = *Pruner(roots).prune(*program.top, is_wanted).graph;
  const std::set<std::string> used = keep_used_symbols(top);
  Program pruned = with_top(program, std::move(top));
  std::erase_if(pruned.symbols, [&](const std::string& symbol) { return !used.contains(symbol); });
  return pruned;
}

std::set<std::string> unread_arguments(const Program& program) {
  Live read;
  for (const Node& node : program.top->nodes) for_each_use(node, [&](ValueId value) { read.insert(value); });
  std::set<std::string> names;
  for (const Port& port : program.top->arguments) {
    if (port.outgoing == kNone && !read.contains(port.incoming)) names.insert(port.name);
  }
  return names;
}

}  // namespace hdfg::edit
