// The options that every command takes: which design, and what to fix in it.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/given_tensor.h"
#include "frontends/import/options.h"
#include "hdfg/bindings.h"
#include "hdfg/graph.h"
#include "hdfg/io/files.h"
#include "hdfg/print/design.h"

namespace hdfg {

/// How `hdfg-run` will use its inputs.
struct RunSetting {
  std::optional<int64_t> steps = {};
  /// Gives the dimensions that stay open the first of a few small sizes that the design accepts.
  bool make_up_dims = false;
  bool is_interpreted = false;
};

class DesignOptions {
 public:
  /// Call it after the command's own options, which come first in `--help`.
  /// `outputs_option` chooses a model's outputs by its file's names.
  void declare(Command& command, const std::string& outputs_option = "--outputs");

  /// Throws UsageError if no design was named.
  [[nodiscard]] const std::string& path() const;
  [[nodiscard]] const std::vector<std::string>& include_folders() const { return include_folders_; }
  /// Whether any option asks for a particular instantiation.
  [[nodiscard]] bool fixes_anything() const;

  [[nodiscard]] bool has_several_tops() const { return tops_.size() > 1; }

  /// Loads the design and reports its warnings. Throws UsageError for a second top.
  [[nodiscard]] Program load() const;
  /// The same for a run on `inputs`, whose sizes and types fix what is open. Settles those that are loose.
  /// Takes out those that become constants of a model.
  [[nodiscard]] Program load(GivenTensors& inputs, const RunSetting& setting) const;
  /// One program for each top that is named, or for the design's own.
  [[nodiscard]] std::vector<Program> load_each_top() const;
  /// A model as a design at `output`, with `depth` levels of its scopes opened.
  [[nodiscard]] WrittenDesign import_as_design(const std::string& output, const std::string& tensor_file,
                                               int depth) const;
  /// Throws UsageError if there are any, and the design is no model.
  [[nodiscard]] ImportOptions import_options() const;

  /// Prints the warnings. With `--strict`, they are errors, and it throws.
  void warn(const std::vector<Diagnostic>& warnings) const;
  /// Writes all of the files or none, and never over the design.
  void write(std::span<const FileToWrite> files) const;
  void write(const std::string& path, std::string_view content) const;

 private:
  void refuse_several_tops() const;
  /// All but the params that are files, which go to `param_files`.
  [[nodiscard]] Bindings parse_bindings(GivenTensors& param_files) const;

  std::string path_;
  std::vector<std::string> tops_;
  std::vector<std::string> dims_;
  std::vector<std::string> types_;
  std::vector<std::string> params_;
  std::vector<std::string> param_files_;
  std::vector<std::string> include_folders_;
  std::vector<std::string> operator_maps_;
  std::vector<std::string> outputs_;
  std::vector<std::string> shapes_;
  std::string outputs_option_;
  bool strict_ = false;
};

/// Splits each `NAME=VALUE` of a repeated option. Throws UsageError for another form, or a name that comes
/// twice.
[[nodiscard]] std::map<std::string, std::string> parse_assignments(const std::vector<std::string>& items,
                                                                   std::string_view option);

/// The items of `a,b, c`.
[[nodiscard]] std::vector<std::string> split_at_commas(const std::string& list);

/// Throws UsageError unless `path` is empty or has one of the extensions.
void require_extension(const std::string& path, std::initializer_list<std::string_view> extensions);

}  // namespace hdfg
