// Expressions of the design that an importer writes: making them, and turning them into text.
#pragma once

#include <functional>
#include <string>

#include "hdfg/syntax/syntax.h"
#include "hdfg/tensor.h"

namespace hdfg::importing {

/// No larger constant is written out as numbers.
inline constexpr int64_t kMaxLiteralSize = 64;

[[nodiscard]] Syntax name_code(std::string name);
/// A name of the model's, which the design's own name for that tensor will replace.
[[nodiscard]] Syntax tensor_code(std::string name);
[[nodiscard]] bool is_tensor(const Syntax& code);
[[nodiscard]] Syntax number_code(const Scalar& value);
[[nodiscard]] Syntax truth_code(bool holds);
[[nodiscard]] Syntax list_code(std::vector<Syntax> items);
[[nodiscard]] Syntax call_code(std::string function, Syntax argument);

/// Whether nested lists can say the tensor's shape, and it is small enough.
[[nodiscard]] bool can_be_literal(const Tensor& tensor);
/// The elements as a number or as nested lists, without a type.
[[nodiscard]] Syntax literal_code(const Tensor& tensor);
/// Whether a literal that meets nothing else gets this type.
[[nodiscard]] bool is_literal_type(DType type);

/// `spell` writes each name that stands for a value or an index; by default it is quoted as needed.
[[nodiscard]] std::string to_text(const Syntax& code,
                                  const std::function<std::string(const Syntax&)>& spell = {});

}  // namespace hdfg::importing
