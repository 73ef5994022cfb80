// What the users of a generated kernel see: its C header and its manifest.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "translator/config/config.h"
#include "translator/cpp/names.h"
#include "translator/cpp/text.h"
#include "translator/loops/entry.h"
#include "translator/target/manifest.h"

namespace hdfg::cpp {

/// What each result of `run` means, from 0 on.
[[nodiscard]] std::vector<std::string> status_messages(const loops::Module& module);

/// The buffers that `run` takes, where there is one entry: inputs, then outputs.
[[nodiscard]] std::vector<loops::BufferId> run_buffers(const loops::Module& module);

/// What follows `run` in the name of the entry's function: `_train`, or nothing where it is the only one.
[[nodiscard]] std::string suffix_of(const loops::Entry& entry);

/// `const float*`
[[nodiscard]] std::string pointer_type(const loops::Buffer& port, const TargetConfig& config);

/// What another target adds to the header.
struct HeaderAdditions {
  std::string source_extension = ".cpp";
  std::string includes = {};
  std::vector<std::string> create_notes = {};
  std::vector<std::string> run_notes = {};
  std::map<std::string, std::string> tensor_notes = {};  ///< By flat name.
  /// Is given the sizes and the tensors of `run`, as parameters, each after a comma.
  std::function<void(Code&, const std::string& sizes, const std::string& tensors)> declare = {};
};

/// A comment of C, with these lines.
void add_comment(Code& code, const std::vector<std::string>& lines);

[[nodiscard]] std::string write_header(const loops::Module& module, std::span<const loops::Entry> entries,
                                       const TargetConfig& config, const std::string& name, bool has_weights,
                                       const HeaderAdditions& additions = {});

[[nodiscard]] Manifest manifest_of(const loops::Module& module, std::span<const loops::Entry> entries,
                                   const std::string& name, bool has_weights);
[[nodiscard]] std::string write_manifest(const loops::Module& module, std::span<const loops::Entry> entries,
                                         const std::string& name, bool has_weights);

}  // namespace hdfg::cpp
