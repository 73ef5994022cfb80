#include "hdfg/passes/channels_last.h"

namespace hdfg {

Program put_channels_last(const Program& program) { return program; }

}  // namespace hdfg
