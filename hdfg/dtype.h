// Element types: one table, so that a new type is a new row.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace hdfg {

enum class DType : uint8_t { Bool, I8, I16, I32, I64, U8, U16, U32, U64, F16, BF16, F32, F64, C64, C128 };

/// In the order in which values convert upward without a cast.
enum class Family : uint8_t { Bool, Integer, Float, Complex };

struct DTypeInfo {
  DType type;
  std::string_view name;        ///< `f32`
  std::string_view numpy_name;  ///< `float32`
  Family family;
  int bits;
  bool is_signed;
  DType computed_in;  ///< `f16` and `bf16` are stored narrow, and computed in `f32`.
};

[[nodiscard]] std::span<const DTypeInfo> all_types();
[[nodiscard]] const DTypeInfo& info(DType type);
/// Takes either spelling, in any letter case.
[[nodiscard]] std::optional<DType> parse_type(std::string_view name);

[[nodiscard]] inline std::string_view name_of(DType type) { return info(type).name; }
[[nodiscard]] inline Family family_of(DType type) { return info(type).family; }
[[nodiscard]] inline size_t byte_size(DType type) { return static_cast<size_t>(info(type).bits / 8); }
[[nodiscard]] inline bool is_integer(DType type) { return family_of(type) == Family::Integer; }
[[nodiscard]] inline bool is_float(DType type) { return family_of(type) == Family::Float; }
[[nodiscard]] inline bool is_complex(DType type) { return family_of(type) == Family::Complex; }
[[nodiscard]] inline bool is_discrete(DType type) { return family_of(type) <= Family::Integer; }

/// The type of a complex type's parts; any other type itself.
[[nodiscard]] DType real_type(DType type);

/// The type in which two types meet; nothing for a signed type with an unsigned one at least as wide.
[[nodiscard]] std::optional<DType> meet(DType a, DType b);

}  // namespace hdfg
