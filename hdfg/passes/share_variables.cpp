#include "hdfg/passes/share_variables.h"

#include <algorithm>

#include "hdfg/fix_symbols.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/names.h"
#include "hdfg/passes/given_values.h"

namespace hdfg {
namespace {

/// A variable, or an input, as one of the programs declares it.
struct Sharer {
  Program* program;
  Variable variable;

  [[nodiscard]] const Port& port() const { return *variable.port; }
  [[nodiscard]] const std::string& top() const { return program->top->signature().component; }
  [[nodiscard]] bool has_value() const {
    return program->values.contains(variable.name) || !std::holds_alternative<std::monostate>(port().initial);
  }
  /// Nothing where it depends on a symbol.
  [[nodiscard]] std::optional<Tensor> value() const {
    if (!program->values.contains(variable.name) && !symbols_of(variable).empty()) return std::nullopt;
    return initial_state(*program, variable);
  }
};

using Sharers = std::vector<Sharer>;

/// Only the names that several programs have. A state comes first in its list.
std::vector<Sharers> find_sharers(std::vector<Program>& programs, const std::set<std::string>& states) {
  std::map<std::string, Sharers> by_name;
  for (Program& program : programs) {
    const Graph& top = *program.top;
    for (const Variable& variable : variables_of(top)) by_name[variable.name].push_back({&program, variable});
    for (const Port& port : top.arguments) {
      if (port.kind != Kind::Input || !states.contains(port.name)) continue;
      const Value& value = top.value(port.incoming);
      by_name[port.name].push_back({&program, {port.name, &port, value.type, value.shape}});
    }
  }
  std::vector<Sharers> shared;
  for (auto& [name, sharers] : by_name) {
    std::ranges::stable_sort(sharers, {}, [](const Sharer& each) { return each.port().kind != Kind::State; });
    if (sharers.size() > 1) shared.push_back(std::move(sharers));
  }
  return shared;
}

/// `here` and `there` say what `sharer` and `other` make of the name.
Error clash_between(const Sharer& sharer, std::string_view here, const Sharer& other,
                    std::string_view there) {
  Error error(
      sharer.port().at,
      "'{}' {} in '{}', but {} in '{}'; the tops share it by its name, so make them agree or rename one",
      sharer.variable.name, here, sharer.top(), there, other.top());
  error.note(other.port().at, fmt::format("'{}' declares it here", other.top()));
  return error;
}

Error clash_of_types(const Sharer& sharer, const Sharer& other) {
  const auto text_of = [](const Sharer& each) {
    return "is " + describe(each.variable.type, each.variable.shape);
  };
  return clash_between(sharer, text_of(sharer), other, text_of(other));
}

/// Fixes the symbols that stand where another program has a number. Says whether there were any.
bool settle_sizes(const std::vector<Sharers>& shared) {
  std::map<Program*, SymbolValues> found;
  for (const Sharers& sharers : shared) {
    const auto sized = std::ranges::find_if(
        sharers, [](const Sharer& each) { return constant_sizes(each.variable.shape).has_value(); });
    for (const Sharer& sharer : sharers) {
      if (sized == sharers.end() || constant_sizes(sharer.variable.shape)) continue;
      SymbolValues& sizes = found[sharer.program];
      try {
        sizes = solve_symbols(
            {{sharer.variable.name, sharer.variable.shape, *constant_sizes(sized->variable.shape)}}, sizes);
      } catch (const Error&) {
        throw clash_of_types(sharer, *sized);
      }
    }
  }
  std::erase_if(found, [](const auto& entry) { return entry.second.empty(); });
  for (const auto& [program, sizes] : found) *program = fix_symbols(*program, sizes);
  return !found.empty();
}

std::string value_text(const std::optional<Tensor>& value, int64_t element) {
  if (!value) return "has a value that depends on sizes";
  const std::string number = to_string(value->at(element));
  return value->size() == 1 ? "has the value " + number
                            : fmt::format("has {} as element {}", number, element);
}

Error clash_of_values(const Sharer& sharer, const Sharer& other) {
  const std::optional<Tensor> ours = sharer.value();
  const std::optional<Tensor> theirs = other.value();
  if (!ours && !theirs) return clash_between(sharer, "has one default", other, "another");
  int64_t element = 0;
  if (ours && theirs) {
    const auto different = std::ranges::mismatch(ours->bytes(), theirs->bytes()).in1;
    element = (different - ours->bytes().begin()) / static_cast<int64_t>(byte_size(ours->type()));
  }
  return clash_between(sharer, value_text(ours, element), other, value_text(theirs, element));
}

void settle_value(const Sharers& sharers) {
  const auto giver = std::ranges::find_if(sharers, &Sharer::has_value);
  if (giver == sharers.end() || product(giver->variable.shape) == 0) return;
  const std::optional<Tensor> value = giver->value();
  const std::string& name = giver->variable.name;
  for (const Sharer& sharer : sharers) {
    if (!sharer.has_value()) {
      if (value) sharer.program->values.emplace(name, *value);
    } else if (&sharer != &*giver &&
               (sharer.value() != value || (!value && sharer.port().initial != giver->port().initial))) {
      throw clash_of_values(sharer, *giver);
    }
  }
}

Error shaped_by_state(const Location& at, const std::string& name, const Graph& top) {
  return {at,
          "the param '{}' is fixed when '{}' is translated, so it cannot follow the state of that name in "
          "another top; declare it as an input or a state, or rename it",
          name, top.signature().component};
}

}  // namespace

SharingPrograms share_variables(std::span<const Program> programs) {
  SharingPrograms sharing{{programs.begin(), programs.end()}, {}};
  for (const Program& program : programs) {
    for (const Variable& variable : variables_of(*program.top)) {
      if (variable.port->kind == Kind::State) sharing.states.insert(variable.name);
    }
  }
  std::vector<Sharers> shared;
  do {
    shared = find_sharers(sharing.programs, sharing.states);
  } while (settle_sizes(shared));
  for (const Sharers& sharers : shared) {
    const Sharer& first = sharers.front();
    // A state's own lack of a size is the mistake to report.
    if (first.port().kind == Kind::State && !constant_sizes(first.variable.shape)) continue;
    for (const Sharer& sharer : sharers) {
      if (sharer.variable.type != first.variable.type || sharer.variable.shape != first.variable.shape)
        throw clash_of_types(sharer, first);
    }
    settle_value(sharers);
  }
  return sharing;
}

Program reading_states(const Program& flat, const std::set<std::string>& states) {
  if (states.empty()) return flat;
  auto graph = std::make_shared<Graph>(*flat.top);
  for (InstanceId id = 0; id < std::ssize(graph->instances); ++id) {
    const Signature& signature = *graph->instance(id).signature;
    for (const Setting& setting : signature.settings) {
      const std::string name = join_scope(scope_path(*graph, id), setting.name);
      if (setting.role == Setting::Role::Param && states.contains(name))
        throw shaped_by_state(signature.at, name, *graph);
    }
  }
  for (std::vector<Port>* ports : {&graph->arguments, &graph->variables}) {
    for (Port& port : *ports) {
      if (port.outgoing != kNone || !states.contains(port.name)) continue;
      if (port.is_fixed) throw shaped_by_state(port.at, port.name, *graph);
      port.kind = Kind::State;
      port.outgoing = port.incoming;
    }
  }
  return {std::move(graph), flat.symbols, flat.values};
}

}  // namespace hdfg
