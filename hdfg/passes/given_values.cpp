#include "hdfg/passes/given_values.h"

#include "hdfg/interpret/interpreter.h"

namespace hdfg {

std::set<std::string> symbols_of(const Variable& variable) {
  std::set<std::string> symbols;
  for (const Dim& size : variable.shape) collect_names(size, Atom::Kind::Symbol, symbols);
  const Expr* formula = std::get_if<Expr>(&variable.port->initial);
  if (formula != nullptr && symbols.empty()) collect_symbols(*formula, symbols);
  return symbols;
}

Tensor initial_state(const Program& program, const Variable& state) {
  const std::optional<Sizes> shape = constant_sizes(state.shape);
  const auto given = program.values.find(state.name);
  if (shape && given != program.values.end()) return given->second;
  if (const std::set<std::string> symbols = symbols_of(state); !symbols.empty()) {
    throw Error(state.port->at,
                "the {0} of state '{1}' depends on '{2}', which must be known to translate it; give it with "
                "--dim {2}=SIZE",
                shape ? "initial value" : "shape", state.name, *symbols.begin());
  }
  return *default_value(*state.port, state.type, *shape);
}

void require_none_missing(std::span<const Variable> missing) {
  if (missing.empty()) return;
  Error error(missing[0].port->at,
              "param '{0}' has no value; give it with --param {0}=VALUE, or with --params FILE",
              missing[0].name);
  for (const Variable& param : missing.subspan(1))
    error.note({}, fmt::format("param '{}', {}, has no value either", param.name,
                               describe(param.type, param.shape)));
  throw Error(error.diagnostic());
}

}  // namespace hdfg
