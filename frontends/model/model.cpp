#include "frontends/model/model.h"

#include <algorithm>
#include <iterator>

namespace hdfg::importing {

std::vector<const Body*> bodies_in(const Operation& operation) {
  std::vector<const Body*> bodies;
  for (const auto& [name, attribute] : operation.attributes) {
    if (const auto* body = std::get_if<std::shared_ptr<const Body>>(&attribute))
      bodies.push_back(body->get());
  }
  return bodies;
}

std::vector<std::string> reads_of(const Operation& operation) {
  std::vector<std::string> reads = operation.inputs;
  for (const Body* body : bodies_in(operation)) std::ranges::move(reads_of(*body), std::back_inserter(reads));
  std::erase(reads, "");
  return reads;
}

std::vector<std::string> reads_of(const Body& body) {
  std::vector<std::string> reads = body.outputs;
  for (const Operation& operation : body.operations)
    std::ranges::move(reads_of(operation), std::back_inserter(reads));
  return reads;
}

}  // namespace hdfg::importing
