// From a program to a target's files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "hdfg/graph.h"
#include "translator/target/options.h"
#include "translator/target/output_file.h"

namespace hdfg {

/// `options` with its `config` loaded. Throws a located Error for a bad target.
[[nodiscard]] TranslateOptions with_config(TranslateOptions options);

/// Takes a hierarchical or a flat program. Throws Error for a bad target or name, a param that has no value,
/// or what the target cannot do.
[[nodiscard]] std::vector<OutputFile> translate(const Program& program, const TranslateOptions& options);

/// What `translate` would go past, but its user may not mean: a rule that names no component of the design.
[[nodiscard]] std::vector<Diagnostic> translation_warnings(const Program& program,
                                                           const TranslateOptions& options);

/// The same for several tops of one design, which become the entry points of one instance, and share their
/// state and params by flat name. Only the cpp writer takes more than one.
[[nodiscard]] std::vector<OutputFile> translate_tops(std::span<const Program> programs,
                                                     const TranslateOptions& options);
[[nodiscard]] std::vector<Diagnostic> translation_warnings(std::span<const Program> programs,
                                                           const TranslateOptions& options);

/// The names of the built-in targets, sorted.
[[nodiscard]] std::vector<std::string> list_targets();

/// The kind of a design's file: its extension, in lower case and with no dot.
[[nodiscard]] std::string origin_of(const std::string& path);

}  // namespace hdfg
