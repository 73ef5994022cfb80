#include "translator/legalize/fallbacks.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "frontends/yaml/modules.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/instantiate/instantiate.h"
#include "hdfg/passes/passes.h"
#include "hdfg/resources.h"
#include "translator/arrays/lower.h"

namespace hdfg::legalization {
namespace {

std::vector<std::string> prefixes_of(DType type) {
  constexpr auto kFamilies = std::to_array({"bool", "integer", "float", "complex"});
  std::vector<std::string> prefixes = {std::string(name_of(type))};
  if (type != DType::Bool) prefixes.emplace_back(kFamilies[static_cast<size_t>(family_of(type))]);
  return prefixes;
}

/// A short one is clearer in place than behind a name, and its known operands are folded there.
bool is_short(const arrays::Function& function) {
  constexpr int kMostOperations = 12;
  int count = 0;
  for_each_node(function.nodes, [&](const arrays::Node& node) {
    if (node.as<Operation>() != nullptr) ++count;
    if (node.as<arrays::Loop>() != nullptr) count += kMostOperations;
  });
  return count <= kMostOperations;
}

/// Does what a function of scalars does, to every element of tensors.
class Replay {
 public:
  Replay(Builder& builder, const arrays::Function& scalars, Shape shape, bool keeps_names)
      : b_(builder), scalars_(scalars), shape_(std::move(shape)), keeps_names_(keeps_names) {}

  ValueId run(const Values& operands) {
    for (size_t n = 0; n < operands.size(); ++n) made_[scalars_.arguments[n].incoming] = operands[n];
    return block(scalars_.nodes, results_of(scalars_))[0];
  }

 private:
  [[nodiscard]] Values made(const Values& ids) const {
    Values values;
    for (const ValueId id : ids) values.push_back(made_.at(id));
    return values;
  }
  Values spread(Values values) {
    for (ValueId& value : values) value = b_.broadcast(value, shape_);
    return values;
  }
  void define(const Values& ids, const Values& values) {
    for (size_t n = 0; n < ids.size(); ++n) {
      made_[ids[n]] = values[n];
      std::string& name = b_.function().value(values[n]).name;
      const std::string& path = scalars_.value(ids[n]).name;
      if (keeps_names_ && name.empty() && !b_.uniform(values[n])) name = path.substr(path.rfind('/') + 1);
    }
  }

  Values block(const std::vector<arrays::Node>& nodes, const Values& results) {
    for (const arrays::Node& node : nodes) {
      if (const auto* constant = node.as<Constant>()) {
        const Tensor& data = constant->data;
        define(node.outputs, {data.rank() == 0 ? b_.scalar(data.at(0)) : b_.constant(data)});
      } else if (const auto* loop = node.as<arrays::Loop>()) {
        define(node.outputs, repeat(*loop, made(node.inputs)));
      } else {
        ensure(node.as<Operation>() != nullptr && node.outputs.size() == 1,
               "a fallback cannot fail or branch");
        define(node.outputs,
               {apply(*node.as<Operation>(), made(node.inputs), scalars_.value(node.outputs[0]))});
      }
    }
    return spread(made(results));
  }

  ValueId apply(const Operation& operation, const Values& inputs, const arrays::Value& result) {
    switch (operation.primitive) {
      case Primitive::Elementwise: return b_.apply(operation.op, inputs);
      case Primitive::Cast: return b_.cast(result.type, inputs[0]);
      case Primitive::Where: return b_.where(inputs[0], inputs[1], inputs[2]);
      case Primitive::Take: return b_.take(inputs[0], inputs[1], 0);
      default: throw InternalError("a fallback is elementwise, with tables and loops");
    }
  }

  /// Every element makes as many passes as the one that needs most.
  Values repeat(const arrays::Loop& loop, Values inputs) {
    const ValueId stop = b_.reduce(Primitive::Max, inputs.back(), arrays::first_axes(b_.rank(inputs.back())));
    const ValueId start = inputs.end()[-2];
    inputs.resize(loop.carried.size());
    return b_.loop(loop.index, start, stop, spread(inputs), [&](const Values& carried) {
      define(loop.carried, carried);
      return block(loop.body.nodes, loop.body.results);
    });
  }

  Builder& b_;
  const arrays::Function& scalars_;
  Shape shape_;
  bool keeps_names_;
  std::unordered_map<ValueId, ValueId> made_;
};

arrays::Function function_at(const Site& site, const arrays::Function& scalars) {
  arrays::Function function = {scalars.signature, scalars.arguments};
  Values operands;
  for (const ValueId input : site.inputs) {
    arrays::Port& port = function.arguments[operands.size()];
    port.incoming = operands.emplace_back(function.add({site.b.type(input), site.b.shape(input), port.name}));
  }
  Builder builder(function);
  builder.place(scalars.signature->at);
  const ValueId result = Replay(builder, scalars, site.result.shape, true).run(operands);
  function.arguments.back().outgoing = result;
  return function;
}

}  // namespace

const Module& Fallbacks::library() {
  if (!library_) {
    const std::string path = "templates/fallback.yaml";
    library_ =
        read_design(std::make_shared<const Source>(Source{path, std::string(*find_resource(path))}), {});
  }
  return *library_;
}

std::vector<std::string> Fallbacks::components_for(const Operation& operation, DType type, DType result) {
  std::vector<std::string> names;
  // A half float would be rounded at each statement.
  if (info(type).computed_in != type) return names;
  if (operation.primitive == Primitive::Cast) {
    for (const std::string& from : prefixes_of(type)) {
      for (const std::string& to : prefixes_of(result)) names.push_back(from + "_to_" + to);
    }
  } else if (operation.primitive == Primitive::Elementwise) {
    names = prefixes_of(type);
    names.emplace_back("any");
    for (std::string& name : names) name += "_" + std::string(info(operation.op).name);
  }
  std::erase_if(names, [&](const std::string& name) { return !library().components.contains(name); });
  return names;
}

const arrays::Function& Fallbacks::scalar_function(const std::string& component, DType type, DType result) {
  const std::string key = fmt::format("{} {} {}", component, name_of(type), name_of(result));
  if (const auto found = scalar_functions_.find(key); found != scalar_functions_.end()) return found->second;
  Bindings bindings = {.top = component};
  for (const Declaration& argument : library().components.at(component).args) {
    if (!argument.type_variable.empty())
      bindings.types[argument.type_variable] = argument.type_variable == "T" ? type : result;
  }
  std::vector<Diagnostic> warnings;
  const Program flat = remove_dead_code(fold_constants(flatten(instantiate(library(), bindings, warnings))));
  arrays::Module lowered = arrays::lower(flat, {}, component);
  arrays::Function& function = lowered.functions[static_cast<size_t>(lowered.top)];
  ensure(function.variables.empty(), "a fallback has no variables");

  const Signature& written = *function.signature;
  const bool is_cast = component.find("_to_") != std::string::npos;
  const std::string name = is_cast ? component : component.substr(component.find('_') + 1);
  function.signature =
      std::make_shared<const Signature>(Signature{"fallback." + name, written.doc, {}, written.at});
  return scalar_functions_.emplace(key, std::move(function)).first->second;
}

ValueId Fallbacks::open(const std::string& component, const Site& site, const Fit& fit) {
  const arrays::Function& scalars = scalar_function(component, site.type, site.result.type);
  if (is_short(scalars)) return Replay(site.b, scalars, site.result.shape, false).run(site.inputs);

  std::string key = component + " " + std::string(name_of(site.result.type));
  for (const ValueId input : site.inputs) key += " " + describe(site.b.type(input), site.b.shape(input));
  if (!functions_.contains(key)) {
    arrays::Function function = function_at(site, scalars);
    if (!fit(function)) return kNone;
    functions_[key] = static_cast<arrays::FunctionId>(module_.functions.size());
    module_.functions.push_back(std::move(function));
  }
  const ValueId result = site.b.function().add(site.result);
  site.b.append({arrays::Call{functions_.at(key)}, site.inputs, {result}, {}, site.b.at()});
  return result;
}

}  // namespace hdfg::legalization
