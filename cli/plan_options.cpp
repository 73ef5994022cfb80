#include "cli/plan_options.h"

#include "translator/config/config.h"

namespace hdfg {

SymbolValues sizes_to_count_at(const Program& program, const std::vector<std::string>& given) {
  constexpr int64_t kUsualSize = 128;
  SymbolValues sizes;
  for (const std::string& symbol : program.symbols) sizes.emplace(symbol, kUsualSize);
  for (const auto& [name, size] : parse_assignments(given, "--at")) {
    if (!sizes.contains(name))
      throw Error({}, "--at names '{}', which is no open size of the design{}", name,
                  did_you_mean(name, program.symbols));
    sizes[name] = parse_integer(size, 0, "--at " + name);
  }
  return sizes;
}

void PlanOptions::declare(Command& command) {
  command.option({"--at", "NAME=SIZE", "Count an open size at this value, and leave it open; 128 by default"},
                 sizes_);
  command.option({"--threads", "N", "Count the temporaries of this many threads; 1 by default"}, threads_, 1);
  command.option({"--target", "TARGET",
                  "cpp, or the path of an op config that extends it. A report also takes\nmpi, and a report "
                  "or --scalar takes verilog and tabla"},
                 target_);
  passes_.declare(command);
}

TranslateOptions PlanOptions::any_target(const DesignOptions& design) const {
  return with_config(passes_.applied_to(
      {.target = target_, .include_folders = design.include_folders(), .origin = origin_of(design.path())}));
}

TranslateOptions PlanOptions::target(const DesignOptions& design) const {
  TranslateOptions target = any_target(design);
  if (target.config->writer != "cpp")
    throw Error({}, "'{}' makes its own schedule; give cpp, or a config that extends it", target_);
  return target;
}

report::Setting PlanOptions::setting(const Program& program) const {
  return {sizes_to_count_at(program, sizes_), threads_.value_or(1)};
}

}  // namespace hdfg
