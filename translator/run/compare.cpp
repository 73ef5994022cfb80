#include "translator/run/compare.h"

#include <algorithm>
#include <cmath>

#include "hdfg/instance_notes.h"
#include "hdfg/io/files.h"
#include "hdfg/names.h"
#include "translator/estimate/text_table.h"
#include "translator/run/trace.h"

namespace hdfg {
namespace {

double usual_tolerance(DType type) {
  switch (real_type(type)) {
    case DType::BF16: return 2e-2;
    case DType::F16: return 4e-3;
    case DType::F32: return 1e-4;
    case DType::F64: return 1e-9;
    default: return 0;
  }
}

double largest_finite(const Tensor& tensor) {
  double largest = 0;
  for (int64_t offset = 0; offset < tensor.size(); ++offset) {
    const Scalar element = convert(tensor.at(offset), DType::C128);
    for (const double part : {element.real, element.imag}) {
      if (std::isfinite(part)) largest = std::max(largest, std::abs(part));
    }
  }
  return largest;
}

bool is_close(const Scalar& got, const Scalar& wanted, double margin) {
  if (is_discrete(got.type) && is_discrete(wanted.type)) {
    return got.integer == wanted.integer &&
           (got.integer >= 0 || (got.type == DType::U64) == (wanted.type == DType::U64));
  }
  const auto close = [margin](double a, double b) {
    return a == b || std::abs(a - b) <= margin || (std::isnan(a) && std::isnan(b));
  };
  const Scalar a = convert(got, DType::C128);
  const Scalar b = convert(wanted, DType::C128);
  return close(a.real, b.real) && close(a.imag, b.imag);
}

std::string subscripts_of(int64_t offset, const Sizes& shape) {
  Shape subscripts(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; offset /= shape[axis]) subscripts[axis] = offset % shape[axis];
  return shape.empty() ? "" : to_string(subscripts);
}

std::optional<std::string> first_difference(const NamedTensors& got, const NamedTensors& wanted,
                                            Tolerance tolerance) {
  for (const auto& [name, tensor] : wanted) {
    if (auto found = difference(name, got.at(name), tensor, tolerance)) return found;
  }
  return std::nullopt;
}

Error difference_at(const Graph& graph, const Node& node, const std::string& message) {
  Error error(node.at, "{}", message);
  note_instances(error, graph, node.instance);
  return error;
}

/// Runs both again with every node's outputs exposed. That can hide a fault of fusion, so it may find
/// nothing.
std::optional<Error> find_first_wrong_node(const Program& program, const TranslateOptions& target,
                                           const Feed& feed, Tolerance tolerance) {
  const Program flat = flatten_for(target, program, KeptCalls::AllMapped);
  const Graph& graph = *flat.top;
  std::vector<ValueId> values;
  for (const Node& node : graph.nodes) values.insert(values.end(), node.outputs.begin(), node.outputs.end());
  const Exposed exposed = expose(flat, values);
  const auto suspect = make_runner(exposed.program, target);
  const auto reference = make_runner(exposed.program, {.target = std::string(kReferenceTarget)});
  for (int64_t step = 0; step < feed.steps.value_or(1); ++step) {
    const NamedTensors got = suspect->run(feed.inputs_of(step));
    const NamedTensors wanted = reference->run(feed.inputs_of(step));
    auto port = exposed.ports.begin();
    for (const Node& node : graph.nodes) {
      for (const ValueId output : node.outputs) {
        const auto found = difference(graph.value(output).name, got.at(*port), wanted.at(*port), tolerance);
        ++port;
        if (!found) continue;
        const std::string label = node.name.empty() ? graph.value(output).name
                                                    : join_scope(scope_path(graph, node.instance), node.name);
        return difference_at(
            graph, node,
            fmt::format("'{}' is the first node where {} differs from ref{}: {}", label, target.target,
                        feed.steps ? fmt::format(", in step {}", step) : "", *found));
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> difference(const std::string& name, const Tensor& got, const Tensor& wanted,
                                      Tolerance tolerance) {
  if (got.shape() != wanted.shape())
    return fmt::format("{} is {}, not {}", name, describe(got), describe(wanted));
  const double largest = largest_finite(wanted);
  const double usual = std::max(usual_tolerance(got.type()), usual_tolerance(wanted.type()));
  const double margin = is_discrete(got.type()) ? 0 : tolerance.value_or(usual) * (largest > 0 ? largest : 1);
  int64_t first = 0;
  int64_t count = 0;
  for (int64_t offset = 0; offset < got.size(); ++offset) {
    if (!is_close(got.at(offset), wanted.at(offset), margin) && count++ == 0) first = offset;
  }
  if (count == 0) return std::nullopt;
  return fmt::format("{}{} is {}, not {} ({} of {} elements differ)", name, subscripts_of(first, got.shape()),
                     to_string(got.at(first)), to_string(wanted.at(first)), count, got.size());
}

void check_expected(const NamedTensors& results, const NamedTensors& expected, const std::string& path,
                    Tolerance tolerance) {
  if (expected.empty()) throw Error(whole_file(path), "this file holds no tensor to compare with");
  for (const auto& entry : expected) {
    if (results.contains(entry.first)) continue;
    std::vector<std::string> names;
    for (const auto& result : results) names.push_back(result.first);
    throw Error(whole_file(path), "'{}' is expected, but is no output, state or traced tensor{}", entry.first,
                did_you_mean(entry.first, names));
  }
  if (const auto found = first_difference(results, expected, tolerance)) {
    throw Error(whole_file(path), "the results are not as expected: {}", *found);
  }
}

void check_errors(const Program& program, const Feed& feed, const NamedTensors& results, Tolerance tolerance,
                  const std::function<void(std::string_view)>& tell) {
  constexpr double kUsualShare = 0.01;
  const NamedTensors wanted =
      run_steps(*make_runner(program, {.target = std::string(kReferenceTarget)}), feed);
  std::vector<std::vector<std::string>> rows = {{"result", "largest error", "full scale", "share"}};
  for (const auto& [name, tensor] : wanted) {
    double worst = 0;
    for (int64_t offset = 0; offset < tensor.size(); ++offset) {
      const Scalar got = convert(results.at(name).at(offset), DType::C128);
      const Scalar exact = convert(tensor.at(offset), DType::C128);
      for (const double error : {std::abs(got.real - exact.real), std::abs(got.imag - exact.imag)})
        worst = std::isnan(error) || error > worst ? error : worst;
    }
    const double scale = largest_finite(tensor);
    rows.push_back({name, fmt::format("{:.3g}", worst), fmt::format("{:.3g}", scale),
                    fmt::format("{:.4f}%", 100 * worst / (scale > 0 ? scale : 1))});
  }
  tell("Errors against the float design\n" + report::text_table(std::move(rows), "<>>>"));
  if (const auto found = first_difference(results, wanted, tolerance.value_or(kUsualShare)))
    throw Error({}, "{}; give --fixed more bits, or allow more with --tolerance", *found);
}

void check_against_reference(const Program& program, const TranslateOptions& target, const Feed& feed,
                             const NamedTensors& results, Tolerance tolerance) {
  const NamedTensors wanted =
      run_steps(*make_runner(program, {.target = std::string(kReferenceTarget)}), feed);
  const std::optional<std::string> found = first_difference(results, wanted, tolerance);
  if (!found) return;
  if (std::optional<Error> error = find_first_wrong_node(program, target, feed, tolerance)) {
    error->note({}, "in the results, " + *found);
    throw *error;
  }
  throw Error({}, "{} differs from ref, though no node does when each is kept: {}", target.target, *found);
}

}  // namespace hdfg
