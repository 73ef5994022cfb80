#include "hdfg/passes/gather_groups.h"

namespace hdfg {

Program gather_groups(const Program& program) { return program; }

}  // namespace hdfg
