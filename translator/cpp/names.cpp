#include "translator/cpp/names.h"

#include <algorithm>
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

template <class T>
std::string number_of(const T& item, std::vector<T>& seen, std::string_view kind) {
  const auto position = std::ranges::find(seen, item) - seen.begin();
  if (position == std::ssize(seen)) seen.push_back(item);
  return fmt::format("{}{}#", kind, position);
}

}  // namespace

void Used::add(const Used& more) {
  symbols.insert(more.symbols.begin(), more.symbols.end());
  indices.insert(more.indices.begin(), more.indices.end());
  buffers.insert(more.buffers.begin(), more.buffers.end());
}

Names::Names(const loops::Module& module, const TargetConfig& config, const std::string& prefix)
    : module_(module),
      indices_{{loops::kWorkers, "workers"},
               {loops::kSumsPerRow, "rt::kBlockColumns"},
               {loops::kBlock, "rt::block_index()"},
               {loops::kThread, "rt::thread_index()"},
               {loops::kPlatform, config.writer == "mpi" ? "self->grid" : "self->device"}} {
  if (config.writer == "mpi")
    reserve_words(globals_, "block comm counts firsts flat_name root run_blocks tensor_named whole");
  if (config.writer == "cuda") reserve_words(globals_, "enqueue failure run_on_copies stream tensors");
  reserve_words(globals_,
                "constants first_failure lanes layout reserve_arena rt self status std weights_path workers");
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
      global_buffers_.emplace(id, new_global(module.buffer(id).name));
    }
  }
}

const std::string& Names::symbol(const std::string& name) {
  used.symbols.insert(name);
  return symbols_.at(name);
}

std::string Names::index(const std::string& name) {
  if (name == loops::kSumsPerRow || name == loops::kBlock || name == loops::kThread) return indices_.at(name);
  used.indices.insert(name);
  if (!numbered) return indices_.at(name);
  // The workers are one of a kind: no other index may be passed in their place.
  return number_of(name, numbered->indices, name == loops::kWorkers ? "#workers" : "#index");
}

std::string Names::buffer(loops::BufferId id) {
  used.buffers.insert(id);
  if (numbered) return number_of(id, numbered->buffers, "#buffer");
  const auto local = local_buffers_.find(id);
  return local != local_buffers_.end() ? local->second : global_buffers_.at(id);
}

std::string Names::declare_index(const std::string& name) {
  scopes_.back().indices.push_back(name);
  indices_[name] = new_local(loops::stem_of(name));
  return numbered ? number_of(name, numbered->indices, "#index") : indices_[name];
}

std::string Names::declare_buffer(loops::BufferId id) {
  rename_buffer(id, module_.buffer(id).name);
  return numbered ? number_of(id, numbered->buffers, "#buffer") : local_buffers_[id];
}

void Names::rename_buffer(loops::BufferId id, std::string_view wanted) {
  scopes_.back().buffers.push_back(id);
  local_buffers_[id] = new_local(wanted);
}

void Names::close_scope() {
  for (const std::string& name : scopes_.back().indices) {
    used.indices.erase(name);
    locals_.erase(indices_.at(name));
  }
  for (const loops::BufferId id : scopes_.back().buffers) {
    used.buffers.erase(id);
    if (const auto local = local_buffers_.extract(id)) locals_.erase(local.mapped());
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
