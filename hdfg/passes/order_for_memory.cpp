#include "hdfg/passes/order_for_memory.h"

namespace hdfg {

Program order_for_memory(const Program& program) { return program; }

}  // namespace hdfg
