// Names that a person would choose for what an imported design holds.
#pragma once

#include <string>

#include "frontends/import/steps.h"

namespace hdfg::importing {

/// The letters and digits of any text, joined by `_`. Empty if it has none.
[[nodiscard]] std::string identifier_from(std::string_view text);

/// `conv1`, `layer0` for `layer.0`, `block0` for `0`.
[[nodiscard]] std::string label_of(const ScopePart& scope);
/// Its class, else what a short one does, else its name without counts: `BasicBlock`, `ConvRelu`,
/// `Layer`.
[[nodiscard]] std::string component_name_of(const Step& instance);

/// For a tensor that the step computes. Inside a shared component nothing may depend on the tensor's own
/// name.
[[nodiscard]] std::string result_name(const Step& step, const std::string& tensor, bool is_at_top);
/// For a constant that the step reads, as the argument `role` of a component if that is not empty.
[[nodiscard]] std::string weight_name(const Step& step, const std::string& tensor, size_t rank,
                                      const std::string& role, bool is_at_top);

}  // namespace hdfg::importing
