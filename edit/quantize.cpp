#include "edit/quantize.h"

#include <algorithm>
#include <cmath>

#include "edit/layer_rewriter.h"
#include "edit/prune.h"
#include "hdfg/passes/given_values.h"
#include "translator/estimate/stand_ins.h"
#include "translator/run/runner.h"

namespace hdfg::edit {
namespace {

std::string target_for(const Program& program, const QuantizeOptions& options) {
  constexpr double kMostInterpreted = 2e9;  // A few seconds for each run.
  if (!options.target.empty()) return options.target;
  return operations_of(program, options.samples) > kMostInterpreted ? "cpp" : std::string(kReferenceTarget);
}

void require_layers(const std::vector<Quantized::Row>& layers, const std::vector<std::string>& excluded) {
  for (const std::string& pattern : excluded) {
    if (std::ranges::any_of(layers, [&](const Quantized::Row& row) { return covers(pattern, row.name); }))
      continue;
    throw Error({}, "'{}' is to be excluded, but matches no scope that has a contraction{}", pattern,
                layers.empty() ? "" : fmt::format("; one is '{}'", layers.front().name));
  }
  if (std::ranges::any_of(layers, [](const Quantized::Row& row) { return row.weights > 0; })) return;
  throw Error({}, "there is nothing to quantise: {}",
              layers.empty() ? "no equation is a sum of products of floats"
                             : fmt::format("'{}' stays, since {}", layers[0].name, layers[0].reason));
}

ActivationRange range_seen_by(const std::string& probe, const std::vector<NamedTensors>& runs,
                              const std::string& layer) {
  const auto count = static_cast<size_t>(runs.front().at(probe + "/low").size());
  ActivationRange range{std::vector<double>(count), std::vector<double>(count)};
  for (const NamedTensors& run : runs) {
    for (size_t n = 0; n < count; ++n) {
      const double low = run.at(probe + "/low").at(static_cast<int64_t>(n)).real;
      const double high = run.at(probe + "/high").at(static_cast<int64_t>(n)).real;
      if (!std::isfinite(low) || !std::isfinite(high))
        throw Error(
            {}, "on these samples, an infinity or NaN goes into '{}'; mend the samples, or exclude the layer",
            layer);
      range.lows[n] = std::min(range.lows[n], low);
      range.highs[n] = std::max(range.highs[n], high);
    }
  }
  return range;
}

void measure_layers(const Rewritten& twinned, const std::vector<NamedTensors>& runs, Quantized& result) {
  for (const auto& [probe, layer] : twinned.probes) {
    Deviation deviation;
    for (const NamedTensors& run : runs) {
      deviation.noise += run.at(probe + "/noise").at(0).real;
      deviation.signal += run.at(probe + "/signal").at(0).real;
    }
    result.layers[layer].error = deviation.relative();
  }
}

void measure_outputs(const std::vector<NamedTensors>& got, const std::vector<NamedTensors>& wanted,
                     Quantized& result) {
  for (const Port& port : result.program.top->arguments) {
    if (port.kind != Kind::Output || !is_float(result.program.top->value(port.outgoing).type)) continue;
    Deviation deviation;
    for (size_t n = 0; n < got.size(); ++n)
      deviation = error_between(got[n].at(port.name), wanted[n].at(port.name), deviation);
    result.output_errors.emplace_back(port.name, deviation.relative());
  }
}

}  // namespace

Quantized quantize(const Program& program, const QuantizeOptions& options) {
  ensure(options.type == DType::I8 || options.type == DType::F16 || options.type == DType::BF16,
         "quantised types are i8, f16 and bf16");
  require_none_missing(report::params_without_values(prune(program, Roots::Effects)));
  const Rewritten watched = rewrite_layers(program, options, Stage::Ranges, {});
  require_layers(watched.layers, options.excluded);
  const bool has_samples = !options.samples.empty();
  if (options.type == DType::I8 && !has_samples)
    throw Error({}, "int8 needs the ranges of the activations; give sample inputs with --calibrate FILE.npz");
  const std::string target = target_for(program, options);
  const std::vector<NamedTensors> float_runs = run_samples(watched.program, options.samples, target);
  std::vector<ActivationRange> ranges;
  for (const auto& [probe, layer] : has_samples ? watched.probes : decltype(watched.probes)())
    ranges.push_back(range_seen_by(probe, float_runs, watched.layers[layer].name));

  Rewritten rewritten = rewrite_layers(program, options, Stage::Final, ranges);
  require_layers(rewritten.layers, options.excluded);
  Quantized result{prune(rewritten.program, Roots::Effects, unread_arguments(program)), options.type,
                   std::move(rewritten.layers)};
  if (!has_samples) return result;
  for (size_t n = 0; n < ranges.size(); ++n) {
    Quantized::Row& row = result.layers[watched.probes[n].second];
    row.low = std::min(row.low, std::ranges::min(ranges[n].lows));
    row.high = std::max(row.high, std::ranges::max(ranges[n].highs));
  }
  const Rewritten twinned = rewrite_layers(program, options, Stage::Errors, ranges);
  measure_layers(twinned, run_samples(twinned.program, options.samples, target), result);
  measure_outputs(run_samples(result.program, options.samples, target), float_runs, result);
  return result;
}

}  // namespace hdfg::edit
