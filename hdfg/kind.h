// The kinds of a declared tensor.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace hdfg {

enum class Kind : uint8_t { Input, Output, State, Param, Const, Local };

inline constexpr std::array<std::string_view, 6> kKindNames = {"input", "output", "state",
                                                               "param", "const",  "local"};

[[nodiscard]] constexpr std::string_view name_of(Kind kind) { return kKindNames[static_cast<size_t>(kind)]; }
/// A `const` is a `param` that is never trained.
[[nodiscard]] constexpr bool is_param(Kind kind) { return kind == Kind::Param || kind == Kind::Const; }

}  // namespace hdfg
