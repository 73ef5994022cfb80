// What a partition and a quantisation tell their user.
#pragma once

#include <string>

#include "edit/partition.h"
#include "edit/quantize.h"

namespace hdfg::edit {

enum class ReportFormat : uint8_t { Text, Json };

/// JSON is one object, on one line.
[[nodiscard]] std::string report_of(const Partition& partition, const SymbolValues& sizes,
                                    ReportFormat format);
[[nodiscard]] std::string report_of(const Quantized& quantized, ReportFormat format);

}  // namespace hdfg::edit
