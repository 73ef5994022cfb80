// hdfg-edit: surgery, folding, quantisation and partitioning.
#include <algorithm>

#include "cli/plan_options.h"
#include "cli/program_output.h"
#include "edit/steps.h"
#include "frontends/load.h"
#include "hdfg/io/utf8.h"

namespace hdfg {
namespace {

using edit::Step;

struct Options {
  DesignOptions design;
  std::string output;
  std::vector<Step> steps;
  Step quantizing{Step::Kind::Quantize};
  std::vector<std::string> sizes;
  bool json = false;
};

/// One cut takes all of --inputs and --outputs, and stands where the last of them does.
void add_to_cut(std::vector<Step>& steps, std::vector<std::string> edit::Cut::*side,
                const std::string& list) {
  const auto earlier = std::ranges::find_if(
      steps, [](const Step& step) { return step.kind == Step::Kind::Cut && !step.at.source; });
  Step cut = earlier != steps.end() ? *earlier : Step{Step::Kind::Cut};
  if (earlier != steps.end()) steps.erase(earlier);
  const std::vector<std::string> names = split_at_commas(list);
  if (names.empty()) throw UsageError("--inputs and --outputs take names of tensors");
  (cut.ends.*side).insert((cut.ends.*side).end(), names.begin(), names.end());
  steps.push_back(std::move(cut));
}

/// With the options of --quantize, wherever they stand.
std::vector<Step> completed_steps(const Options& options) {
  std::vector<Step> steps = options.steps;
  if (steps.empty()) throw UsageError("no edit is given; --help lists them");
  const Step& shared = options.quantizing;
  bool is_unused =
      !shared.samples.empty() || !shared.excluded.empty() || shared.has_one_scale || !shared.target.empty();
  for (Step& step : steps) {
    if (step.kind != Step::Kind::Quantize || step.at.source) continue;
    step = {.kind = step.kind,
            .text = step.text,
            .samples = shared.samples,
            .has_one_scale = shared.has_one_scale,
            .target = shared.target};
    for (const std::string& list : shared.excluded)
      std::ranges::copy(split_at_commas(list), std::back_inserter(step.excluded));
    is_unused = false;
  }
  if (is_unused)
    throw UsageError("--calibrate, --calibrate-on, --exclude and --one-scale go with --quantize");
  return steps;
}

void run(const Options& options) {
  require_extension(options.output, {".hdfg", ".txtpb", ".json", ".yaml", ".yml", ".txt"});
  const std::vector<Step> steps = completed_steps(options);
  const Program program = options.design.load();
  edit::Setup setup{{.include_folders = options.design.include_folders()},
                    [&](const Program& edited) { return sizes_to_count_at(edited, options.sizes); },
                    options.json ? edit::ReportFormat::Json : edit::ReportFormat::Text};
  if (extension_of(options.design.path()) == ".yaml" || extension_of(options.design.path()) == ".yml")
    setup.sources.design = load_templates(options.design.path(), options.design.include_folders());
  const edit::Edited edited = edit::apply_steps(program, steps, setup);
  options.design.warn(edited.warnings);
  if (!options.output.empty() || edited.reports.empty())
    write_program(edited.program, options.output, options.design);
  for (const std::string& report : edited.reports)
    print_result((&report == &edited.reports.front() || options.json ? "" : "\n") + report);
}

void declare_steps(Command& command, std::vector<Step>& steps) {
  using enum Step::Kind;
  const auto checked = [](const std::string& text) {
    if (!is_utf8(text)) throw UsageError("a step is not valid UTF-8");
    return text;
  };
  const auto step = [&](const OptionText& text, Step::Kind kind) {
    command.step(text, [&steps, kind, checked](const std::string& given) {
      steps.push_back({kind, checked(given)});
    });
  };
  command.group("Steps, which are taken in order");
  command.step(
      {"--inputs", "NAME,NAME", "Make these tensors inputs; PORT=NAME names the port"},
      [&steps, checked](const std::string& list) { add_to_cut(steps, &edit::Cut::inputs, checked(list)); });
  command.step(
      {"--outputs", "NAME,NAME",
       "Make these tensors the outputs; +NAME adds one, and\nPORT=NAME names the port"},
      [&steps, checked](const std::string& list) { add_to_cut(steps, &edit::Cut::outputs, checked(list)); });
  step({"--extract", "SCOPE", "Make this instance the top, with its weights"}, Extract);
  step({"--replace", "SCOPE=COMPONENT",
        "Swap instances: NAME, nn.gelu, blocks.yaml:NAME or\n'nn.softmax(axis=0)'"},
       Replace);
  step({"--insert", "EDGE=COMPONENT", "Put an instance between a tensor and its readers"}, Insert);
  step({"--reroute", "OLD=NEW", "Have the readers of one tensor read another"}, Reroute);
  step({"--fold", "", "Compute what depends only on constants and given params"}, Fold);
  step({"--quantize", "TYPE", "Turn products with weights into int8, bf16 or f16"}, Quantize);
  step({"--partition", "CONFIG", "Group what this op config supports into parts for a device"}, Partition);
  command.step({"--recipe", "FILE", "Take the steps of a YAML file"}, [&steps](const std::string& path) {
    std::ranges::copy(edit::read_recipe(path), std::back_inserter(steps));
  });
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command(
      "hdfg-edit", "Cuts, rewires, folds, quantises and partitions a design. Names are flat names or globs.",
      "  hdfg-edit lenet.yaml --outputs fc1/y -o features.yaml\n"
      "  hdfg-edit lenet.yaml --replace 'relu*=nn.gelu' -o smooth.yaml\n"
      "  hdfg-edit net.onnx --quantize int8 --calibrate data.npz -o small.hdfg\n"
      "  hdfg-edit net.onnx --partition npu.yaml -o parts.yaml\n");
  command.option({"-o,--output", "FILE",
                  "Write a stored graph (.hdfg, .txtpb, .json), a design (.yaml) or\nthe listing (.txt)"},
                 options.output);
  command.flag("--json", "Print each report as a line of JSON", options.json);
  hdfg::declare_steps(command, options.steps);
  command.group("For --quantize and --partition");
  command.option({"--calibrate", "FILE", "Sample inputs, from an .npz or .safetensors file"},
                 options.quantizing.samples);
  command.option({"--calibrate-on", "TARGET", "Run the samples here; ref, or cpp if they are much work"},
                 options.quantizing.target);
  command.option({"--exclude", "SCOPE,SCOPE", "Leave these as floats"}, options.quantizing.excluded);
  command.flag("--one-scale", "Give an activation one scale, and not one for each channel",
               options.quantizing.has_one_scale);
  command.option({"--at", "NAME=SIZE", "Count a partition's work at this size; 128 by default"},
                 options.sizes);
  options.design.declare(command, "--model-outputs");
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
