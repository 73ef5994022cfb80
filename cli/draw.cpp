// hdfg-draw: a design as a diagram.
#include "visualize/draw.h"

#include <filesystem>

#include "cli/keep_options.h"
#include "cli/plan_options.h"
#include "cli/target_options.h"
#include "frontends/import/import_model.h"
#include "frontends/import/outline.h"
#include "hdfg/names.h"
#include "translator/estimate/stand_ins.h"
#include "translator/verilog/hardware_report.h"
#include "visualize/stages.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  KeepOptions keep;
  PlanOptions plan;
  std::string output;
  std::string focus;
  std::string direction = "TB";
  std::string colour;
  bool full = false;
  bool flat = false;
  bool optimized = false;
  bool memory = false;
  bool scalar = false;
  std::optional<int64_t> elements;
  TargetOptions of_target;
  bool legend = false;
  bool no_params = false;
  bool no_state = false;
};

void refuse_together(std::string_view option,
                     std::initializer_list<std::pair<std::string_view, bool>> others) {
  for (const auto& [other, is_given] : others) {
    if (is_given) throw UsageError(fmt::format("{} cannot be used with {}", other, option));
  }
}

void refuse_conflicts(const Options& options) {
  const bool keeps = !options.keep.components.empty();
  const bool has_depth = options.keep.depth.has_value();
  if (options.full) refuse_together("--full", {{"--depth", has_depth}});
  if (options.optimized) refuse_together("--optimized", {{"--keep", keeps}, {"--flat", options.flat}});
  if (options.scalar)
    refuse_together("--scalar", {{"--memory", options.memory}, {"--optimized", options.optimized}});
  if (options.elements && !options.scalar) throw UsageError("--pes needs --scalar");
  if (!options.memory && !options.scalar) return;
  refuse_together(options.memory ? "--memory" : "--scalar", {{"--keep", keeps},
                                                             {"--depth", has_depth},
                                                             {"--flat", options.flat},
                                                             {"--focus", !options.focus.empty()},
                                                             {"--color-by", !options.colour.empty()}});
}

/// All that needs no design.
PictureOptions picture_options(const Options& options) {
  const std::optional<Direction> direction = direction_named(options.direction);
  if (!direction)
    throw UsageError(fmt::format("--rankdir takes TB, LR, BT or RL, not '{}'", options.direction));
  const std::string colour = lower_case(options.colour);
  const bool is_measure = colour == "ops" || colour == "bytes";
  if (!colour.empty() && !is_measure && colour != "part")
    throw UsageError(fmt::format("--color-by takes ops, bytes or part, not '{}'", options.colour));
  return {.fits = !options.full && !options.flat && !options.keep.depth && options.keep.components.empty(),
          .flat = options.flat,
          .focus = options.focus,
          .direction = *direction,
          .colour = !is_measure ? std::nullopt
                                : std::optional(colour == "ops" ? Measure::Operations : Measure::Bytes),
          .has_legend = options.legend,
          .hides_params = options.no_params,
          .hides_state = options.no_state,
          .colours_parts = colour == "part"};
}

/// `main` says nothing, so the file names such a design.
std::string title_of(const Program& program, const DesignOptions& design) {
  const std::string& component = program.top->signature().component;
  return component == "main" ? identifier_from_stem(std::filesystem::path(design.path()).stem().string())
                             : component;
}

Picture draw_outline(const Options& options, PictureOptions picture, const Error& import_error,
                     DiagramFormat format) {
  const importing::Model model =
      importing::read_model(options.design.path(), options.design.import_options());
  options.design.warn({import_error.diagnostic()});
  print_message("note: the model is drawn as its file describes it, with each operator as one block\n");
  const Program program = importing::outline(model);
  picture.opening = options.keep.resolve(program);
  picture.opening.keep = [chosen = picture.opening.keep](const Graph& callee) {
    return importing::is_opaque(callee) || (chosen && chosen(callee));
  };
  picture.title = title_of(program, options.design);
  picture.labeller = [&](const Value& value) { return importing::outline_label(model, value); };
  return make_picture(program, picture, format);
}

Picture draw_design(const Options& options, DiagramFormat format) {
  PictureOptions picture = picture_options(options);
  const TranslateOptions target =
      options.of_target.applied_to(options.plan.any_target(options.design), options.design);
  if (options.scalar) {
    require_extension(options.output, {".dot", ".svg", ".png", ".pdf"});
    const report::HardwareReport made =
        report::report_on_hardware(options.design.load(), target, options.elements);
    return {draw_stages(made.dataflow, made.pipeline ? "stage" : "cycle", picture.direction,
                        options.output.empty() ? "dot" : extension_of(options.output).substr(1))};
  }
  if (options.optimized || options.memory) picture.optimized = options.plan.target(options.design);
  Program program;
  try {
    program = options.design.load();
  } catch (const importing::NotImportable& error) {
    if (picture.optimized || picture.colour) throw;
    return draw_outline(options, picture, error, format);
  }
  const report::Setting setting = options.plan.setting(program);
  picture.title = title_of(program, options.design);
  if (options.memory) return {draw_memory(program, *picture.optimized, setting, picture.title, format)};
  picture.opening = options.keep.resolve(program);
  picture.sizes = setting.sizes;
  Picture made = make_picture(program, picture, format);
  if (options.optimized && !report::params_without_values(program).empty())
    made.notes.emplace_back(
        "params that have no value were made up, and a number in an equation may come from one");
  return made;
}

void run(const Options& options) {
  require_extension(options.output, {".dot", ".svg", ".png", ".pdf", ".html"});
  refuse_conflicts(options);
  const Picture picture =
      draw_design(options, diagram_format(extension_of(options.output)).value_or(DiagramFormat::Dot));
  for (const std::string& note : picture.notes) print_message("note: " + note + "\n");
  if (options.output.empty()) return print_result(picture.bytes);
  options.design.write(options.output, picture.bytes);
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command(
      "hdfg-draw",
      "Draws a design, with each instance as a cluster inside its parent's. A large one is\n"
      "drawn to a depth that can be read.",
      "  hdfg-draw lenet.yaml -o lenet.svg\n"
      "  hdfg-draw lenet.yaml --depth 0 --rankdir LR --color-by ops -o lenet.pdf\n"
      "  hdfg-draw bert.onnx -o bert.html\n");
  command.option({"-o,--output", "FILE", "Write .dot, .svg, .png, .pdf or .html, instead of printing DOT"},
                 options.output);
  command.group("What to draw");
  options.keep.declare(command);
  command.flag("--full", "Open everything, however large", options.full);
  command.option({"--focus", "SCOPE", "Draw only this instance: block1/attention"}, options.focus);
  command.flag("--flat", "Draw no clusters for instances", options.flat);
  command.flag("--optimized", "Draw the graph after the passes of cpp, with its kernels as clusters",
               options.optimized);
  command.flag("--memory", "Chart the kernel's arena: offset against time", options.memory);
  command.flag("--scalar", "Draw the scalar graph by cycle, or with --target verilog by stage",
               options.scalar);
  command.flag("--no-params", "Hide params and constants", options.no_params);
  command.flag("--no-state", "Hide state and its feedback", options.no_state);
  command.group("How it looks");
  command.option({"--rankdir", "TB|LR|BT|RL", "The direction of the flow; top to bottom by default"},
                 options.direction);
  command.option({"--color-by", "ops|bytes|part", "Colour by ops, by bytes, or by the part of a partition"},
                 options.colour);
  command.flag("--legend", "Add a legend", options.legend);
  command.group("For --optimized, --memory and costs");
  options.plan.declare(command);
  options.of_target.declare_hardware(command);
  command.option({"--pes", "N", "For --scalar, schedule on N processing elements"}, options.elements, 1);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
