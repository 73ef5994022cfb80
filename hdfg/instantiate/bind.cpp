#include "hdfg/instantiate/bind.h"

#include <algorithm>
#include <cmath>

#include "hdfg/fix_symbols.h"
#include "hdfg/interpret/interpreter.h"
#include "hdfg/names.h"
#include "hdfg/syntax/tensor_text.h"

namespace hdfg {
namespace {

using Given = std::variant<Tensor, std::string>;

/// Whether `narrow`, which is `value` cast to an integer type or `bool`, is the same number.
bool is_exact(const Scalar& value, const Scalar& narrow) {
  if (is_discrete(value.type)) {
    const bool flips_sign = value.integer < 0 && (value.type == DType::U64) != (narrow.type == DType::U64);
    return narrow.integer == value.integer && !flips_sign;
  }
  // A cast saturates, and the greatest 64-bit integers round back up to the power of two above them.
  const double past_the_end = std::ldexp(1.0, info(narrow.type).bits - (info(narrow.type).is_signed ? 1 : 0));
  return value.real < past_the_end && convert(narrow, DType::F64).real == value.real;
}

Tensor as_tensor(const Given& given, std::string_view what) {
  if (const auto* tensor = std::get_if<Tensor>(&given)) return *tensor;
  try {
    return parse_tensor_text(std::get<std::string>(given));
  } catch (const Error& error) {
    throw Error({}, "{}: {}", what, error.diagnostic().main.message);
  }
}

Error already_fixed(const Location& at, std::string_view what, std::string_view value) {
  return {at, "{} was fixed{} when this graph was stored; to change it, start from the design", what,
          value.empty() ? "" : fmt::format(" as {}", value)};
}

bool agrees(const Setting& setting, const Given& given, std::string_view what) {
  const auto* text = std::get_if<std::string>(&given);
  if (setting.sizes.empty() && !setting.is_list) {
    if (text == nullptr) return false;
    return *text == setting.text || *text == '"' + setting.text + '"' || setting.text.ends_with('.' + *text);
  }
  const Tensor values = convert_given(as_tensor(given, what), DType::I64, what);
  if (values.rank() > 0 && values.size() != std::ssize(setting.sizes)) return false;
  int64_t offset = 0;
  return std::ranges::all_of(setting.sizes, [&](const Dim& size) {
    return size == Dim(values.at(values.rank() == 0 ? 0 : offset++).integer);
  });
}

class Binder {
 public:
  Binder(const Program& program, const Bindings& bindings) : program_(program), bindings_(bindings) {
    for (Variable& variable : variables_of(top())) slots_.emplace(variable.name, std::move(variable));
    for (const Port& port : top().arguments) {
      const Value& value = top().value(port.value());
      if (port.kind == Kind::Input)
        slots_.emplace(port.name, Variable{port.name, &port, value.type, value.shape});
    }
  }

  Program bind(std::vector<Diagnostic>& warnings) {
    check_top();
    check_types();
    for (const auto& [name, tensor] : bindings_.param_files) {
      if (!give(name, tensor)) warnings.emplace_back().main.message = unknown_param(name);
    }
    for (const auto& [name, value] : bindings_.params) {
      if (!give(name, value)) throw Error({}, "{}", unknown_param(name));
    }
    SymbolValues sizes = solve_symbols(given_shapes(), given_symbols());
    for (const std::string& symbol : program_.symbols) {
      if (bindings_.other_dims) sizes.emplace(symbol, *bindings_.other_dims);
    }
    check_fixed_dims(sizes);
    for (const auto& [name, given] : settings_) check_setting(name, given);
    Program bound = fix_symbols(program_, sizes);
    for (const auto& [name, given] : values_) bound.values[name] = full_value(slots_.at(name), given, sizes);
    make_given_inputs_constant(bound);
    return bound;
  }

 private:
  [[nodiscard]] const Graph& top() const { return *program_.top; }
  static std::string label(const Variable& slot) {
    return fmt::format("{} '{}'", name_of(slot.port->kind), slot.name);
  }

  [[nodiscard]] std::vector<std::string> setting_names(Setting::Role role) const {
    std::vector<std::string> names;
    for (const Setting& setting : top().signature().settings) {
      if (setting.role == role) names.push_back(setting.name);
    }
    return names;
  }

  [[nodiscard]] const Setting* find_setting(const std::string& name, Setting::Role role) const {
    const InstanceId searched =
        role == Setting::Role::Param ? static_cast<InstanceId>(top().instances.size()) : 1;
    for (InstanceId id = 0; id < searched; ++id) {
      for (const Setting& setting : top().instance(id).signature->settings) {
        if (setting.role != role || !name.ends_with(setting.name)) continue;
        if (join_scope(scope_path(top(), id), setting.name) == name) return &setting;
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::string unknown_param(const std::string& name) const {
    std::vector<std::string> names = setting_names(Setting::Role::Param);
    for (const auto& slot : slots_) names.push_back(slot.first);
    return fmt::format("the design has no param, state or input '{}'{}", name,
                       did_you_mean(slashed_name(name), names));
  }

  void check_top() const {
    const Signature& signature = top().signature();
    if (bindings_.top.empty() || bindings_.top == signature.component) return;
    throw already_fixed({}, "the top component", fmt::format("'{}'", signature.component));
  }

  void check_types() const {
    for (const auto& [name, type] : bindings_.types) {
      const Setting* setting = find_setting(name, Setting::Role::Type);
      if (setting == nullptr) throw Error({}, "the top component has no type variable '{}'", name);
      if (parse_type(setting->text) != type)
        throw already_fixed({}, fmt::format("type '{}'", name), setting->text);
    }
  }

  /// Says whether the name is known. A later value replaces an earlier one.
  bool give(const std::string& name, const Given& value) {
    for (const std::string& flat : {name, slashed_name(name)}) {
      if (const auto slot = slots_.find(flat); slot != slots_.end()) {
        values_[flat] = as_tensor(value, label(slot->second));
        return true;
      }
      if (find_setting(flat, Setting::Role::Param) != nullptr) {
        settings_[flat] = value;
        return true;
      }
    }
    return false;
  }

  void check_setting(const std::string& name, const Given& given) const {
    const Setting& setting = *find_setting(name, Setting::Role::Param);
    const std::string what = fmt::format("param '{}'", name);
    if (!agrees(setting, given, what)) throw already_fixed({}, what, to_string(setting));
  }

  [[nodiscard]] bool is_symbol(const std::string& name) const {
    return std::ranges::count(program_.symbols, name) > 0;
  }

  [[nodiscard]] SymbolValues given_symbols() const {
    SymbolValues sizes;
    for (const auto& [name, size] : bindings_.dims) {
      if (size < 0) throw Error({}, "dimension '{}' is given {}, and a size cannot be negative", name, size);
      if (is_symbol(name)) {
        sizes.emplace(name, size);
      } else if (find_setting(name, Setting::Role::Dimension) == nullptr) {
        throw Error({}, "the top component has no dimension '{}'{}", name,
                    did_you_mean(name, setting_names(Setting::Role::Dimension)));
      }
    }
    return sizes;
  }

  void check_fixed_dims(const SymbolValues& sizes) const {
    for (const auto& [name, size] : bindings_.dims) {
      if (is_symbol(name)) continue;
      const Setting& setting = *find_setting(name, Setting::Role::Dimension);
      if (setting.sizes.size() == 1 && substitute_symbols(setting.sizes[0], sizes) == Dim(size)) continue;
      throw already_fixed({}, fmt::format("dimension '{}'", name), to_string(setting));
    }
  }

  [[nodiscard]] std::vector<GivenShape> given_shapes() const {
    std::vector<GivenShape> shapes;
    for (const auto& [name, tensor] : values_) {
      const Variable& slot = slots_.at(name);
      if (tensor.rank() > 0) shapes.push_back({label(slot), slot.shape, tensor.shape(), slot.port->at});
    }
    for (const Port& port : top().arguments) {
      const auto sample = bindings_.inputs.find(port.name);
      if (port.kind != Kind::Input || sample == bindings_.inputs.end() || values_.contains(port.name))
        continue;
      const Variable& slot = slots_.at(port.name);
      Sizes sizes = sample->second.shape;
      if (sample->second.may_have_step_axis && sizes.size() == slot.shape.size() + 1)
        sizes.erase(sizes.begin());
      shapes.push_back({label(slot), slot.shape, std::move(sizes), port.at});
    }
    return shapes;
  }

  /// `given` in the slot's type, where a scalar fills the whole shape.
  [[nodiscard]] Tensor full_value(const Variable& slot, const Tensor& given,
                                  const SymbolValues& symbols) const {
    Sizes sizes;
    for (const Dim& declared : slot.shape) {
      const Dim size = substitute_symbols(declared, symbols);
      if (!size.is_constant()) {
        throw Error(slot.port->at,
                    "to fill {} with one number, its size {} must be known; give it with --dim", label(slot),
                    to_string(size));
      }
      sizes.push_back(size.offset());
    }
    Tensor value = convert_given(given, slot.type, label(slot)).broadcast_to(sizes);
    if (!slot.port->is_fixed) return value;
    const auto stored = program_.values.find(slot.name);
    const std::optional<Tensor> used = stored != program_.values.end()
                                           ? stored->second
                                           : default_value(*slot.port, slot.type, sizes, symbols);
    if (used == value) return value;
    throw already_fixed(slot.port->at, label(slot), used && used->size() == 1 ? to_string(used->at(0)) : "");
  }

  static void make_given_inputs_constant(Program& program) {
    const auto is_given = [&](const Port& port) {
      return port.kind == Kind::Input && program.values.contains(port.name);
    };
    if (std::ranges::none_of(program.top->arguments, is_given)) return;
    Graph graph = *program.top;
    for (Port& port : graph.arguments) {
      if (is_given(port)) port.kind = Kind::Const;
    }
    program.top = std::make_shared<const Graph>(std::move(graph));
  }

  const Program& program_;
  const Bindings& bindings_;
  std::map<std::string, Variable> slots_;  ///< All that can be given a value, by flat name.
  NamedTensors values_;
  std::map<std::string, Given> settings_;
};

}  // namespace

Program bind(const Program& program, const Bindings& bindings, std::vector<Diagnostic>& warnings) {
  return Binder(program, bindings).bind(warnings);
}

Tensor convert_given(const Tensor& given, DType type, std::string_view what) {
  if (is_complex(given.type()) && !is_complex(type)) {
    throw Error({}, "{} is {}, but is given complex numbers", what, name_of(type));
  }
  Tensor converted = given.converted(type);
  if (!is_discrete(type) || type == given.type()) return converted;
  for (int64_t offset = 0; offset < given.size(); ++offset) {
    if (is_exact(given.at(offset), converted.at(offset))) continue;
    throw Error({}, "{} is {}, which cannot hold the given {}{}", what, name_of(type),
                to_string(given.at(offset)), given.rank() == 0 ? "" : fmt::format(" (element {})", offset));
  }
  return converted;
}

}  // namespace hdfg
