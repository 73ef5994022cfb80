#include "translator/config/primitive.h"

#include <array>

namespace hdfg::arrays {
namespace {

constexpr std::string_view kScatterArguments = "x index values result";
constexpr std::string_view kReductionArguments = "x axes axis keepdims is_whole may_be_empty identity result";

constexpr auto kPrimitives = std::to_array<PrimitiveInfo>({
    {Primitive::Elementwise, "", "x y result"},
    {Primitive::Cast, "cast", "x result"},
    {Primitive::Where, "where", "condition x y result"},
    {Primitive::Size, "size", "size result"},
    {Primitive::Arange, "arange", "size result"},
    {Primitive::Full, "full", "value result"},
    {Primitive::Broadcast, "broadcast", "x result"},
    {Primitive::Reshape, "reshape", "x result"},
    {Primitive::Transpose, "transpose", "x axes swaps_last result"},
    {Primitive::Unsqueeze, "unsqueeze", "x axes subscript result"},
    {Primitive::Flip, "flip", "x axes subscript result"},
    {Primitive::Slice, "slice", "x subscript axes starts stops steps dropped result"},
    {Primitive::DynamicSlice, "dynamic_slice", "x subscript starts stops sizes result"},
    {Primitive::UpdateSlice, "update_slice", "x values subscript axes starts stops steps dropped result"},
    {Primitive::DynamicUpdateSlice, "dynamic_update_slice", "x values subscript starts stops sizes result"},
    {Primitive::Pad, "pad", "x before after pairs from_last value result"},
    {Primitive::Concat, "concat", "parts axis result"},
    {Primitive::Stack, "stack", "parts axis result"},
    {Primitive::Take, "take", "x index axis subscript result"},
    {Primitive::Gather, "gather", "x indices subscript result"},
    {Primitive::Scatter, "scatter", kScatterArguments},
    {Primitive::ScatterAdd, "scatter_add", kScatterArguments},
    {Primitive::ScatterMul, "scatter_mul", kScatterArguments},
    {Primitive::ScatterMax, "scatter_max", kScatterArguments},
    {Primitive::ScatterMin, "scatter_min", kScatterArguments},
    {Primitive::Sum, "sum", kReductionArguments},
    {Primitive::Prod, "prod", kReductionArguments},
    {Primitive::Mean, "mean", kReductionArguments},
    {Primitive::Max, "max", kReductionArguments},
    {Primitive::Min, "min", kReductionArguments},
    {Primitive::Any, "any", kReductionArguments},
    {Primitive::All, "all", kReductionArguments},
    {Primitive::ArgMax, "argmax", kReductionArguments},
    {Primitive::ArgMin, "argmin", kReductionArguments},
    {Primitive::MatMul, "matmul", "x y result"},
    {Primitive::Einsum, "einsum", "x y subscripts result"},
    {Primitive::Conv, "conv", "x weight strides padding dilations groups result"},
    {Primitive::Softmax, "softmax", "x axis result"},
    {Primitive::CumSum, "cumsum", "x axis result"},
    {Primitive::Check, "check", "condition message"},
});
static_assert(kPrimitives.size() == static_cast<size_t>(Primitive::Check) + 1);

}  // namespace

std::span<const PrimitiveInfo> all_primitives() { return kPrimitives; }

const PrimitiveInfo& info(Primitive primitive) { return kPrimitives[static_cast<size_t>(primitive)]; }

std::optional<Primitive> parse_primitive(std::string_view name) {
  for (const PrimitiveInfo& row : all_primitives().subspan(1)) {
    if (row.name == name) return row.primitive;
  }
  return std::nullopt;
}

}  // namespace hdfg::arrays
