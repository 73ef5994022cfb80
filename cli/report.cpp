// hdfg-report: a design's tensors, work, schedule and memory.
#include "translator/report/report.h"

#include "cli/plan_options.h"
#include "cli/target_options.h"
#include "translator/estimate/stand_ins.h"
#include "translator/mpi/rank_report.h"
#include "translator/verilog/hardware_report.h"

namespace hdfg {
namespace {

struct Options {
  DesignOptions design;
  PlanOptions plan;
  TargetOptions of_target;
  std::optional<int64_t> elements;
  bool json = false;
};

/// The tensors and the work of the whole design, then the ranks'.
void report_on_grid(const Program& program, TranslateOptions target, const Options& options) {
  target.tell = {};
  const report::Setting setting = options.plan.setting(program);
  const report::Report whole = report::make_report(program, setting);
  const mpi::Plan plan = mpi::plan_for_mpi(report::with_stand_ins(program), *target.config, target);
  const mpi::RankReport ranks = mpi::report_on_ranks(plan, setting.sizes, setting.threads);
  print_result(options.json ? with_json(to_json(whole), ranks) : to_text(whole) + to_text(ranks));
}

void report_on_hardware(const Program& program, const TranslateOptions& target, const Options& options) {
  const report::HardwareReport hardware = report::report_on_hardware(program, target, options.elements);
  const report::Report whole = report::make_report(program, options.plan.setting(program));
  print_result(options.json ? with_json(to_json(whole), hardware) : to_text(whole) + to_text(hardware));
}

void run(const Options& options) {
  const TranslateOptions any =
      options.of_target.applied_to(options.plan.any_target(options.design), options.design);
  if (any.config->writer == "mpi") return report_on_grid(options.design.load(), any, options);
  if (any.config->writes_hardware() || options.elements)
    return report_on_hardware(options.design.load(), any, options);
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
  options.of_target.declare_grid(command);
  options.of_target.declare_hardware(command);
  command.option({"--pes", "N", "Count the cycles of a list schedule on N processing elements"},
                 options.elements, 1);
  options.design.declare(command);
  return command.run(argc, argv, [&] { hdfg::run(options); });
}
