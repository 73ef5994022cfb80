#include "frontends/import/steps.h"

#include <algorithm>
#include <unordered_map>

#include "frontends/import/code.h"

namespace hdfg::importing {
namespace {

using Names = std::vector<std::string>;
/// For each tensor, those that its writers and the blocks around them read.
using Sources = std::unordered_map<std::string, Names>;

void collect_tensors(const Syntax& code, bool elements_only, Names& names) {
  if (is_tensor(code)) names.push_back(code.text);
  const std::string function = elements_only && code.is(Syntax::Form::Call) ? dotted_name(code.args[0]) : "";
  for (const std::string_view of_form :
       {"shape", "len", "is_integer", "is_float", "is_signed", "bit_width"}) {
    if (function == of_form) return;
  }
  if (function == "cast_like" && code.args.size() > 1) return collect_tensors(code.args[1], true, names);
  for_each_part(code, [&](const Syntax& part) { collect_tensors(part, elements_only, names); });
}

Names reads_in(const Step& step, bool elements_only) {
  Names names;
  collect_tensors(step.value, elements_only, names);
  collect_tensors(step.limit, elements_only, names);
  for (const Syntax& target : step.targets) {
    for (size_t n = 1; n < target.args.size(); ++n) collect_tensors(target.args[n], elements_only, names);
  }
  return names;
}

void collect_sources(const std::vector<Step>& steps, bool elements_only, const Names& around,
                     Sources& sources) {
  for (const Step& step : steps) {
    Names reads = reads_in(step, elements_only);
    reads.insert(reads.end(), around.begin(), around.end());
    for (const std::string& target : tensors_written(step))
      sources[target].insert(sources[target].end(), reads.begin(), reads.end());
    collect_sources(step.body, elements_only, reads, sources);
    collect_sources(step.otherwise, elements_only, reads, sources);
  }
}

/// `reach` says whether it sees the tensor for the first time.
void follow(Names waiting, const Sources& sources, const std::function<bool(const std::string&)>& reach) {
  while (!waiting.empty()) {
    const std::string tensor = std::move(waiting.back());
    waiting.pop_back();
    const auto found = reach(tensor) ? sources.find(tensor) : sources.end();
    if (found != sources.end()) waiting.insert(waiting.end(), found->second.begin(), found->second.end());
  }
}

void keep_needed(std::vector<Step>& steps, const std::set<std::string>& needed) {
  for (Step& step : steps) {
    keep_needed(step.body, needed);
    keep_needed(step.otherwise, needed);
    for (Syntax& target : step.targets) {
      if (!needed.contains(tensor_name(target)->text)) target = name_code("_");
    }
  }
  std::erase_if(steps, [](const Step& step) {
    return tensors_written(step).empty() && step.body.empty() && step.otherwise.empty();
  });
}

/// The tensors in the places of `code` that the language needs at translation.
void collect_deciding(const Syntax& code, const OperatorMap& map, Names& names) {
  using Form = Syntax::Form;
  if (code.is(Form::Slice) || code.is(Form::Comprehension)) return collect_tensors(code, true, names);
  if (const Template* callee = code.is(Form::Call) ? map.component(code.args[0]) : nullptr) {
    for_each_argument(code, *callee, [&](const Syntax& argument, const Declaration* declared) {
      if (declared == nullptr || is_param(declared->kind)) collect_tensors(argument, true, names);
    });
  }
  for_each_part(code, [&](const Syntax& part) { collect_deciding(part, map, names); });
}

}  // namespace

void for_each_step(const std::vector<Step>& steps, const std::function<void(const Step&)>& visitor) {
  for (const Step& step : steps) {
    visitor(step);
    for_each_step(step.body, visitor);
    for_each_step(step.otherwise, visitor);
  }
}

Names tensors_read(const Step& step) { return reads_in(step, false); }

Names tensors_written(const Step& step) {
  Names names;
  for (const Syntax& target : step.targets) {
    if (is_tensor(*tensor_name(target))) names.push_back(tensor_name(target)->text);
  }
  return names;
}

void for_each_argument(const Syntax& call, const Template& callee,
                       const std::function<void(const Syntax&, const Declaration*)>& visitor) {
  const auto end = callee.args.end();
  auto next = callee.args.begin();
  for (size_t n = 1; n < call.args.size(); ++n) {
    const Syntax& argument = call.args[n];
    if (argument.is(Syntax::Form::Keyword)) {
      const auto declared = std::ranges::find(callee.args, argument.text, &Declaration::name);
      visitor(argument.args[0], declared == end ? nullptr : &*declared);
      continue;
    }
    next = std::find_if(next, end, [](const Declaration& declared) { return declared.kind != Kind::Output; });
    visitor(argument, next == end ? nullptr : &*next);
    if (next != end && !next->is_variadic) ++next;
  }
}

void prune(std::vector<Step>& steps, const Names& wanted) {
  Sources sources;
  collect_sources(steps, false, {}, sources);
  std::set<std::string> needed;
  follow(wanted, sources, [&](const std::string& tensor) { return needed.insert(tensor).second; });
  keep_needed(steps, needed);
}

std::map<std::string, Decision> find_decisions(const std::vector<Step>& steps, const OperatorMap& map) {
  Sources sources;
  collect_sources(steps, true, {}, sources);
  std::map<std::string, Decision> decisions;
  for (const bool by_data : {true, false}) {
    for_each_step(steps, [&](const Step& step) {
      if (by_data != (step.decides == Step::Decides::ShapeByData)) return;
      Names roots;
      collect_deciding(step.value, map, roots);
      if (step.form != Step::Form::Assign && step.decides != Step::Decides::Nothing)
        collect_tensors(step.value, true, roots);
      follow(std::move(roots), sources, [&](const std::string& tensor) {
        return decisions.emplace(tensor, Decision{step.origin, by_data}).second;
      });
    });
  }
  return decisions;
}

}  // namespace hdfg::importing
