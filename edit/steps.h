// A list of edits, as a command line or a recipe gives it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "edit/reports.h"
#include "edit/surgery.h"

namespace hdfg::edit {

struct Step {
  enum class Kind : uint8_t { Cut, Extract, Replace, Insert, Reroute, Fold, Quantize, Partition };
  Kind kind;
  std::string text = {};  ///< `OLD=NEW`, a scope, a type or a config.
  Cut ends = {};
  std::vector<std::string> samples = {};  ///< Files.
  std::vector<std::string> excluded = {};
  bool has_one_scale = false;
  std::string target = {};
  std::string folder = {};  ///< What its files are relative to.
  Location at = {};         ///< In a recipe.
};

/// Throws a located Error for a bad file.
[[nodiscard]] std::vector<Step> read_recipe(const std::string& path);

struct Setup {
  ComponentSources sources;
  std::function<SymbolValues(const Program&)> sizes_for;  ///< At which a partition's work is counted.
  ReportFormat format = ReportFormat::Text;
};

struct Edited {
  Program program;
  std::vector<std::string> reports = {};
  std::vector<Diagnostic> warnings = {};
};

/// Prunes after each run of replacements, insertions and reroutings. An Error names its step.
[[nodiscard]] Edited apply_steps(const Program& program, const std::vector<Step>& steps, const Setup& setup);

}  // namespace hdfg::edit
