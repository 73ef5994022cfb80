// hdfg-draw: a design as a diagram.
#include "visualize/draw.h"

#include "cli/design_options.h"
#include "cli/keep_options.h"
#include "frontends/import/import.h"
#include "frontends/import/outline.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  KeepOptions keep;
  std::string output;
  bool flat = false;
};

std::string draw_outline(const Options& options, const Error& import_error, DiagramFormat format) {
  const importing::Model model =
      importing::read_model(options.design.path(), options.design.import_options());
  options.design.warn({import_error.diagnostic()});
  print_message("note: the model is drawn as its file describes it, with each operator as one block\n");
  const Program program = importing::outline(model);
  FlattenOptions opening = options.keep.resolve(program);
  opening.keep = [chosen = opening.keep](const Graph& callee) {
    return importing::is_opaque(callee) || (chosen && chosen(callee));
  };
  const auto label = [&](const Value& value) { return importing::outline_label(model, value); };
  return draw(flatten(program, opening), {.depth = 0, .flat = options.flat, .labeller = label}, format);
}

std::string draw_design(const Options& options, DiagramFormat format) {
  Program program;
  try {
    program = options.design.load();
  } catch (const importing::NotImportable& error) {
    return draw_outline(options, error, format);
  }
  return draw(flatten(program, options.keep.resolve(program)), {.depth = 0, .flat = options.flat}, format);
}

void run(const Options& options) {
  require_extension(options.output, {".dot", ".svg", ".png", ".pdf"});
  const DiagramFormat format = diagram_format(extension_of(options.output)).value_or(DiagramFormat::Dot);
  const std::string diagram = draw_design(options, format);
  if (options.output.empty()) return print_result(diagram);
  options.design.write(options.output, diagram);
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command("hdfg-draw", "Draws a design, with each instance as a cluster inside its parent's.",
                        "  hdfg-draw lenet.yaml -o lenet.svg\n"
                        "  hdfg-draw lenet.yaml --depth 1 | dot -Tpng > lenet.png\n");
  command.option({"-o,--output", "FILE", "Write .dot, .svg, .png or .pdf, instead of printing DOT"},
                 options.output);
  options.keep.declare(command);
  command.flag("--flat", "Draw no clusters for instances", options.flat);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
