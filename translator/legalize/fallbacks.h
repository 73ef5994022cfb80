// The components of `templates/fallback.yaml`. They are written for scalars, and opened here at any shape.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "translator/legalize/rewrites.h"

namespace hdfg {
struct Module;
}

namespace hdfg::legalization {

class Fallbacks {
 public:
  /// Makes a new function fit the target, or says that it cannot.
  using Fit = std::function<bool(arrays::Function&)>;

  /// Functions are added to `module`, which must outlive this.
  explicit Fallbacks(arrays::Module& module) : module_(module) {}

  /// The components that compute an operation or a cast, the most particular first: `f64_sin`, `float_sin`,
  /// `any_sin`; `u64_to_float`.
  [[nodiscard]] std::vector<std::string> components_for(const Operation& operation, DType type, DType result);

  /// Applies a component to the site's inputs: in place if it is short, else by a call. Gives kNone where
  /// `fit` refuses.
  ValueId open(const std::string& component, const Site& site, const Fit& fit);

 private:
  const Module& library();
  const arrays::Function& scalar_function(const std::string& component, DType type, DType result);

  arrays::Module& module_;
  std::shared_ptr<const Module> library_;
  std::map<std::string, arrays::Function> scalar_functions_;
  std::map<std::string, arrays::FunctionId> functions_;
};

}  // namespace hdfg::legalization
