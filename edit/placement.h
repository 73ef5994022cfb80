// Says of each node whether a device runs it.
#pragma once

#include <unordered_map>

#include "edit/device.h"

namespace hdfg::edit {

struct Verdict {
  /// `Either` is for what computes nothing. A `Mixed` call must be opened.
  enum class Place : uint8_t { Either, Device, Host, Mixed };
  Place place;
  std::string reason = {};     ///< For the host.
  bool has_component = false;  ///< The rule of some component holds in it.
};

/// A call goes by its component's rules if it has any, and else by what it holds. One of the library is
/// opened only to reach a component that the device has.
class Judge {
 public:
  explicit Judge(const Device& device) : device_(device) {}

  [[nodiscard]] Verdict of(const Graph& graph, const Node& node);
  /// The callee must outlive this.
  [[nodiscard]] const Verdict& of_callee(const Graph& callee);

 private:
  [[nodiscard]] Verdict by_contents(const Graph& callee);

  const Device& device_;
  std::unordered_map<const Graph*, Verdict> callees_;
};

}  // namespace hdfg::edit
