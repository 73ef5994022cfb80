#include "translator/loops/winograd.h"

namespace hdfg::loops {

bool lower_winograd(Builder& /*builder*/, const Nest& /*nest*/, Sharing /*sharing*/) { return false; }

}  // namespace hdfg::loops
