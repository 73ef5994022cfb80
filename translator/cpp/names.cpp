#include "translator/cpp/names.h"

#include <cctype>

#include "translator/cpp/text.h"

namespace hdfg::cpp {
namespace {

using loops::Storage;

/// The words of a config's spelling, which a variable must not hide. What follows `::` cannot be hidden.
void reserve_words(NameSet& names, std::string_view spelling) {
  std::string word;
  bool is_qualified = false;
  for (const char letter : std::string(spelling) + ' ') {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      word += letter;
      continue;
    }
    if (!word.empty() && !is_qualified) names.reserve(word);
    word.clear();
    is_qualified = letter == ':';
  }
}

void reserve_literals(NameSet& names, const RuleValue& value) {
  if (value.is(RuleValue::Form::Literal)) reserve_words(names, value.text);
  for (const RuleValue& part : value.args) reserve_literals(names, part);
}

/// What joins a count to the name: two underscores in a row are reserved.
std::string_view separator_for(std::string_view name) { return name.ends_with('_') ? "" : "_"; }

}  // namespace

void Used::add(const Used& more) {
  symbols.insert(more.symbols.begin(), more.symbols.end());
  indices.insert(more.indices.begin(), more.indices.end());
  buffers.insert(more.buffers.begin(), more.buffers.end());
}

Names::Names(const loops::Module& module, const TargetConfig& config, const std::string& prefix)
    : module_(module), indices_{{loops::kWorkers, "workers"}, {loops::kSumsPerRow, "rt::kBlockColumns"}} {
  reserve_words(globals_, "constants lanes layout reserve_arena rt self status std weights_path workers");
  for (const char* suffix : {"instance", "create", "run", "state", "reset", "destroy", "message"}) {
    globals_.reserve(prefix + "_" + suffix);
  }
  for (const auto& [type, rule] : config.types) reserve_words(globals_, rule.name + " " + rule.interface);
  for (const auto& [reduction, call] : config.reductions) reserve_words(globals_, call);
  for (const auto& [op, rules] : config.ops) {
    for (const OpRule& rule : rules) {
      reserve_words(globals_, rule.call);
      for (const RuleArgument& argument : rule.args) reserve_words(globals_, argument.literal);
    }
  }
  for (const auto& [name, definition] : config.definitions) globals_.reserve(name);
  for_each_statement(module.run, [&](const loops::Statement& statement) {
    if (const auto* external = statement.as<loops::External>())
      reserve_literals(globals_, external->call.value);
  });
  for (const std::string& symbol : module.symbols) symbols_.emplace(symbol, new_global(symbol));
  std::set<loops::BufferId> needed;
  for (const loops::Body* body : {&module.setup, &module.reset, &module.run})
    needed.merge(uses_of(module, *body).all);
  for (loops::BufferId id = 0; id < std::ssize(module.buffers); ++id) {
    const Storage storage = module.buffer(id).storage;
    if (storage <= Storage::State || (storage <= Storage::Cell && needed.contains(id))) {
      buffers_.emplace(id, new_global(module.buffer(id).name));
    }
  }
}

const std::string& Names::symbol(const std::string& name) {
  used.symbols.insert(name);
  return symbols_.at(name);
}

const std::string& Names::index(const std::string& name) {
  if (name != loops::kSumsPerRow) used.indices.insert(name);
  return indices_.at(name);
}

const std::string& Names::buffer(loops::BufferId id) {
  used.buffers.insert(id);
  return buffers_.at(id);
}

const std::string& Names::declare_index(const std::string& name) {
  scopes_.back().indices.push_back(name);
  return indices_[name] = new_local(loops::stem_of(name));
}

const std::string& Names::declare_buffer(loops::BufferId id) {
  scopes_.back().buffers.push_back(id);
  return buffers_[id] = new_local(module_.buffer(id).name);
}

void Names::close_scope() {
  for (const std::string& name : scopes_.back().indices) {
    used.indices.erase(name);
    locals_.erase(indices_.at(name));
  }
  for (const loops::BufferId id : scopes_.back().buffers) {
    used.buffers.erase(id);
    locals_.erase(buffers_.at(id));
  }
  scopes_.pop_back();
}

std::string Names::new_global(const std::string& wanted) {
  const std::string safe = safe_identifier(wanted);
  std::string name = globals_.unique(safe, separator_for(safe));
  while (locals_.contains(name)) name = globals_.unique(safe, separator_for(safe));
  return name;
}

std::string Names::new_local(std::string_view wanted) {
  const std::string safe = safe_identifier(wanted);
  std::string name = safe;
  for (int count = 2; globals_.contains(name) || !locals_.insert(name).second; ++count) {
    name = fmt::format("{}{}{}", safe, separator_for(safe), count);
  }
  return name;
}

}  // namespace hdfg::cpp
