// What the runners of cpp, cuda and mpi share: calling a generated C interface whose form is known only now.
#pragma once

#include "translator/config/config.h"
#include "translator/loops/ir.h"
#include "translator/run/process.h"
#include "translator/target/output_file.h"

namespace hdfg {

/// `hdfg_entry`, which calls `model_run` with arrays of sizes and of tensors.
[[nodiscard]] std::string entry_source(const loops::Module& module, const TargetConfig& config);

/// Writes the files, with `more` at the end of the source, and runs the compiler's `words`. Throws Error,
/// with `advice`, if that cannot be started, and InternalError if it fails.
void build_in(const TemporaryFolder& folder, std::vector<OutputFile> files, const std::string& more,
              const std::vector<std::string>& words, std::string_view advice);

/// In the module's order. Throws Error for one that is missing.
[[nodiscard]] std::vector<int64_t> sizes_for(const loops::Module& module, const SymbolValues& symbols);
/// Zeros. A negative size gives an empty axis, since the kernel reports it with its cause.
[[nodiscard]] Tensor tensor_for(const loops::Buffer& buffer, const SymbolValues& symbols);
/// Throws Error unless there is one of the port's name, type and shape.
[[nodiscard]] const Tensor& given_for(const loops::Buffer& port, const NamedTensors& inputs,
                                      const SymbolValues& symbols);
/// Throws the Error that a status above zero stands for.
void check_status(const loops::Module& module, int status);

}  // namespace hdfg
