#include "translator/run/feed.h"

#include "hdfg/instantiate/bind.h"
#include "hdfg/interpret/interpreter.h"
#include "translator/estimate/random_tensors.h"

namespace hdfg {
namespace {

bool has_default(const Port& port) { return !std::holds_alternative<std::monostate>(port.initial); }

Sizes sizes_of(const Shape& shape) {
  const std::optional<Sizes> sizes = constant_sizes(shape);
  if (!sizes) throw InternalError("a runnable program has no symbols");
  return *sizes;
}

void refuse_missing(const Program& program, const NamedTensors& given) {
  for (const Port& port : program.top->arguments) {
    if (port.kind != Kind::Input || has_default(port) || given.contains(port.name)) continue;
    throw Error(port.at, "input '{0}' ({1}) has no value; give --input {0}=FILE, or --random", port.name,
                describe(program.top->value(port.incoming)));
  }
}

void add_given(Feed& feed, const Port& port, const Value& declared, const Tensor& given) {
  const std::string what = fmt::format("input '{}'", port.name);
  const bool is_stepped = feed.steps && given.rank() == declared.shape.size() + 1;
  if (is_stepped && given.shape().front() != *feed.steps) {
    throw Error(port.at, "{} is given {}, which is {} steps of {}, but --steps is {}", what, describe(given),
                given.shape().front(), describe(declared), *feed.steps);
  }
  if (Sizes(given.shape().begin() + (is_stepped ? 1 : 0), given.shape().end()) != sizes_of(declared.shape)) {
    throw Error(port.at, "{} is {}, but is given {}", what, describe(declared), describe(given));
  }
  try {
    (is_stepped ? feed.stepped : feed.steady).emplace(port.name, convert_given(given, declared.type, what));
  } catch (Error& error) {
    error.locate(port.at);
    throw;
  }
}

}  // namespace

std::vector<std::string> input_names(const Program& program) {
  std::vector<std::string> names;
  for (const Port& port : program.top->arguments) {
    if (port.kind == Kind::Input) names.push_back(port.name);
  }
  return names;
}

Program make_runnable(const Program& program, const NamedTensors& given, const FeedOptions& options) {
  if (!options.seed) refuse_missing(program, given);
  if (!program.symbols.empty()) {
    throw Error(program.top->signature().at, "no input fixes the dimension '{0}'; give --dim {0}=SIZE",
                program.symbols.front());
  }
  if (!options.seed) return program;
  Program runnable = program;
  const RandomTensors random(runnable, *options.seed);
  for (const Variable& variable : variables_of(*runnable.top)) {
    if (!is_param(variable.port->kind) || has_default(*variable.port) ||
        runnable.values.contains(variable.name))
      continue;
    runnable.values.emplace(variable.name,
                            random.param(variable.name, variable.type, sizes_of(variable.shape)));
  }
  return runnable;
}

Feed make_feed(const Program& program, const NamedTensors& given, const FeedOptions& options) {
  Feed feed{.steps = options.steps};
  std::optional<RandomTensors> random;
  for (const Port& port : program.top->arguments) {
    if (port.kind != Kind::Input) continue;
    const Value& declared = program.top->value(port.incoming);
    Sizes sizes = sizes_of(declared.shape);
    if (const auto found = given.find(port.name); found != given.end()) {
      add_given(feed, port, declared, found->second);
    } else if (const std::optional<Tensor> initial =
                   has_default(port) ? default_value(port, declared.type, sizes) : std::nullopt) {
      feed.steady.emplace(port.name, *initial);
    } else {
      if (!options.seed) throw InternalError("a runnable program has every input");
      if (!random) random.emplace(program, *options.seed);
      if (feed.steps) sizes.insert(sizes.begin(), *feed.steps);
      add_given(feed, port, declared, random->input(port.name, declared.type, sizes));
    }
  }
  return feed;
}

}  // namespace hdfg
