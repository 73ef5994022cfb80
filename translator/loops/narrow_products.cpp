#include "translator/loops/narrow_products.h"

namespace hdfg::loops {

bool lower_narrow_product(Builder& /*builder*/, const Nest& /*nest*/, Sharing /*sharing*/) { return false; }

}  // namespace hdfg::loops
