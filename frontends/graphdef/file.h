// From a file to a GraphDef message.
#pragma once

#include <string>

#include "frontends/graphdef/graphdef.pb.h"

namespace hdfg::importing::graphdef {

/// Reads either form. Throws Error for a damaged file, and for another kind of file, which it names if it
/// can.
[[nodiscard]] tf::GraphDef parse_file(const std::string& path);

/// Ends a message about a model that is not frozen, with the Python that freezes it.
[[nodiscard]] std::string how_to_freeze();

}  // namespace hdfg::importing::graphdef
