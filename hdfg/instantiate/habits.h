// What to tell someone who writes NumPy or PyTorch in a design.
#pragma once

#include <string>
#include <string_view>

namespace hdfg::instantiation {

/// "; write …" for one of their functions that has another form here, or nothing. Made to end a message.
[[nodiscard]] std::string equivalent_of(std::string_view function);

/// Whether it is a usual name of one of their modules.
[[nodiscard]] bool is_python_module(std::string_view name);

}  // namespace hdfg::instantiation
