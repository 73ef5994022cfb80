#include "translator/python/instances.h"

#include <algorithm>
#include <set>
#include <utility>

#include "hdfg/names.h"

namespace hdfg::python {
namespace {

using arrays::FunctionId;

void for_each_call(std::vector<arrays::Node>& nodes, const std::function<void(arrays::Node&)>& visitor) {
  for (arrays::Node& node : nodes) {
    if (node.as<arrays::Call>() != nullptr) visitor(node);
    for (arrays::Block* block : arrays::blocks_of(node)) for_each_call(block->nodes, visitor);
  }
}

void for_each_callee(const arrays::Function& function,
                     const std::function<void(const arrays::Node&, size_t)>& visitor) {
  arrays::for_each_node(function.nodes, [&](const arrays::Node& node) {
    if (const auto* callee = node.as<arrays::Call>()) visitor(node, static_cast<size_t>(callee->callee));
  });
}

std::vector<Outline> find_owners(const arrays::Module& module) {
  std::vector<Outline> outlines(module.functions.size());
  for (const FunctionId id : arrays::callees_first(module)) {
    Outline& own = outlines[static_cast<size_t>(id)];
    for (const arrays::Port& variable : module.function(id).variables) {
      own.has_params |= variable.kind == Kind::Param;
      own.has_state |= variable.kind == Kind::State;
      own.has_consts |= variable.kind == Kind::Const;
    }
    for_each_callee(module.function(id), [&](const arrays::Node&, size_t callee) {
      own.has_params |= outlines[callee].has_params;
      own.has_state |= outlines[callee].has_state;
      own.has_consts |= outlines[callee].has_consts;
    });
  }
  return outlines;
}

/// Adds a copy of the function whose calls of owners lead to copies too.
FunctionId copy_instance(arrays::Module& module, FunctionId id, const std::vector<Outline>& owners) {
  arrays::Function copy = module.function(id);
  std::map<std::pair<std::string, FunctionId>, FunctionId> copies;
  for_each_call(copy.nodes, [&](arrays::Node& node) {
    FunctionId& callee = node.as<arrays::Call>()->callee;
    if (!owners[static_cast<size_t>(callee)].owns_variables()) return;
    const auto [entry, is_new] = copies.try_emplace({node.name, callee});
    if (is_new) entry->second = copy_instance(module, callee, owners);
    callee = entry->second;
  });
  module.functions.push_back(std::move(copy));
  return static_cast<FunctionId>(module.functions.size()) - 1;
}

/// Hands out the attributes or the keys of one function's members.
class MemberNames {
 public:
  MemberNames(const Dialect& dialect, Outline& outline) : dialect_(dialect), outline_(outline) {}

  std::string access(std::string_view path) {
    if (!dialect_.has_classes()) return "[" + string_literal(keys_.unique(std::string(path))).text + "]";
    std::string owner;
    size_t start = 0;
    for (size_t end = 0; (end = path.find('/', start)) != std::string_view::npos; start = end + 1) {
      if (dialect_.empty_owner.empty()) break;
      const auto [entry, is_new] = owners_.try_emplace(std::string(path.substr(0, end)));
      if (is_new) {
        entry->second = attribute(owner, path.substr(start, end - start));
        outline_.namespaces.push_back(entry->second);
      }
      owner = entry->second;
    }
    return attribute(owner, path.substr(start));
  }

  Identifiers& taken(const std::string& owner) {
    return taken_.try_emplace(owner, dialect_.attributes).first->second;
  }

 private:
  std::string attribute(const std::string& owner, std::string_view wanted) {
    return owner + "." + *taken(owner).insert(attribute_name(wanted, taken(owner))).first;
  }

  const Dialect& dialect_;
  Outline& outline_;
  NameSet keys_;
  std::map<std::string, std::string> owners_;
  std::map<std::string, Identifiers> taken_;
};

void name_members(const arrays::Function& function, const Dialect& dialect, std::vector<Outline>& outlines,
                  Outline& own) {
  MemberNames names(dialect, own);
  for (const arrays::Port& variable : function.variables) {
    own.variables.push_back({variable.name, names.access(variable.name)});
  }
  for_each_callee(function, [&](const arrays::Node& node, size_t callee) {
    if (!outlines[callee].is_class && !outlines[callee].owns_variables()) return;
    const auto id = static_cast<FunctionId>(callee);
    if (!own.positions.try_emplace({node.name, id}, own.instances.size()).second) return;
    own.instances.push_back({node.name, names.access(node.name), id});
    outlines[callee].scope = join_scope(own.scope, node.name);
  });
  own.attributes = names.taken("");
}

void add_variables(const arrays::Module& module, const std::vector<Outline>& outlines, FunctionId id,
                   const std::string& access, std::vector<FlatVariable>& variables) {
  const Outline& own = outlines[static_cast<size_t>(id)];
  if (!own.owns_variables()) return;
  for (size_t n = 0; n < own.variables.size(); ++n) {
    variables.push_back({join_scope(own.scope, own.variables[n].path), access + own.variables[n].access,
                         module.function(id).variables[n].kind});
  }
  for (const Member& instance : own.instances) {
    add_variables(module, outlines, instance.callee, access + instance.access, variables);
  }
}

}  // namespace

const Member* Outline::instance(const arrays::Node& call) const {
  const auto found = positions.find({call.name, call.as<arrays::Call>()->callee});
  return found == positions.end() ? nullptr : &instances[found->second];
}

arrays::Module drop_unread_arguments(arrays::Module module) {
  std::map<FunctionId, std::vector<std::ptrdiff_t>> dropped;  // Positions among a call's inputs, last first.
  for (const FunctionId id : arrays::callees_first(module)) {
    arrays::Function& function = module.functions[static_cast<size_t>(id)];
    for_each_call(function.nodes, [&](arrays::Node& node) {
      for (const std::ptrdiff_t input : dropped[node.as<arrays::Call>()->callee])
        node.inputs.erase(node.inputs.begin() + input);
    });
    if (id == module.top) break;
    const std::vector<ValueId> results = arrays::results_of(function);
    std::set<ValueId> read(results.begin(), results.end());
    for (const arrays::Node& node : function.nodes)
      arrays::for_each_use(node, [&](ValueId value) { read.insert(value); });
    std::ptrdiff_t input = 0;
    for (arrays::Port& port : std::exchange(function.arguments, {})) {
      const bool is_unread = port.outgoing == kNone && !read.contains(port.incoming) &&
                             constant_sizes(function.value(port.incoming).shape);
      if (is_unread) dropped[id].insert(dropped[id].begin(), input);
      input += port.incoming != kNone ? 1 : 0;
      if (!is_unread) function.arguments.push_back(std::move(port));
    }
  }
  return module;
}

arrays::Module separate_owners(arrays::Module module) {
  module.top = copy_instance(module, module.top, find_owners(module));
  return module;
}

std::vector<Outline> outline(const arrays::Module& module, const Dialect& dialect) {
  std::vector<Outline> outlines = find_owners(module);
  std::vector<FunctionId> order = arrays::callees_first(module);
  std::ranges::reverse(order);
  // What is called with no scope, or by a plain function, has no instance to belong to.
  std::vector<bool> is_held(outlines.size(), dialect.style == Dialect::Style::Modules);
  for (const FunctionId id : order) {
    Outline& own = outlines[static_cast<size_t>(id)];
    own.is_class = dialect.has_classes() &&
                   (id == module.top || own.owns_variables() || is_held[static_cast<size_t>(id)]);
    for_each_callee(module.function(id), [&](const arrays::Node& node, size_t callee) {
      if (!own.is_class || node.name.empty()) is_held[callee] = false;
    });
  }
  for (const FunctionId id : order) {
    name_members(module.function(id), dialect, outlines, outlines[static_cast<size_t>(id)]);
  }
  return outlines;
}

std::vector<FlatVariable> flat_variables(const arrays::Module& module, const std::vector<Outline>& outlines) {
  std::vector<FlatVariable> variables;
  add_variables(module, outlines, module.top, "", variables);
  return variables;
}

}  // namespace hdfg::python
