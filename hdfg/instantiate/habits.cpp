#include "hdfg/instantiate/habits.h"

#include <fmt/core.h>

#include <array>

namespace hdfg::instantiation {
namespace {

bool is_one_of(std::string_view words, std::string_view word) {
  return fmt::format(" {} ", words).find(fmt::format(" {} ", word)) != std::string::npos;
}

}  // namespace

std::string equivalent_of(std::string_view function) {
  constexpr auto kEquivalents = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"where select", "a if condition else b"},
      {"maximum", "max(a, b)"},
      {"minimum", "min(a, b)"},
      {"clamp", "clip(x, low, high)"},
      {"pow power square", "x ** y"},
      {"dot inner einsum", "sum[k](a[k] * b[k])"},
      {"zeros ones zeros_like ones_like", "y[i] = 0 for i < N"},
      {"float astype", "the type as a function: f32(x)"},
      {"int", "the type as a function: i32(x)"},
      {"concatenate cat", "array.concat, with 'import: [array]'"},
  });
  for (const auto& [names, form] : kEquivalents) {
    if (is_one_of(names, function)) return fmt::format("; write {}", form);
  }
  return "";
}

bool is_python_module(std::string_view name) { return is_one_of("np numpy torch jnp jax tf math", name); }

}  // namespace hdfg::instantiation
