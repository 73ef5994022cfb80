#include "translator/run/step_timers.h"

#include <algorithm>

#include "translator/loops/owners.h"

namespace hdfg {
namespace {

using loops::Body;
using loops::Statement;

Statement timer_call(std::string name, size_t count, std::vector<loops::Argument> arguments) {
  return {loops::Routine{"timers.h", {std::move(name), {static_cast<int64_t>(count)}}, std::move(arguments)}};
}

/// `timers` has the timer of each kernel.
void add_laps(Body& body, const std::vector<size_t>& timers, size_t count) {
  Body timed;
  for (Statement& statement : body) {
    if (auto* loop = std::get_if<loops::For>(&statement.op)) add_laps(loop->body, timers, count);
    if (auto* branch = std::get_if<loops::If>(&statement.op)) {
      add_laps(branch->then, timers, count);
      add_laps(branch->otherwise, timers, count);
    }
    const auto* invoke = statement.as<loops::Invoke>();
    const bool works = invoke != nullptr || statement.as<loops::Copy>() != nullptr ||
                       statement.as<loops::Clear>() != nullptr || statement.as<loops::External>() != nullptr;
    const auto timer = static_cast<int64_t>(invoke != nullptr ? timers[invoke->kernel] : 0);
    timed.push_back(std::move(statement));
    if (works) timed.push_back(timer_call("end_lap", count, {{Dim(timer)}}));
  }
  body = std::move(timed);
}

}  // namespace

std::vector<std::string> add_step_timers(loops::Module& module, const Graph& graph) {
  std::vector<std::string> scopes = {""};
  std::map<InstanceId, size_t> timer_of = {{0, 0}};
  std::vector<size_t> timers;
  for (const InstanceId owner : loops::owners_of_kernels(module, graph)) {
    const auto [entry, is_new] = timer_of.try_emplace(owner, scopes.size());
    if (is_new) scopes.push_back(scope_path(graph, owner));
    timers.push_back(entry->second);
  }
  add_laps(module.run, timers, scopes.size());
  module.run.insert(module.run.begin(), timer_call("start_laps", scopes.size(), {}));
  return scopes;
}

std::string timers_source(size_t count) {
  if (count == 0) return "";
  return fmt::format("extern \"C\" const double* {}() {{ return rt::timers<{}>.seconds; }}\n", kTimersEntry,
                     count);
}

}  // namespace hdfg
