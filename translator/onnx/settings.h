// The `onnx:` section of an op config.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hdfg/dtype.h"
#include "translator/config/config.h"

namespace hdfg::onnx {

/// The types of an operator's inputs and outputs. Nothing, like a place past the end, stands for `T`: the one
/// type that all such places have.
struct OperatorTypes {
  std::vector<std::optional<DType>> inputs;
  std::vector<std::optional<DType>> outputs;
};

/// Protobuf reads no message of 2 GiB, and the operators need room too.
inline constexpr int64_t kMostInlineBytes = 2'000'000'000;

struct Settings {
  int64_t ir_version = 0;
  /// The version of each operator set, by domain. The standard one has no name.
  std::map<std::string, int64_t> versions;
  /// The opset that each standard operator needs which is newer than the model's usual one.
  std::map<std::string, int64_t> newer_operators;
  /// Where the initializers hold more bytes than this, they go in a file of their own.
  int64_t external_data_above = kMostInlineBytes;
  std::map<std::string, OperatorTypes> operator_types;
};

/// Throws a located Error for a bad section.
[[nodiscard]] Settings read_settings(const TargetConfig& config);

}  // namespace hdfg::onnx
