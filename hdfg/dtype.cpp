#include "hdfg/dtype.h"

#include <array>

#include "hdfg/names.h"

namespace hdfg {
namespace {

using enum DType;

constexpr auto kTypes = std::to_array<DTypeInfo>({
    {Bool, "bool", "bool", Family::Bool, 8, false, Bool},
    {I8, "i8", "int8", Family::Integer, 8, true, I8},
    {I16, "i16", "int16", Family::Integer, 16, true, I16},
    {I32, "i32", "int32", Family::Integer, 32, true, I32},
    {I64, "i64", "int64", Family::Integer, 64, true, I64},
    {U8, "u8", "uint8", Family::Integer, 8, false, U8},
    {U16, "u16", "uint16", Family::Integer, 16, false, U16},
    {U32, "u32", "uint32", Family::Integer, 32, false, U32},
    {U64, "u64", "uint64", Family::Integer, 64, false, U64},
    {F16, "f16", "float16", Family::Float, 16, true, F32},
    {BF16, "bf16", "bfloat16", Family::Float, 16, true, F32},
    {F32, "f32", "float32", Family::Float, 32, true, F32},
    {F64, "f64", "float64", Family::Float, 64, true, F64},
    {C64, "c64", "complex64", Family::Complex, 64, true, C64},
    {C128, "c128", "complex128", Family::Complex, 128, true, C128},
});

}  // namespace

std::span<const DTypeInfo> all_types() { return kTypes; }

const DTypeInfo& info(DType type) { return kTypes[static_cast<size_t>(type)]; }

std::optional<DType> parse_type(std::string_view name) {
  const std::string lower = lower_case(name);
  for (const DTypeInfo& row : kTypes) {
    if (lower == row.name || lower == row.numpy_name) return row.type;
  }
  return std::nullopt;
}

DType real_type(DType type) {
  if (!is_complex(type)) return type;
  return type == C64 ? F32 : F64;
}

std::optional<DType> meet(DType a, DType b) {
  if (a == b) return a;
  if (family_of(a) != family_of(b)) {
    if (family_of(a) < family_of(b)) std::swap(a, b);
    return a == C64 && b == F64 ? C128 : a;
  }
  if (info(a).bits < info(b).bits) std::swap(a, b);
  const bool equally_wide = info(a).bits == info(b).bits;
  if (is_float(a) && equally_wide) return F32;
  if (info(a).is_signed != info(b).is_signed && (equally_wide || !info(a).is_signed)) return std::nullopt;
  return a;
}

}  // namespace hdfg
