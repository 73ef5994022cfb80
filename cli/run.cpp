// hdfg-run: runs a design on tensors from files.
#include <algorithm>

#include "cli/design_options.h"
#include "cli/pass_options.h"
#include "cli/target_options.h"
#include "hdfg/io/tensor_file.h"
#include "hdfg/print/notation.h"
#include "translator/config/config.h"
#include "translator/estimate/text_table.h"
#include "translator/run/compare.h"
#include "translator/run/feed.h"
#include "translator/run/print_tensor.h"
#include "translator/run/profile.h"
#include "translator/run/trace.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  std::string target = std::string(kReferenceTarget);
  std::vector<std::string> inputs;
  std::vector<std::string> input_files;
  std::optional<int64_t> steps;
  std::string output;
  PassOptions passes;
  TargetOptions of_target;
  bool check = false;
  std::string expected;
  Tolerance tolerance;
  std::vector<std::string> traces;
  bool random = false;
  std::optional<int64_t> seed;
  bool bench = false;
  bool profile = false;
};

GivenTensors read_inputs(const Options& options) {
  const auto named = parse_assignments(options.inputs, "--input");
  GivenTensors inputs;
  for (const std::string& file : options.input_files) {
    for (const auto& [name, tensor] : read_tensors(file)) inputs[name] = {tensor, file};
  }
  for (const auto& [name, value] : named) inputs[name] = read_given(name, value);
  return inputs;
}

/// A file of many may hold other things too, so there an unknown name is only a warning.
void report_unknown_inputs(const Program& program, const GivenTensors& inputs, const Options& options) {
  const std::vector<std::string> names = input_names(program);
  const auto named = parse_assignments(options.inputs, "--input");
  std::vector<Diagnostic> warnings;
  for (const auto& [name, given] : inputs) {
    if (std::ranges::count(names, name) > 0) continue;
    std::string advice = did_you_mean(name, names);
    if (advice.empty() && !names.empty()) advice = "; it has " + print::comma_list(names);
    for (const Variable& variable : variables_of(*program.top)) {
      if (variable.name == name)
        advice = fmt::format("; it is a {}, so give it with --param", name_of(variable.port->kind));
    }
    const std::string message = fmt::format("the design has no input '{}'{}", name, advice);
    if (named.contains(name)) throw Error({}, "{}", message);
    warnings.push_back({{whole_file(given.origin), message}});
  }
  options.design.warn(warnings);
}

Exposed with_traces(const Program& program, const TranslateOptions& target,
                    const std::vector<std::string>& traces) {
  if (traces.empty()) return {program, {}};
  const Program flat = flatten_for(target, program, KeptCalls::MappedByUser);
  std::vector<ValueId> values;
  values.reserve(traces.size());
  for (const std::string& name : traces) values.push_back(find_traced(*flat.top, name));
  return expose(flat, values);
}

/// A trace of an output or a state adds nothing: the result of that name stays as it is.
void name_traces(NamedTensors& results, const Exposed& exposed, const std::vector<std::string>& traces) {
  std::vector<Tensor> traced;
  traced.reserve(traces.size());
  for (const std::string& port : exposed.ports) traced.push_back(results.extract(port).mapped());
  for (size_t n = 0; n < traces.size(); ++n) results.emplace(traces[n], traced[n]);
}

/// The top's outputs and state in declared order, then the rest by name.
void print_results(const Program& program, NamedTensors results) {
  for (const Port& port : program.top->arguments) {
    if (const auto result = results.extract(port.name))
      print_result(print_tensor(port.name, result.mapped()));
  }
  for (const auto& [name, tensor] : results) print_result(print_tensor(name, tensor));
}

std::pair<Program, Feed> prepare(const Options& options) {
  GivenTensors inputs = read_inputs(options);
  const Program loaded =
      options.design.load(inputs, {options.steps, options.random, options.target == kReferenceTarget});
  report_unknown_inputs(loaded, inputs, options);
  NamedTensors given;
  for (const auto& [name, input] : inputs) given.emplace(name, input.tensor);
  FeedOptions feed_options{.steps = options.steps};
  if (options.random) feed_options.seed = options.seed.value_or(0);
  const Program program = make_runnable(loaded, given, feed_options);
  return {program, make_feed(program, given, feed_options)};
}

void run(const Options& options) {
  require_extension(options.output, {".npz", ".safetensors", ".npy"});
  if (options.seed && !options.random) throw UsageError("--seed needs --random");
  if (options.profile && !options.bench) throw UsageError("--profile needs --bench");
  const auto [program, feed] = prepare(options);
  const NamedTensors expected = options.expected.empty() ? NamedTensors() : read_tensors(options.expected);
  TranslateOptions target = options.passes.applied_to({.target = options.target,
                                                       .include_folders = options.design.include_folders(),
                                                       .origin = origin_of(options.design.path())});
  if (options.target != kReferenceTarget) {
    target = with_config(target);
    options.design.warn(translation_warnings(program, target));
  }
  target = options.of_target.applied_to(target, options.design);
  if (options.profile && (!target.config || target.config->writer != "cpp"))
    throw UsageError("--profile needs --target cpp, or a config that extends it");
  const Exposed traced = with_traces(program, target, options.traces);

  const std::unique_ptr<Runner> runner = make_runner(traced.program, target);
  target.tell = {};  // --check may translate again.
  target.warn = {};
  NamedTensors results = run_steps(*runner, feed);
  target.hardware.waveform_file.clear();
  if (options.check) {
    target.hardware.fixed ? check_errors(traced.program, feed, results, options.tolerance, print_message)
                          : check_against_reference(traced.program, target, feed, results, options.tolerance);
    print_message(options.target == kReferenceTarget
                      ? "there is nothing to check: name another target than ref with --target\n"
                      : fmt::format("{} agrees with ref\n", options.target));
  }
  name_traces(results, traced, options.traces);
  if (!options.expected.empty()) {
    check_expected(results, expected, options.expected, options.tolerance);
    print_message(fmt::format("the results agree with {}\n", options.expected));
  }
  if (options.bench) {
    const Timing timing = time_runs(*runner, feed);
    print_result(fmt::format("{}: {} a run (median; least {}; {} runs)\n", options.target,
                             report::duration_text(timing.median), report::duration_text(timing.least),
                             timing.runs));
  }
  if (options.profile) print_result(profile_text(traced.program, target, feed));
  if (!options.output.empty())
    return options.design.write(options.output, encode_tensors(results, options.output));
  if (!options.bench) print_results(program, std::move(results));
}

void declare(Command& command, Options& options) {
  command.option({"--target", "TARGET",
                  "ref (the interpreter; the default), a built-in target such as cpp,\nonnx or pytorch, or "
                  "the path of an op config"},
                 options.target);
  command.option({"--input", "NAME=FILE",
                  "An input, from .npy, .npz, .safetensors, .csv or ONNX .pb, or as\nnumbers: x=[1,2]. Its "
                  "sizes fix the dimensions"},
                 options.inputs);
  command.option({"--inputs", "FILE", "Many inputs, from an .npz or .safetensors file"}, options.input_files);
  command.option({"--steps", "N",
                  "Run N times. An input with an extra leading axis gives a slice to\neach step, and outputs "
                  "gain that axis"},
                 options.steps, 1);
  command.option(
      {"-o,--output", "FILE",
       "Write outputs and final state to .npz or .safetensors (or one\nto .npy), instead of printing them"},
      options.output);
  command.option({"--trace", "NAME", "Also keep this inner tensor, by flat name: fc1/y"}, options.traces);
  command.flag("--random", "Make up missing inputs, params and dimensions", options.random);
  command.option({"--seed", "N", "The seed for --random; 0 by default"}, options.seed, 0);
  command.flag("--check", "Compare the target with ref, and name the first node that differs", options.check);
  command.option({"--expect", "FILE", "Compare with the results in an .npz or .safetensors file"},
                 options.expected);
  command.option({"--tolerance", "X", "For both, as a share of a tensor's largest magnitude; 1e-4 for f32"},
                 options.tolerance);
  command.flag("--bench", "Print the time of one run, instead of the results", options.bench);
  command.flag("--profile", "With --bench on cpp, also print the time of each scope", options.profile);
  options.passes.declare(command);
  options.of_target.declare_grid(command);
  options.of_target.declare_hardware(command);
  options.of_target.declare_simulation(command);
  options.design.declare(command);
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command(
      "hdfg-run",
      "Runs a design on the reference interpreter, or translates, builds and runs it.\nC++ is built with "
      "$CXX, else c++. The frameworks run under $HDFG_PYTHON, else python3.",
      "  hdfg-run fir.yaml --input x=blocks.npy --param taps=[0.25,0.5,0.25] --steps 10 -o out.npz\n"
      "  hdfg-run lenet.yaml --target cpp --random --check --bench\n");
  hdfg::declare(command, options);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
