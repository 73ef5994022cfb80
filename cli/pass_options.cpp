#include "cli/pass_options.h"

#include "translator/cpp/pipeline.h"

namespace hdfg {

void PassOptions::declare(Command& command) {
  command.option({"-O", "LEVEL", "-O0 gives each equation plain loops of its own"}, level_, 0);
  command.option({"--disable-pass", "PASS", "Leave out a pass of the cpp target"}, disabled_);
  command.flag("--no-winograd", "Compute every convolution as a plain sum", no_winograd_);
}

TranslateOptions PassOptions::applied_to(TranslateOptions options) const {
  options.optimize = level_ != 0;
  options.disabled_passes = disabled_;
  if (no_winograd_) options.disabled_passes.emplace_back(cpp::name_of(loops::Schedule::Winograd));
  try {
    cpp::check_disabled_passes(disabled_);
  } catch (const Error& error) {
    throw UsageError(error.diagnostic().main.message);
  }
  return options;
}

}  // namespace hdfg
