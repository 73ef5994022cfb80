// hdfg-report: a design's tensors, work, schedule and memory.
#include "translator/report/report.h"

#include "cli/plan_options.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  PlanOptions plan;
  bool json = false;
};

void run(const Options& options) {
  const TranslateOptions target = options.plan.target(options.design);
  const Program program = options.design.load();
  std::vector<Diagnostic> warnings;
  const report::Report made = report::make_report(program, target, options.plan.setting(program), warnings);
  options.design.warn(warnings);
  print_result(options.json ? to_json(made) : to_text(made));
}

}  // namespace
}  // namespace hdfg

int main(int argc, char** argv) {
  hdfg::Options options;
  hdfg::Command command(
      "hdfg-report",
      "Prints a design's ports, params and state, the work of each instance, and the\nschedule and memory of "
      "its C++ kernel. It needs no weights.",
      "  hdfg-report lenet.yaml --at B=32\n  hdfg-report model.onnx --dim batch=1 --threads 8 --json\n");
  command.flag("--json", "Print JSON, instead of tables", options.json);
  options.plan.declare(command);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
