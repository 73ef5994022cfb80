// The files that are compiled into the library, so that commands work from any place.
#pragma once

#include <optional>
#include <span>
#include <string_view>

namespace hdfg {

struct Resource {
  std::string_view path;  ///< From the project's root: `templates/nn.yaml`.
  std::string_view text;
};

/// Sorted by path.
[[nodiscard]] std::span<const Resource> all_resources();
[[nodiscard]] std::optional<std::string_view> find_resource(std::string_view path);

}  // namespace hdfg
