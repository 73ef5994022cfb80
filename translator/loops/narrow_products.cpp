#include "translator/loops/narrow_products.h"

#include "translator/loops/distances.h"
#include "translator/loops/integer_products.h"
#include "translator/loops/matrix_vector.h"
#include "translator/loops/product_form.h"

namespace hdfg::loops {

bool lower_narrow_product(Builder& builder, const Nest& nest, Sharing sharing) {
  const Machine& machine = builder.machine;
  if (machine.allows(Schedule::Distances) && lower_distances(builder, nest, sharing)) {
    builder.schedules_used.insert(Schedule::Distances);
    return true;
  }
  const std::vector<Expr> sums = sums_in(nest);
  for (const Expr& sum : sums) {
    const bool is_integer =
        machine.allows(Schedule::IntegerProducts) && is_integer_product(builder, nest, sum);
    if (!is_integer && !(machine.allows(Schedule::MatrixVector) && is_matrix_vector(builder, nest, sum)))
      continue;
    builder.schedules_used.insert(is_integer ? Schedule::IntegerProducts : Schedule::MatrixVector);
    if (sums.size() > 1) {
      schedule_apart(builder, nest, sum, sharing);
    } else {
      (is_integer ? add_integer_product : add_matrix_vector)(builder, nest, sum, sharing);
    }
    return true;
  }
  return false;
}

}  // namespace hdfg::loops
