#include "translator/python/target.h"

#include <algorithm>

#include "hdfg/io/tensor_file.h"
#include "hdfg/names.h"
#include "translator/arrays/lower.h"
#include "translator/arrays/manifest.h"
#include "translator/legalize/legalize.h"
#include "translator/python/layout.h"
#include "translator/python/preamble.h"
#include "translator/python/rule_printer.h"
#include "translator/python/units.h"

namespace hdfg::python {
namespace {

std::string weights_file(const std::string& name) { return name + ".npz"; }
std::string constants_file(const std::string& name) { return name + ".constants.npz"; }

/// The config's, and what the writer's own text needs.
Preamble preamble_for(const TargetConfig& config, const std::string& name) {
  Preamble preamble{config.imports, config.definitions};
  for (const char* statement :
       {"import functools", "import math", "from pathlib import Path", "import numpy as np"}) {
    preamble.imports.emplace_back(statement);
  }
  preamble.definitions.emplace(
      kConstantReader, lay_out(fmt::format(R"(@functools.cache
def {}(name):
    with np.load(Path(__file__).with_name({})) as file:
        return file[name]
)",
                                           kConstantReader, string_literal(constants_file(name)).text)));
  return preamble;
}

Code dictionary(const std::vector<Code>& entries) { return {"{" + listed(entries) + "}"}; }

Code entry(std::string_view key, const Code& value) { return {fmt::format("{}: {}", key, value.text)}; }

/// The nested dictionary of an instance's weights, or else of its state and constants.
Code variable_tree(const Context& context, arrays::FunctionId id, bool of_weights) {
  const arrays::Function& function = context.module.function(id);
  const Outline& own = context.outline(id);
  const auto key_of = [](const Member& member) { return member.access.substr(1, member.access.size() - 2); };
  std::vector<Code> entries;
  for (size_t n = 0; n < function.variables.size(); ++n) {
    const arrays::Port& port = function.variables[n];
    if ((port.kind == Kind::Param) != of_weights) continue;
    const std::string name = join_scope(own.scope, port.name);
    const Code stored{fmt::format("weights[{}]", string_literal(name).text)};
    const Operands operands{.tensor = [&](size_t) -> const Code& { return stored; }};
    const auto rule = variable_rule(context, port.kind, name, function.value(port.incoming));
    entries.push_back(entry(key_of(own.variables[n]),
                            rule ? RulePrinter(context, nullptr).print(*rule, operands) : stored));
  }
  for (const Member& instance : own.instances) {
    const Outline& inner = context.outline(instance.callee);
    if (of_weights ? inner.has_params : inner.has_state || inner.has_consts) {
      entries.push_back(entry(key_of(instance), variable_tree(context, instance.callee, of_weights)));
    }
  }
  return {finish_slices(dictionary(entries).text)};
}

std::vector<Code> input_specs(const Context& context) {
  const arrays::Function& top = context.module.function(context.module.top);
  std::vector<Code> specs;
  for (const arrays::Port& port : top.arguments) {
    if (port.incoming == kNone || !context.dialect.input_spec) continue;
    const arrays::Value& input = top.value(port.incoming);
    std::vector<Code> sizes;
    for (const Dim& size : input.shape) sizes.push_back({size.is_constant() ? to_string(size) : "None"});
    specs.push_back(
        context.dialect.input_spec.expression({{"name", string_literal(port.name)},
                                               {"type", RulePrinter(context, nullptr).type(input.type)},
                                               {"shape", tuple(sizes)}}));
  }
  return specs;
}

/// Whether some tensor's numbers have 64 bits. A scalar that is written as a bare number is no tensor, so for
/// those the source decides.
bool has_wide_tensor(const Context& context, const std::vector<Unit>& units) {
  const auto is_wide = [](DType type) { return info(real_type(type)).bits == 64; };
  bool found = false;
  for (const arrays::FunctionId id : arrays::callees_first(context.module)) {
    const arrays::Function& function = context.module.function(id);
    const auto holds = [&](ValueId value) { return value != kNone && is_wide(function.value(value).type); };
    const auto passes = [&](const arrays::Port& port) {
      return holds(port.incoming) || holds(port.outgoing);
    };
    found = found || std::ranges::any_of(function.arguments, passes) ||
            std::ranges::any_of(function.variables, passes);
    arrays::for_each_node(function.nodes, [&](const arrays::Node& node) {
      const bool may_be_bare = node.as<Constant>() != nullptr || node.is(arrays::Primitive::Size) != nullptr;
      found = found || (!may_be_bare && std::ranges::any_of(node.outputs, holds));
    });
  }
  for (const auto& [type, rule] : context.config.types) {
    for (const Unit& unit : units)
      found = found || (is_wide(type) && unit.body.find(rule.name) != std::string::npos);
  }
  return found;
}

/// What the templates of the whole module may use.
struct ModuleFacts {
  Template::Fields fields;
  Identifiers flags;
};

ModuleFacts module_facts(const Context& context, const std::vector<Unit>& units) {
  const bool has_classes = context.dialect.has_classes();
  std::vector<Code> states;
  std::vector<Code> renamed;
  for (const FlatVariable& variable : flat_variables(context.module, context.outlines)) {
    const std::string key = string_literal(variable.name).text;
    if (variable.kind == Kind::State)
      states.push_back(entry(key, {(has_classes ? "self" : "state") + variable.access}));
    std::string dotted = variable.name;
    std::ranges::replace(dotted, '/', '.');
    if (has_classes && "." + dotted != variable.access)
      renamed.push_back(entry(key, string_literal(variable.access.substr(1))));
  }
  const Unit& top = units.back();
  const std::vector<Code> inputs(top.parameters.begin() + (has_classes ? 0 : 2), top.parameters.end());
  ModuleFacts facts{
      .fields = {{"top", {top.name}},
                 {"inputs", {listed(inputs)}},
                 {"input_specs", {listed(input_specs(context))}},
                 {"weights_file", string_literal(weights_file(context.name))},
                 {"flat_state", dictionary(states)},
                 {"renamed", dictionary(renamed)},
                 {"params", has_classes ? Code{"{}"} : variable_tree(context, top.function, true)},
                 {"state", has_classes ? Code{"{}"} : variable_tree(context, top.function, false)}},
      .flags = {}};
  if (context.outline(top.function).owns_variables()) facts.flags.insert("weights");
  if (!states.empty()) facts.flags.insert("state");
  if (!renamed.empty()) facts.flags.insert("renamed");
  if (has_wide_tensor(context, units)) facts.flags.insert("wide");
  return facts;
}

/// Says what the file is, and what its callable takes and gives.
std::string module_docstring(const arrays::Function& top) {
  std::string inputs;
  std::string outputs;
  for (const arrays::Port& port : top.arguments) {
    const arrays::Value& value = top.value(port.incoming != kNone ? port.incoming : port.outgoing);
    (port.incoming != kNone ? inputs : outputs) +=
        fmt::format("\n{}{}: {}", kIndent, port.name, describe(value.type, value.shape));
  }
  return docstring(
      fmt::format("The component '{}', translated by hdfg. `load()` gives it as a callable.{}{}{}{}",
                  top.signature->component, inputs.empty() ? "" : "\n\nInputs:", inputs,
                  outputs.empty() ? "" : "\n\nOutputs:", outputs),
      0);
}

std::string module_source(Context& context, const Preamble& preamble) {
  const std::vector<Unit> units = write_units(context);
  const auto [fields, flags] = module_facts(context, units);
  const Dialect& dialect = context.dialect;
  std::string source;
  for (const Unit& unit : units) {
    source += "\n\n";
    source += &unit != &units.back() ? to_source(unit, context)
                                     : to_source(unit, context, dialect.decorators.lines(fields, flags),
                                                 dialect.methods.lines(fields, flags));
  }
  source += "\n\n" + dialect.load.lines(fields, flags);
  return module_docstring(context.module.function(context.module.top)) + "\n" + preamble.for_source(source) +
         lay_out(source);
}

}  // namespace

std::vector<OutputFile> translate_to_python(const Program& program, const TargetConfig& config,
                                            const TranslateOptions& options) {
  const Dialect dialect = read_dialect(config);
  const std::string& name = options.name;
  if (const std::string stem = identifier_from_stem(name); stem != name) {
    throw Error({}, "the name '{}' is not an identifier; '{}' would be one", name, stem);
  }
  const arrays::Module module =
      separate_owners(drop_unread_arguments(legalize(arrays::lower(program, config, name), config)));
  const Preamble preamble = preamble_for(config, name);

  Context context{module, config, dialect, name, outline(module, dialect), preamble.names()};
  context.globals.merge(top_level_names(dialect.load.text()));
  context.globals.merge(dialect.has_classes() ? Identifiers{"self"} : Identifiers{"params", "state"});
  if (dialect.device) context.globals.emplace(kDevice);
  std::vector<OutputFile> files = {{name + ".py", module_source(context, preamble)}};

  const bool has_weights = context.outline(module.top).owns_variables();
  files.push_back({name + ".json",
                   arrays::manifest(module, name, options.target, has_weights ? weights_file(name) : "")});
  NamedTensors weights;
  for (const FlatVariable& variable : flat_variables(module, context.outlines)) {
    weights.emplace(variable.name, module.values.at(variable.name));
  }
  if (has_weights) files.push_back({weights_file(name), encode_tensors(weights, weights_file(name))});
  if (!context.constants.empty()) {
    files.push_back({constants_file(name), encode_tensors(context.constants, constants_file(name))});
  }
  return files;
}

}  // namespace hdfg::python
