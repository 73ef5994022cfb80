#include "hdfg/fix_symbols.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "hdfg/instance_notes.h"
#include "hdfg/names.h"

namespace hdfg {
namespace {

std::string sizes_text(const Sizes& sizes) {
  return sizes.empty() ? "a scalar" : "of shape " + to_string(Shape(sizes.begin(), sizes.end()));
}

std::set<std::string> symbols_in(const Shape& shape) {
  std::set<std::string> symbols;
  for (const Dim& size : shape) collect_names(size, Atom::Kind::Symbol, symbols);
  return symbols;
}

class Solver {
 public:
  Solver(const std::vector<GivenShape>& shapes, SymbolValues known)
      : shapes_(shapes), known_(std::move(known)) {}

  SymbolValues solve() {
    for (const GivenShape& given : shapes_) {
      if (given.actual.size() != given.declared.size()) throw mismatch(given);
    }
    sweep(/*only_bare=*/true);
    for (bool learned = true; learned;) learned = sweep(/*only_bare=*/false);
    for (const GivenShape& given : shapes_) check(given);
    return known_;
  }

 private:
  bool sweep(bool only_bare) {
    const size_t before = known_.size();
    for (const GivenShape& given : shapes_) {
      for (size_t axis = 0; axis < given.actual.size(); ++axis) {
        if (!only_bare || given.declared[axis].as_atom() != nullptr) learn(given, axis);
      }
    }
    return known_.size() > before;
  }

  void learn(const GivenShape& given, size_t axis) {
    const Dim size = substitute_symbols(given.declared[axis], known_);
    const std::set<std::string> unknowns = symbols_in({size});
    if (unknowns.size() != 1) return;
    const std::string& name = *unknowns.begin();
    const std::optional<Linear> line = linear_in(size, Atom{Atom::Kind::Symbol, name});
    if (!line || line->slope == Dim(0)) return;
    const Dim value = floor_div(given.actual[axis] - line->rest, line->slope);
    if (value * line->slope + line->rest != Dim(given.actual[axis]) || value.offset() < 0) {
      throw Error(given.at, "{} is {}, but is declared {}, and no size {} makes {} equal {}", given.what,
                  sizes_text(given.actual), to_string(given.declared), name, to_string(size),
                  given.actual[axis]);
    }
    known_[name] = value.offset();
    origins_[name] = &given;
  }

  void check(const GivenShape& given) const {
    for (size_t axis = 0; axis < given.actual.size(); ++axis) {
      const Dim size = substitute_symbols(given.declared[axis], known_);
      if (!size.is_constant()) {
        throw Error(given.at, "{} is {}, which does not settle {}; give --dim {}=SIZE", given.what,
                    sizes_text(given.actual), to_string(size), *symbols_in({size}).begin());
      }
      if (size.offset() != given.actual[axis]) throw mismatch(given);
    }
  }

  [[nodiscard]] Error mismatch(const GivenShape& given) const {
    std::string reasons;
    for (const std::string& name : symbols_in(given.declared)) {
      if (!known_.contains(name) || given.actual.size() != given.declared.size()) continue;
      reasons += fmt::format("{} {} is {}", reasons.empty() ? ", where" : " and", name, known_.at(name));
      if (const auto origin = origins_.find(name); origin != origins_.end()) {
        reasons += fmt::format(" (from {}, {})", origin->second->what, sizes_text(origin->second->actual));
      }
    }
    return {given.at,
            "{} is {}, but is declared {}{}",
            given.what,
            sizes_text(given.actual),
            given.declared.empty() ? "a scalar" : to_string(given.declared),
            reasons};
  }

  const std::vector<GivenShape>& shapes_;
  SymbolValues known_;
  std::map<std::string, const GivenShape*> origins_;
};

/// Keeps shared callees and signatures shared.
class Substitution {
 public:
  explicit Substitution(const SymbolValues& sizes) : sizes_(sizes) {}

  GraphPtr apply(const GraphPtr& original) {
    if (const auto done = graphs_.find(original.get()); done != graphs_.end()) return done->second;
    Graph graph = *original;
    for (Value& value : graph.values) apply(value.shape);
    for (Port& port : graph.arguments) apply(port);
    for (Port& port : graph.variables) apply(port);
    for (Instance& instance : graph.instances) {
      apply(instance.axes);
      instance.signature = apply(*instance.signature);
    }
    apply(graph.nodes);
    return graphs_[original.get()] = std::make_shared<const Graph>(std::move(graph));
  }

 private:
  void apply(Shape& shape) const {
    for (Dim& size : shape) size = substitute_symbols(size, sizes_);
  }

  void apply(std::vector<MapAxis>& axes) const {
    for (MapAxis& axis : axes) axis.size = substitute_symbols(axis.size, sizes_);
  }

  void apply(Port& port) const {
    if (auto* expr = std::get_if<Expr>(&port.initial)) *expr = substitute_symbols(*expr, sizes_);
  }

  std::shared_ptr<const Signature> apply(const Signature& original) {
    std::shared_ptr<const Signature>& done = signatures_[&original];
    if (done) return done;
    Signature signature = original;
    for (Setting& setting : signature.settings) apply(setting.sizes);
    return done = std::make_shared<const Signature>(std::move(signature));
  }

  void apply(std::vector<Node>& nodes) {
    for (Node& node : nodes) {
      replace_exprs(node, [&](const Expr& expr) { return substitute_symbols(expr, sizes_); });
      tidy_inputs(node);
      for (Block* block : blocks_of(node)) apply(block->nodes);
      if (Call* call = node.as<Call>()) {
        apply(call->axes);
        call->callee = apply(call->callee);
      }
    }
    std::erase_if(nodes, [](const Node& node) {
      const Check* check = node.as<Check>();
      return check != nullptr && as_bool(check->condition) == true;
    });
  }

  const SymbolValues& sizes_;
  std::unordered_map<const Graph*, GraphPtr> graphs_;
  std::unordered_map<const Signature*, std::shared_ptr<const Signature>> signatures_;
};

bool always_runs(const Call& call) {
  return !call.guarded && std::ranges::all_of(call.axes, [](const MapAxis& axis) {
    return axis.size.constant().value_or(0) > 0;
  });
}

void refuse_negative_size(const Value& value, const Location& at) {
  if (std::ranges::none_of(value.shape, [](const Dim& size) { return size.constant().value_or(0) < 0; }))
    return;
  throw Error(at, "'{}' would be {}, and a size cannot be negative", value.name, describe(value));
}

/// Looks at what runs whatever the data is. What stands in a block is left to the run.
void refuse_certain_failure(const Graph& graph, std::unordered_set<const Graph*>& seen) {
  if (!seen.insert(&graph).second) return;
  for (const Node& node : graph.nodes) {
    const Check* check = node.as<Check>();
    const Call* call = node.as<Call>();
    try {
      if (check != nullptr && as_bool(check->condition) == false) throw Error(node.at, "{}", check->message);
      if (call != nullptr && always_runs(*call)) refuse_certain_failure(*call->callee, seen);
      for (const ValueId output : node.outputs) refuse_negative_size(graph.value(output), node.at);
    } catch (Error& error) {
      if (call != nullptr) {
        error.note(node.at,
                   fmt::format("in instance '{}' of '{}'", node.name, call->callee->signature().component));
      }
      note_instances(error, graph, node.instance);
      throw;
    }
  }
  for (const Port& port : graph.arguments) refuse_negative_size(graph.value(port.value()), port.at);
  for (const Port& port : graph.variables) refuse_negative_size(graph.value(port.value()), port.at);
}

}  // namespace

SymbolValues solve_symbols(const std::vector<GivenShape>& shapes, SymbolValues known) {
  return Solver(shapes, std::move(known)).solve();
}

Program fix_symbols(const Program& program, const SymbolValues& sizes) {
  if (sizes.empty()) return program;
  for (const auto& [name, size] : sizes) {
    if (size > kMaxRunTimeSize)
      throw Error({}, "{} is {}, past the limit of 2^48 on a run-time size", quote_name(name), size);
  }
  auto top = std::make_shared<Graph>(*program.top);
  for (Port& port : top->arguments) port.dimensions = dimensions_of(*top, port);
  Program fixed{Substitution(sizes).apply(top), program.symbols, program.values};
  std::erase_if(fixed.symbols, [&](const std::string& name) { return sizes.contains(name); });
  try {
    std::unordered_set<const Graph*> seen;
    refuse_certain_failure(*fixed.top, seen);
  } catch (Error& error) {
    std::string list;
    for (const auto& [name, size] : sizes)
      list += fmt::format("{}{} = {}", list.empty() ? "" : ", ", quote_name(name), size);
    error.note({}, "with " + list);
    throw;
  }
  return fixed;
}

}  // namespace hdfg
