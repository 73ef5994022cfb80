#include "hdfg/instantiate/instantiator.h"

#include <algorithm>

#include "hdfg/accesses.h"
#include "hdfg/instantiate/frame.h"

namespace hdfg::instantiation {
namespace {

constexpr size_t kMaxCallDepth = 1000;
constexpr int64_t kMaxFlatNodes = 20'000'000;
/// A recursion that has gone this deep through branches on a symbol is waiting for that symbol to end it.
constexpr int kMaxUndecidedRecursion = 12;
/// Calls that differ only in the values of tensor params are compared with this many earlier ones.
constexpr size_t kMaxSharedPerKey = 16;

/// Equal for requests that give the same graph, except through the values of tensor params.
std::string key_of(const Request& request, const Survey& survey) {
  std::string key = request.component.name();
  const auto add = [&](const std::string& part) { key += fmt::format(";{}:{}", part.size(), part); };
  for (const Setting& setting : settings_of(*request.component.definition, survey, request.scope)) {
    add(setting.name);
    add(to_string(setting));
  }
  for (const Request::Argument& argument : request.arguments) {
    add(describe(argument.type, argument.shape));
    if (argument.supplier) key += argument.needs_weights ? "w" : "k";
  }
  if (request.matches_symbols) key += ";m";
  return key;
}

std::optional<Contents> contents_if_available(const Builder::Supplier& supplier) {
  try {
    return supplier();
  } catch (const Unavailable&) {
    return std::nullopt;
  }
}

}  // namespace

void Traits::add(const Traits& inner) {
  has_state = has_state || inner.has_state;
  reads_given = reads_given || inner.reads_given;
  flat_nodes += inner.flat_nodes;
  if (flat_nodes > kMaxFlatNodes)
    throw Error({}, "the design has more than {} statements once it is flattened", kMaxFlatNodes);
}

Instantiator::Instantiator(const Bindings& bindings, std::vector<Diagnostic>& warnings)
    : given_(bindings), warnings_(warnings) {}

const Survey& Instantiator::survey_of(const Template& component) {
  auto found = surveys_.find(&component);
  if (found == surveys_.end()) found = surveys_.emplace(&component, survey(component)).first;
  return found->second;
}

const Specialisation& Instantiator::specialise(Request request, const std::string& path, const Location& at) {
  const std::string key = key_of(request, survey_of(*request.component.definition));
  const auto is_personal = [&](const Specialisation& made) {
    return made.traits.reads_given && given_.has_any_under(path);
  };
  const auto [first, last] = shared_.equal_range(key);
  for (auto entry = first; entry != last; ++entry) {
    const bool has_same_params = std::ranges::all_of(entry->second->used_params, [&](const auto& used) {
      return contents_if_available(request.arguments[used.first].supplier) == used.second;
    });
    if (has_same_params && !is_personal(*entry->second)) return *entry->second;
  }
  const Specialisation& made = specialisations_.emplace_back(build(std::move(request), path, at));
  if (!is_personal(made) && shared_.count(key) < kMaxSharedPerKey) shared_.emplace(key, &made);
  return made;
}

Specialisation Instantiator::build(Request request, const std::string& path, const Location& at) {
  check_recursion(request.component, at);
  std::map<size_t, std::optional<Contents>> used_params;
  for (size_t n = 0; n < request.arguments.size(); ++n) {
    Builder::Supplier& supplier = request.arguments[n].supplier;
    if (!supplier) continue;
    supplier = [&used_params, n, original = supplier] {
      std::optional<Contents>& used = used_params[n];
      return *(used = original());
    };
  }
  const std::string scope = path.substr(stack_.empty() ? 0 : stack_.back().frame->path().size() + 1);
  Frame frame(*this, request.component, std::move(request.scope), path, request.matches_symbols);
  stack_.push_back({&frame, {at, fmt::format("in instance '{}' of '{}'", scope, request.component.name())}});
  try {
    frame.accept(request.arguments);
    Specialisation made = frame.build();
    made.used_params = std::move(used_params);
    stack_.pop_back();
    return made;
  } catch (Error& error) {
    error.note(at, stack_.back().note.message);
    stack_.pop_back();
    throw;
  }
}

void Instantiator::check_recursion(const ComponentRef& component, const Location& at) const {
  if (stack_.size() >= kMaxCallDepth) {
    throw Error(at,
                "calls of '{}' are nested more than {} deep; a recursion needs an 'if' that is decided at "
                "translation to end it",
                component.name(), kMaxCallDepth);
  }
  int undecided = 0;
  for (const ActiveCall& call : stack_) {
    const Frame& frame = *call.frame;
    if (&frame.definition() != component.definition || frame.undecided_symbols().empty()) continue;
    if (++undecided < kMaxUndecidedRecursion) continue;
    throw Error(at, "the recursion of '{}' must end at translation, but {}", component.name(),
                needs_symbols(frame.undecided_symbols()).diagnostic().main.message);
  }
}

bool Instantiator::can_fail(const Graph& graph) {
  if (const auto found = can_fail_.find(&graph); found != can_fail_.end()) return found->second;
  bool fails = false;
  for_each_node(graph.nodes, [&](const Node& node) {
    const Call* call = node.as<Call>();
    fails = fails || node.as<Check>() != nullptr ||
            (call != nullptr ? can_fail(*call->callee) : has_unproven_access(graph, node, {}));
  });
  return can_fail_[&graph] = fails;
}

void Instantiator::warn(const Location& at, std::string message) {
  if (!warned_
           .insert(fmt::format("{}:{}:{}:{}", at.source ? at.source->path : "", at.line, at.column, message))
           .second)
    return;
  Diagnostic warning{{at, std::move(message)}};
  for (auto call = stack_.rbegin(); call != stack_.rend(); ++call) warning.notes.push_back(call->note);
  warnings_.push_back(std::move(warning));
}

}  // namespace hdfg::instantiation
