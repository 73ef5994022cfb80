// hdfg-draw: a design as a diagram.
#include "visualize/draw.h"

#include "cli/design_options.h"
#include "cli/keep_options.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  KeepOptions keep;
  std::string output;
  bool flat = false;
};

void run(const Options& options) {
  require_extension(options.output, {".dot", ".svg", ".png", ".pdf"});
  const DiagramFormat format = diagram_format(extension_of(options.output)).value_or(DiagramFormat::Dot);
  const Program program = options.design.load();
  const Program opened = flatten(program, options.keep.resolve(program));
  const std::string diagram = draw(opened, {.depth = 0, .flat = options.flat}, format);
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
