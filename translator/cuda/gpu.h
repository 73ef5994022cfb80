// How equations become the kernels of a GPU.
#pragma once

#include "translator/loops/device.h"
#include "translator/loops/product_form.h"

namespace hdfg::cuda {

using loops::Body;
using loops::KernelSite;
using loops::Member;
using loops::Nest;

inline constexpr const char* kThreadsFile = "threads.h";

class Gpu : public loops::Device {
 public:
  explicit Gpu(bool uses_cublas) : uses_cublas_(uses_cublas) {}

  [[nodiscard]] Body lower_nest(const KernelSite& site, Nest nest,
                                const loops::FailureFor& failure_for) const override;
  [[nodiscard]] Body lower_group(const KernelSite& site, const Group& group,
                                 std::vector<Member> members) const override;
  /// For a nest that is normalised, and has its checks.
  [[nodiscard]] Body schedule(const KernelSite& site, const Nest& nest) const;

  [[nodiscard]] bool uses_cublas() const { return uses_cublas_; }

 private:
  bool uses_cublas_;
};

/// Adds what the builder holds as a kernel, and gives its launch.
[[nodiscard]] Body launched(const KernelSite& site, loops::Builder& builder, const Dim& blocks, int threads);
/// Gives a new index this value, which is from 0 to below `limit`.
[[nodiscard]] Dim bound_index(loops::Builder& builder, std::string_view stem, const Dim& value,
                              const std::optional<Dim>& limit = {});
/// The combinations of rectangular ranges, of which a thread takes every `step`-th from `first` on.
void strided_loop(loops::Builder& builder, std::span<const Range> ranges, const Dim& first, int64_t step,
                  const loops::Builder::Fill& fill);
[[nodiscard]] inline Dim ceil_div(const Dim& count, int64_t size) {
  return floor_div(count + size - 1, size);
}
[[nodiscard]] inline Expr is_below(const Dim& a, const Dim& b) { return apply(Op::Less, {poly(a), poly(b)}); }
void call_routine(loops::Builder& builder, std::string name, std::vector<loops::Argument> arguments);

// In elements.cpp.
/// A thread for each element, or for each few. It takes any nest.
[[nodiscard]] Body by_elements(const KernelSite& site, Nest nest);
/// The same for members that have the same ranges, and read each other only at their own element.
[[nodiscard]] Body by_elements(const KernelSite& site, std::vector<Range> ranges,
                               std::vector<Member> members);

// In rows.cpp.
/// A warp for each result of a reduction, if that pays.
[[nodiscard]] std::optional<Body> by_warps(const Gpu& gpu, const KernelSite& site, const Nest& nest);
/// A warp for each row. It changes nothing if it gives nothing.
[[nodiscard]] std::optional<Body> by_rows(const KernelSite& site, const RowGroup& group,
                                          std::vector<Member> members);

// In products.cpp.
[[nodiscard]] std::optional<Body> as_product(const Gpu& gpu, const KernelSite& site, const Nest& nest);

}  // namespace hdfg::cuda
