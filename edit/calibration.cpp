#include "edit/calibration.h"

#include <algorithm>

#include "hdfg/activity.h"
#include "hdfg/fix_symbols.h"
#include "hdfg/flatten/flatten.h"
#include "hdfg/io/files.h"
#include "translator/estimate/work.h"
#include "translator/run/feed.h"

namespace hdfg::edit {
namespace {

/// With an axis of steps in front, if it holds several of a fixed batch.
Tensor in_batches(const Tensor& given, const Shape& declared) {
  Sizes shape = given.shape();
  const int64_t batch =
      shape.size() == declared.size() && !shape.empty() ? declared[0].constant().value_or(0) : 0;
  if (batch == 0 || shape[0] <= batch || shape[0] % batch != 0) return given;
  shape[0] /= batch;
  shape.insert(shape.begin() + 1, batch);
  return given.reshaped(shape);
}

struct PreparedRun {
  Program program;
  Feed feed;
};

PreparedRun prepared(const Program& program, const Samples& samples) {
  NamedTensors given;
  std::vector<GivenShape> shapes;
  FeedOptions options;
  for (const Port& port : program.top->arguments) {
    if (port.kind != Kind::Input) continue;
    const Shape& declared = program.top->value(port.incoming).shape;
    if (!samples.inputs.contains(port.name)) {
      if (!std::holds_alternative<std::monostate>(port.initial)) continue;
      std::vector<std::string> names;
      for (const auto& [name, tensor] : samples.inputs) names.push_back(name);
      throw Error({}, "there are no samples of the input '{}' here{}", port.name,
                  did_you_mean(port.name, names));
    }
    Sizes sizes =
        given.emplace(port.name, in_batches(samples.inputs.at(port.name), declared)).first->second.shape();
    if (sizes.size() == declared.size() + 1) {
      if (options.steps.value_or(sizes[0]) != sizes[0])
        throw Error({}, "'{}' has {} samples, but an earlier input has {}", port.name, sizes[0],
                    *options.steps);
      options.steps = sizes[0];
      sizes.erase(sizes.begin());
    }
    shapes.push_back({fmt::format("input '{}'", port.name), declared, sizes, port.at});
  }
  const auto is_empty = [](const auto& entry) { return entry.second.size() == 0; };
  if (options.steps == 0 || (!given.empty() && std::ranges::all_of(given, is_empty)))
    throw Error({}, "the samples are empty");
  const Program fixed = make_runnable(fix_symbols(program, solve_symbols(shapes, {})), given, options);
  return {fixed, make_feed(fixed, given, options)};
}

PreparedRun prepared_or_placed(const Program& program, const Samples& samples) {
  try {
    return prepared(program, samples);
  } catch (Error& error) {
    error.diagnostic().main.at.source ? error.note(whole_file(samples.origin), "the samples are from here")
                                      : error.locate(whole_file(samples.origin));
    throw;
  }
}

}  // namespace

std::vector<NamedTensors> run_samples(const Program& program, const std::vector<Samples>& samples,
                                      const std::string& target) {
  const Activity activity("calibrating");
  std::vector<NamedTensors> results;
  for (const Samples& each : samples) {
    const PreparedRun run = prepared_or_placed(program, each);
    results.push_back(run_steps(*make_runner(run.program, {.target = target}), run.feed));
  }
  return results;
}

double operations_of(const Program& program, const std::vector<Samples>& samples) {
  double total = 0;
  for (const Samples& each : samples) {
    const PreparedRun run = prepared_or_placed(program, each);
    total += report::work_of_instances(*flatten(run.program).top, {})[0].operations *
             static_cast<double>(run.feed.steps.value_or(1));
  }
  return total;
}

}  // namespace hdfg::edit
